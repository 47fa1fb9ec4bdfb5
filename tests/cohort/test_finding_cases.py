import os
import shutil
from pathlib import Path

import imagecodecs
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import uid
from pydicom.fileset import FileSet
from support import angiogram, cine, dicom, statuses, table, write_dicom, write_picture

from angiometry import analyze_cohort
from angiometry.cohort.naming import Names
from angiometry.simulation.runs import coronary_run

pytestmark = pytest.mark.usefixtures("in_process")


def test_equal_names_get_more_of_their_path(drive, out):
    write_picture(drive / "x/deep/b.png", angiogram(2))
    write_picture(drive / "y/deep/B.png", angiogram(3))
    write_picture(drive / "a.bmp", angiogram(4))
    write_picture(drive / "Größe 血管.png", angiogram(5))
    analyze_cohort(drive, out)
    assert set(table(out)) == {"a_bmp", "a_png", "drive_b", "x_deep_b", "y_deep_B", "Größe 血管"}
    assert table(out)["x_deep_b"]["source"] == "drive/x/deep/b.png"


@given(
    st.lists(
        st.lists(st.text("aAé.=<\n /", min_size=1, max_size=3), min_size=1, max_size=3), max_size=8
    )
)
def test_names_are_always_distinct_and_plain(parts):
    paths = {
        Path("/drive", *(piece.replace("/", "x") for piece in one), "run.dcm") for one in parts
    }
    names = Names(paths, ["run"])
    given_names = [names.after(path) for path in paths]
    assert len({name.casefold() for name in [*given_names, "run"]}) == len(paths) + 1
    assert not any(name[0] in ".= " or set(name) & set("<\n/") for name in given_names)


def test_a_name_that_is_not_utf8(drive, out):
    (drive / "a.png").rename(drive / os.fsdecode(b"M\xfcller.png"))
    analyze_cohort(drive, out)
    assert statuses(out) == {"M_ller": "ok", "b": "ok"}


@pytest.mark.parametrize("inside", ["results", "."])
def test_results_inside_the_input_are_not_read(drive, inside):
    (drive / "loop").symlink_to(drive)
    for _ in range(2):
        analyze_cohort([drive, drive / "a.png"], drive / inside)
        assert statuses(drive / inside) == {"a": "ok", "b": "ok"}


def test_copies_are_known_by_their_pixels_and_not_by_uids(tmp_path, out):
    write_dicom(tmp_path / "in/first.dcm", cine())
    write_dicom(
        tmp_path / "in/recoded.dcm",
        cine(),
        uid.JPEGLSLossless,
        imagecodecs.jpegls_encode,
        SOPInstanceUID="1.9",
    )
    write_dicom(tmp_path / "in/same-start.dcm", cine()[:6])
    write_dicom(tmp_path / "in/same-uids.dcm", cine(1))
    analyze_cohort(tmp_path / "in", out)
    assert statuses(out) == {
        "first": "ok",
        "recoded": "skipped",
        "same-start": "ok",
        "same-uids": "ok",
    }
    assert "copy of first" in table(out)["recoded"]["reason"]
    shutil.copy(tmp_path / "in/first.dcm", tmp_path / "in/before.dcm")
    analyze_cohort(tmp_path / "in/before.dcm", out)
    assert (statuses(out)["before"], statuses(out)["first"]) == ("skipped", "ok")


def test_biplane_runs_are_two(tmp_path, out):
    for plane in "AB":
        write_dicom(
            tmp_path / f"in/{plane}", cine(), ImageType=["ORIGINAL", "PRIMARY", f"BIPLANE {plane}"]
        )
    analyze_cohort(tmp_path / "in", out)
    assert [(row["status"], row["plane"]) for row in table(out).values()] == [
        ("ok", "A"),
        ("ok", "B"),
    ]


def test_a_cd_with_its_dicomdir_and_viewer(tmp_path, out):
    disc = FileSet()
    study = {
        "PatientID": "1",
        "PatientName": "A^B",
        "StudyDate": "20200101",
        "StudyTime": "12",
        "StudyID": "1",
    }
    for number in (1, 2):
        disc.add(
            dicom(
                cine(number),
                SOPInstanceUID=f"1.{number}",
                InstanceNumber=number,
                SeriesNumber=1,
                **study,
            )
        )
    disc.write(tmp_path / "cd")
    (tmp_path / "cd/VIEWER.EXE").write_bytes(b"MZ" + bytes(300))
    (tmp_path / "cd/AUTORUN.INF").write_text("[autorun]")
    analyze_cohort(tmp_path / "cd", out)
    assert list(statuses(out).values()) == ["ok", "ok"]


def test_the_command_says_how_it_took_a_folder(cli, tmp_path, out):
    for number, frame in enumerate(coronary_run(side=256).frames[12:15], 9):
        write_picture(tmp_path / f"frames/{number}.png", frame)
    assert "3 files as 1 run" in cli("analyze", "frames", "-o", out).out
    assert table(out)["frames"]["file_count"] == "3"
    cli("analyze", "frames", "-o", out, "--folders", "cases")
    assert list(table(out)) == ["9", "10", "11"]
