import pytest
from hypothesis import given
from hypothesis import strategies as st

from angiometry.errors import InputError
from angiometry.training.settings import from_preset
from angiometry.training.splits import read_study


def named_set(folder, names):
    """Splitting opens no picture, so empty files will do."""
    for kind in ("images", "masks"):
        (folder / kind).mkdir(parents=True)
        for name in names:
            (folder / kind / f"{name}.png").touch()
    return folder


@given(
    images=st.lists(st.integers(1, 3), min_size=4, max_size=12),
    folds=st.sampled_from([None, 2, 4]),
    seed=st.integers(0, 99),
)
def test_no_patient_is_in_two_parts(tmp_path_factory, images, folds, seed):
    names = [f"site_{who}_{n}" for who, count in enumerate(images) for n in range(count)]
    folder = named_set(tmp_path_factory.mktemp("set"), names)
    study = read_study(folder, None, None, from_preset("dfa-net", folds=folds, seed=seed))
    for parts in study.splits:
        assert set(parts) == {"train", "val", "test"}
        assert len(set(zip(study.patients, parts, strict=True))) == len(images)
    if folds:
        assert all(parts.count("test") == 1 for parts in zip(*study.splits, strict=True))


@pytest.mark.parametrize("held_out", [["3_a"], ["1_a"]], ids=["new names", "numbered anew"])
def test_a_set_that_comes_in_parts_keeps_them(tmp_path, held_out):
    named_set(tmp_path / "train", ["1_a", "2_a"])
    named_set(tmp_path / "valid", held_out)
    assert read_study(tmp_path, None, None, from_preset()).splits == [["train", "train", "val"]]


def test_a_patient_in_two_given_parts_is_refused(tmp_path):
    named_set(tmp_path / "train", ["1_a", "2_a"])
    named_set(tmp_path / "test", ["2_b"])
    with pytest.raises(InputError, match="Patient 2 is in both train and test"):
        read_study(tmp_path, None, None, from_preset())
