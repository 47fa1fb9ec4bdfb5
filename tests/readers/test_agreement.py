import json

import numpy as np
import openpyxl
import pytest

from angiometry import InputError, icc
from angiometry.agreement import agreement

READERS = ["Ann", "Bo", "Zoë"]
rng = np.random.default_rng(0)
TRUTH = rng.uniform(2, 9, 12)
SCORES = {
    view: np.rint(2 * TRUTH[:, None] + rng.normal(0, noise, (12, 3))) / 2
    for view, noise in (("video", 4), ("mask", 1))
}
CASES = [f"{number:03}" for number in range(1, 13)]
LONG = [
    ["case", "reader", "view", "score"],
    *(
        [case, reader, view, SCORES[view][row, column]]
        for view in SCORES
        for row, case in enumerate(CASES)
        for column, reader in enumerate(READERS)
    ),
]
LAYOUTS = {
    "long": LONG,
    "readers as columns": [
        ["Patient ID", "View", *READERS, "Mean", "notes"],
        *(
            [case, view, *scores, scores.mean(), "fine"]
            for view in SCORES
            for case, scores in zip(CASES, SCORES[view], strict=True)
        ),
    ],
    "views as columns": [
        ["case", "rater", *SCORES],
        *(
            [case, reader, *(one[row, column] for one in SCORES.values())]
            for row, case in enumerate(CASES)
            for column, reader in enumerate(READERS)
        ),
    ],
    "both as columns": [
        ["", *(f"{reader}_{view}" for view in SCORES for reader in READERS)],
        *([case, *SCORES["video"][row], *SCORES["mask"][row]] for row, case in enumerate(CASES)),
        ["Mean", *[5] * 6],
    ],
}


def write(file, lines, delimiter=","):
    if file.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.save(file)
    else:
        text = "\n".join(delimiter.join(map(str, line)) for line in lines)
        file.write_text(text.replace(".", ",") if delimiter == ";" else text, "utf-8")
    return file


@pytest.mark.parametrize(
    ("suffix", "delimiter"), [("csv", ","), ("csv", ";"), ("tsv", "\t"), ("xlsx", "")]
)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_agreement(tmp_path, layout, suffix, delimiter):
    record = agreement(
        [write(tmp_path / f"a.{suffix}", [["Our study"], [], *LAYOUTS[layout]], delimiter)]
    )
    for view in record["views"]:
        assert view["readers"] == READERS
        assert view["icc"]["A,k"]["value"] == pytest.approx(icc(SCORES[view["view"]])["A,k"].value)
    assert [(one["view"], one["low"] > 0) for one in record["differences"]] == [("mask", True)]


def test_one_file_a_reader(tmp_path):
    files = [
        write(tmp_path / f"{reader}.csv", [["case", "score"], *zip(CASES, scores, strict=True)])
        for reader, scores in zip(READERS, SCORES["mask"].T, strict=True)
    ]
    assert agreement(files)["views"][0]["icc"]["C,1"]["value"] == pytest.approx(
        icc(SCORES["mask"])["C,1"].value
    )


def test_the_command_names_missing_ratings_and_unmatched_cases(cli, tmp_path):
    write(tmp_path / "ratings.csv", LONG[:-1])
    figures = [[number, value / 10] for number, value in enumerate(TRUTH, 1)]
    write(tmp_path / "cohort.csv", [["case", "density"], *figures[2:], [2, ""], ["extra", 1]])
    call = cli(
        "agreement", "ratings.csv", "--cohort", "cohort.csv", "--column", "density", "-o", "out"
    )
    assert call.code == 0
    for named in ("12 (Zoë)", "not in the cohort: 001", "not scored: extra", "without density: 2"):
        assert named in call.out
        assert named in (tmp_path / "out/agreement.html").read_text()
    record = json.loads((tmp_path / "out/agreement.json").read_text())
    assert [view["case_count"] for view in record["views"]] == [12, 11]
    expected = np.corrcoef(TRUTH[2:], np.median(SCORES["video"][2:], axis=1))[0, 1]
    assert record["correlations"][0]["pearson"]["value"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([*LONG, ["001", "ann", "video", 99]], "line 74.*line 2"),
        ([*LONG, ["013", "Ann", "video", "7-8"]], 'line 74: "7-8"'),
        ([*LONG, ["", "Ann", "video", 7]], 'nothing under "case"'),
        ([READERS, *SCORES["mask"]], 'column named "case"'),
        (LONG[:1], "no scores"),
        (LONG[:2], "at least 2 cases"),
    ],
)
def test_what_is_unclear_is_refused(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        agreement([write(tmp_path / "a.csv", lines)])
