import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from angiometry import InputError, icc
from angiometry.statistics.icc import agreement_difference

SHROUT_FLEISS = [
    [9, 2, 5, 8],
    [6, 1, 3, 2],
    [8, 4, 6, 8],
    [7, 1, 2, 6],
    [10, 5, 6, 9],
    [6, 2, 4, 7],
]


def study(seed, cases=30, readers=3, noise=1.0):
    rng = np.random.default_rng(seed)
    return rng.normal(0, 2, (cases, 1)) + rng.normal(0, noise, (cases, readers))


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("A,1", (0.2898, 0.0188, 0.7611)),
        ("A,k", (0.6201, 0.0711, 0.9272)),
        ("C,k", (0.9093, 0.6757, 0.9859)),
    ],
)
def test_published_values_and_intervals(form, expected):
    found = icc(SHROUT_FLEISS)[form]
    assert (found.value, found.low, found.high) == pytest.approx(expected, abs=6e-5)


def test_the_other_forms_match_shrout_and_fleiss():
    found = icc(SHROUT_FLEISS)
    assert [round(found[form].value, 2) for form in ("1,1", "1,k", "C,1")] == [0.17, 0.44, 0.71]


def test_a_reader_who_scores_ten_higher_is_consistent_but_disagrees():
    found = icc(np.arange(8)[:, None] + [0, 10])
    assert (found["C,1"].low, found["C,k"].value) == pytest.approx((1, 1))
    assert found["A,1"].low < found["A,1"].value < 0.2


def test_readers_who_never_differ():
    assert {(one.low, one.value, one.high) for one in icc([[1, 1], [2, 2], [5, 5]]).values()} == {
        (1, 1, 1)
    }


@given(st.integers(0, 999), st.integers(4, 20), st.integers(2, 5), st.floats(0.1, 50))
def test_neither_the_scale_nor_the_order_matters(seed, cases, readers, scale):
    scores = study(seed, cases, readers)
    other = icc(scale * scores[::-1, ::-1] + 7)
    for form, one in icc(scores).items():
        assert one.low <= one.value <= one.high <= 1
        assert (other[form].value, other[form].low) == pytest.approx((one.value, one.low))


def test_intervals_cover_the_truth_as_often_as_they_claim():
    estimates = [icc(study(seed))["A,1"] for seed in range(400)]
    assert np.mean([one.low < 0.8 < one.high for one in estimates]) == pytest.approx(0.95, abs=0.03)


def test_views_are_compared_case_by_case():
    difference, p_value = agreement_difference(study(0, noise=0.5), study(0, noise=2))
    assert 0 < difference.low < difference.value < difference.high
    assert p_value < 0.01
    assert agreement_difference(study(0), study(0))[1] == 1


@pytest.mark.parametrize(
    "bad", [[1, 2], [[1, 2]], [[1, 2], [3, np.nan]], [[3, 3], [3, 3]], [["a", "b"]] * 2]
)
def test_bad_tables_get_our_error(bad):
    with pytest.raises(InputError):
        icc(bad)
