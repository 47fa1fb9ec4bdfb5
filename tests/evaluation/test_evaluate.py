import csv

import numpy as np
import pytest
from labelled import save_pictures, save_set

from angiometry.errors import InputError, ReadError
from angiometry.evaluation import evaluate
from angiometry.report.evaluation import FALSE, MISSED, error_overlay


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    masks = save_set(folder, side=256)
    halves = {name: mask & (np.arange(256) % 2 == 0) for name, mask in masks.items()}
    save_pictures(folder / "halves", halves)
    faint = {name: np.uint8(100) * mask for name, mask in masks.items()}
    save_pictures(folder / "unsure", faint)
    lines = (f"{name}.png,{'<b>old' if name < 'p2' else '=new'}" for name in masks)
    (folder / "about.csv").write_text("\n".join(["image,machine", *lines]))
    return folder


def test_known_masks_get_their_known_scores(study):
    result = evaluate(study, masks=[study / "masks", study / "halves"])
    assert result.overall("masks")["dice"].mean == 1
    assert result.overall("masks")["dimension_error"].mean == 0
    assert result.overall("halves")["precision"].mean == 1
    assert result.overall("halves")["sensitivity"].mean == pytest.approx(0.5, abs=0.02)
    assert result.overall("halves")["auc"].mean is None
    gain = result.summaries[1].gains["dice"]
    assert gain.low < gain.mean < gain.high < -0.3


def test_probabilities_are_cut_at_the_threshold_and_not_at_their_own_half(study):
    at_half, lower = (
        evaluate(study, probabilities=[study / "unsure"], threshold=threshold).overall()
        for threshold in (None, 0.3)
    )
    assert (at_half["dice"].mean, at_half["auc"].mean, lower["dice"].mean) == (0, 1, 1)


def test_the_command_writes_tables_and_a_page_and_keeps_them(cli, study, tmp_path):
    arguments = [
        "evaluate",
        study,
        "-o",
        tmp_path,
        "--model",
        "shipped",
        "--masks",
        study / "halves",
    ]
    said = cli(*arguments, "--table", study / "about.csv", "--by", "machine").out
    assert "shipped, on 12 images of 6 patients" in said
    rows = csv.DictReader((tmp_path / "summary.csv").read_text().splitlines())
    dice = {(row["method"], row["group"]): row for row in rows if row["score"] == "dice"}
    assert float(dice["shipped", ""]["mean"]) > 0.75
    assert dice["halves", "'=new"]["images"] == "8"
    page = (tmp_path / "report.html").read_text()
    assert "<b>old" not in page
    assert "ROC: shipped, by machine" in page
    assert page.count("<img") == 16
    assert "--overwrite" in cli(*arguments).err
    assert (tmp_path / "report.html").read_text() == page


def test_overlays_tell_false_from_missed():
    mask, truth = np.array([[1, 1, 0, 0]], bool), np.array([[1, 0, 1, 0]], bool)
    picture = error_overlay(np.full((1, 4), 100, np.uint8), mask, truth)
    assert (tuple(picture[0, 1]), tuple(picture[0, 2])) == (FALSE, MISSED)


def test_mistakes_name_their_cause(study, tmp_path):
    with pytest.raises(InputError, match="12 of 12 images have no mask"):
        evaluate(study, masks=[tmp_path])
    with pytest.raises(InputError, match="--table"):
        evaluate(study, by="machine")
    with pytest.raises(InputError, match="It has image, machine"):
        evaluate(study, by="site", table=study / "about.csv")
    for image in (study / "images").iterdir():
        np.save(tmp_path / image.stem, np.full((256, 256), -3.0))
    with pytest.raises(ReadError, match="logits"):
        evaluate(study, probabilities=[tmp_path])
