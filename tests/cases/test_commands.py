import json

import numpy as np
import pytest
import tifffile
from support import (
    IDENTIFIERS,
    angiogram,
    cine,
    picture,
    record,
    rows_of,
    statuses,
    write_dicom,
    write_picture,
)

import angiometry
from angiometry.simulation.runs import leg_run

CASE_FILES = {
    "image.png",
    "mask.png",
    "overlay.png",
    "result.json",
    "report.html",
    "branches.csv",
    "stenoses.csv",
}


@pytest.fixture
def run(tmp_path):
    return write_dicom(tmp_path / "run.dcm", cine(), **IDENTIFIERS)


def test_demo(cli, tmp_path, in_process):
    assert cli("demo", "-o", "out").code == 0
    assert statuses(tmp_path / "out") == {"simulated-coronary": "ok", "simulated-leg": "ok"}
    leg = record(tmp_path / "out/simulated-leg")
    assert leg["image_source"] == "mosaic"
    assert leg["worst_stenosis_percent"] == pytest.approx(65, abs=10)


def test_analyze(cli, run, tmp_path):
    call = cli("analyze", run, "-o", "out", "--frame", "5", "--spacing", "0.5,0.6")
    assert (call.code, call.err) == (0, "")
    assert {file.name for file in (tmp_path / "out/run").iterdir()} >= CASE_FILES
    np.testing.assert_array_equal(
        picture(tmp_path / "out/run/mask.png") > 0, angiometry.analyze(run, frame=5).mask
    )
    assert record(tmp_path / "out/run")["spacing_mm"] == [0.5, 0.6]


def test_a_damaged_file_gets_one_line_and_no_folder(cli, run, tmp_path):
    run.write_bytes(run.read_bytes()[:-999])
    call = cli("analyze", run, "-o", "out")
    assert call.code == 1
    assert call.err.count("\n") == 1
    assert "cut off" in call.err
    assert statuses(tmp_path / "out") == {"run": "failed"}
    assert not (tmp_path / "out/run").exists()


@pytest.mark.parametrize(
    "wrong",
    [
        ["--frame", "0"],
        ["--frames", "9"],
        ["--spacing", "0,3"],
        ["--spacing", "-1"],
        ["--region", "1,2"],
        ["--mask", "none.png"],
        ["--threshold", "50"],
        ["--export", "stl"],
        ["--vessels", "red"],
        ["--numbered", "out/key.csv"],
        ["missing.dcm"],
    ],
)
def test_a_wrong_call_ends_with_2_and_writes_nothing(cli, run, tmp_path, wrong):
    call = cli("analyze", run, "-o", "out", *wrong)
    assert call.code == 2
    assert "Error: " in call.err
    assert not (tmp_path / "out").exists()


def test_no_run_ends_with_1(cli, tmp_path):
    (tmp_path / "viewer.exe").write_bytes(b"MZ")
    call = cli("analyze", ".", "-o", "out")
    assert (call.code, "No run was found" in call.err) == (1, True)


def test_info(cli, run):
    assert "256 by 256 px" in cli("info", run).out
    assert json.loads(cli("info", run, "--json").out)["frame_count"] == 8


def test_segment_writes_one_mask_or_every_frames(cli, run, tmp_path):
    for out in ("one.png", "all.tif", "all.npy", "folder"):
        assert cli("segment", run, "-o", out).code == 0
    masks = angiometry.segment(cine()).mask
    np.testing.assert_array_equal(picture(tmp_path / "one.png") > 0, angiometry.analyze(run).mask)
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "all.tif") == 255, masks)
    np.testing.assert_array_equal(np.load(tmp_path / "all.npy"), masks)
    np.testing.assert_array_equal(picture(tmp_path / "folder/run-5.png") > 0, masks[4])


def test_segment_takes_a_folder_of_pictures_and_leaves_its_own_masks_alone(cli, tmp_path):
    for name, seed in (("a", 0), ("b", 1)):
        write_picture(tmp_path / f"in/{name}.png", angiogram(seed))
    for _ in range(2):
        assert cli("segment", "in", "-o", "in/masks").code == 0
        assert {file.name for file in (tmp_path / "in/masks").iterdir()} == {"a.png", "b.png"}


def test_enhance_replaces_a_file_only_when_told(cli, tmp_path):
    file = write_picture(tmp_path / "a.png", angiogram())
    assert cli("enhance", file, "-o", file).code == 1
    np.testing.assert_array_equal(picture(file), angiogram())
    assert cli("enhance", file, "-o", file, "--overwrite").code == 0
    assert np.abs(picture(file) / 255 - angiometry.enhance(angiogram())).max() < 0.003


def test_stitch_counts_frames_from_1_and_keeps_the_depth(cli, tmp_path):
    leg = leg_run(2, frame_count=30, side=256, bits=12)
    write_dicom(tmp_path / "leg.dcm", leg.frames, BitsStored=12)
    assert cli("stitch", "leg.dcm", "-o", "leg.png", "--frames", "6-20").code == 0
    poses = rows_of(tmp_path / "leg-poses.csv")
    assert [int(row["frame"]) for row in poses] == list(range(6, 21))
    travel = float(poses[-1]["top_px"]) - float(poses[0]["top_px"])
    assert travel == pytest.approx(leg.poses[19, 1, 2] - leg.poses[5, 1, 2], abs=1)
    mosaic = picture(tmp_path / "leg.png")
    assert (mosaic.dtype, mosaic.shape) == (np.uint16, picture(tmp_path / "leg-valid.png").shape)
    assert 255 < mosaic.max() < 4096
