import json
import os
import shutil

import numpy as np
import pytest
from support import angiogram, cine, picture, record, statuses, table, write_dicom, write_picture

from angiometry import InputError, OutputError, Settings, analyze_cohort
from angiometry.io.folders import locked
from angiometry.segmentation.model import SHIPPED


def upper_half(file):
    mask = picture(file) > 0
    mask[128:] = False
    return mask


def test_only_what_changed_is_done_again(drive, out, tmp_path):
    assert analyze_cohort(drive, out).current == 0
    first = (out / "cohort.csv").read_bytes()
    assert analyze_cohort(drive, out).current == 2
    assert (out / "cohort.csv").read_bytes() == first

    before = (drive / "a.png").stat()
    write_picture(drive / "a.png", angiogram(2))
    os.utime(drive / "a.png", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert analyze_cohort(drive, out).current == 1
    (out / "b/report.html").unlink()
    assert analyze_cohort(drive, out).current == 1
    assert analyze_cohort(drive, out, Settings(spacing_mm=0.3)).current == 0

    model = shutil.copytree(SHIPPED, tmp_path / "model")
    analyze_cohort(drive, out, Settings(model=model))
    card = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(card | {"threshold": 0.3}))
    assert analyze_cohort(drive, out, Settings(model=model)).current == 0


def test_rows_stay_until_their_file_leaves_the_input(drive, out):
    analyze_cohort(drive / "a.png", out)
    analyze_cohort(drive / "b.png", out)
    assert list(table(out)) == ["a", "b"]
    (drive / "a.png").unlink()
    analyze_cohort(drive, out)
    assert list(table(out)) == ["b"]
    assert (out / "a/result.json").exists()


def test_another_file_of_the_same_name_takes_no_cases_place(drive, out, tmp_path):
    analyze_cohort(drive / "a.png", out)
    first = record(out / "a")
    analyze_cohort(write_picture(tmp_path / "other/a.png", angiogram(2)), out)
    assert list(table(out)) == ["a", "other_a"]
    assert record(out / "a") == first


def test_what_the_user_made_is_kept(drive, out):
    (out / "a").mkdir(parents=True)
    (out / "a/mask.png").write_text("mine")
    (out / "index.html").write_text("mine")
    analyze_cohort(drive, out)
    for name in ("cohort.csv", "b/branches.csv", "b/notes.txt"):
        (out / name).write_text("mine")
    analyze_cohort(drive, out, Settings(spacing_mm=0.3))
    mine = {
        str(file.relative_to(out))
        for file in out.rglob("*.*")
        if file.is_file() and file.read_bytes() == b"mine"
    }
    assert mine == {
        "a/mask.png",
        "index.kept-1.html",
        "cohort.kept-1.csv",
        "b/branches.kept-1.csv",
        "b/notes.txt",
    }
    assert list(table(out)) == ["b", "drive_a"]


def test_a_failure_leaves_the_earlier_result_and_says_so(drive, out):
    analyze_cohort(drive, out)
    (drive / "a.png").write_bytes(b"broken")
    analyze_cohort(drive, out)
    row = table(out)["a"]
    assert (row["status"], row["fractal_dimension"]) == ("failed", "")
    assert "earlier result" in row["reason"]
    assert record(out / "a")["status"] == "ok"


def test_two_calls_cannot_share_a_folder(drive, out):
    with locked(out / ".angiometry/lock"), pytest.raises(OutputError, match="Another"):
        analyze_cohort(drive, out)


def test_a_correction_outlives_its_file_other_settings_and_a_move(drive, out, tmp_path):
    analyze_cohort(drive, out)
    automatic, mask = record(out / "a"), upper_half(out / "a/mask.png")
    analyze_cohort(drive / "a.png", out, Settings(mask=write_picture(tmp_path / "fixed.png", mask)))
    (tmp_path / "fixed.png").unlink()
    shutil.rmtree(out / ".angiometry")
    analyze_cohort(drive.rename(tmp_path / "moved"), out, Settings(threshold=0.4))
    assert {case: row["mask_source"] for case, row in table(out).items()} == {
        "a": "corrected",
        "b": "network",
    }
    assert record(out / "a")["length_px"] < automatic["length_px"]
    np.testing.assert_array_equal(picture(out / "a/mask.png") > 0, mask)

    (out / "a/mask.png").unlink()
    analyze_cohort(tmp_path / "moved", out)
    assert record(out / "a")["length_px"] == automatic["length_px"]


def test_a_mask_edited_in_place_stays_on_its_frame_and_its_run(tmp_path, out):
    run = write_dicom(tmp_path / "run.dcm", cine())
    analyze_cohort(run, out, Settings(frame=4))
    mask = upper_half(out / "run/mask.png")
    write_picture(out / "run/mask.png", mask)
    analyze_cohort(run, out)
    assert (record(out / "run")["frame"], record(out / "run")["mask_source"]) == (4, "corrected")
    analyze_cohort(run, out, Settings(frame=6))
    assert "drawn on frame 4" in table(out)["run"]["reason"]
    analyze_cohort(write_dicom(run, cine(1)), out)
    assert "has changed" in table(out)["run"]["reason"]
    np.testing.assert_array_equal(picture(out / "run/mask.png") > 0, mask)


def test_a_mask_of_another_size_fails(drive, out):
    analyze_cohort(drive / "a.png", out, Settings(mask=np.ones((9, 9))))
    assert statuses(out) == {"a": "failed"}


def test_settings_case_by_case(drive, out, tmp_path):
    write_dicom(drive / "run.dcm", cine())
    (file := tmp_path / "cases.csv").write_text(
        "Case;Frame;Spacing (mm);Region\nrun;4;;\na;;0,25;0 0 256 128\n"
    )
    analyze_cohort(drive, out, Settings(spacing_mm=0.5), case_settings=file)
    rows = table(out)
    assert [rows[case]["row_spacing_mm"] for case in ("a", "b", "run")] == ["0.25", "0.5", "0.5"]
    assert rows["run"]["frame"] == "4"
    assert record(out / "a")["settings"]["region"] == [0, 0, 256, 128]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("case,frame\nc,1", 'line 2: There is no case "c"'),
        ("case,farme\na,1", '"farme"'),
        ("case,frame\na,1\na,2", "line 3.*twice"),
        ("case,frame\na,1.5", "no frame 1.5"),
        ("case,spacing\na,wide", '"wide"'),
    ],
)
def test_a_mistake_in_the_case_settings_is_named(drive, out, tmp_path, text, cause):
    (tmp_path / "cases.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        analyze_cohort(drive, out, case_settings=tmp_path / "cases.csv")
