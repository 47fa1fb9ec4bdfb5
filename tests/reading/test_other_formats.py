import nibabel
import numpy as np
import pytest
import tifffile
from PIL import Image
from support import angiogram, cine, video_bytes, write_dicom, write_picture

import angiometry
from angiometry.io.discovery import runs_at
from angiometry.io.images import read_mask


def read(path, **options):
    return angiometry.read(path, vessels="dark", **options).frames


@pytest.mark.parametrize(
    ("suffix", "mode"),
    [
        *((".png", mode) for mode in ("L", "LA", "P", "RGB", "RGBA")),
        *((".tif", mode) for mode in ("L", "P", "RGB", "RGBA")),
        *((".JPG", "L"), (".jpeg", "RGB"), (".bmp", "P"), (".pgm", "L"), (".gif", "P")),
    ],
)
def test_pictures(tmp_path, suffix, mode):
    Image.fromarray(angiogram()).convert(mode).save(
        file := tmp_path / f"a{suffix}", quality=None if suffix == ".tif" else 98
    )
    assert np.abs(read(file)[0].astype(int) - angiogram()).max() <= (
        6 if "jp" in suffix.lower() else 0
    )


@pytest.mark.parametrize("suffix", [".png", ".pgm", ".tif"])
def test_sixteen_bits_are_kept(tmp_path, suffix):
    deep = angiogram().astype(np.uint16) * 200 + 7
    np.testing.assert_array_equal(read(write_picture(tmp_path / f"a{suffix}", deep))[0], deep)


def test_stacks(tmp_path):
    tifffile.imwrite(tmp_path / "run.tif", cine())
    first, *others = map(Image.fromarray, cine())
    first.save(tmp_path / "run.gif", save_all=True, append_images=others)
    np.save(tmp_path / "run.npy", cine())
    nibabel.save(nibabel.Nifti1Image(cine().T, np.eye(4)), tmp_path / "run.nii.gz")
    for file in tmp_path.iterdir():
        np.testing.assert_array_equal(read(file), cine(), file.name)


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "h264"), ("avi", "mjpeg"), ("mov", "mpeg4")])
def test_videos(tmp_path, suffix, codec):
    (file := tmp_path / f"run.{suffix}").write_bytes(video_bytes(cine(), suffix, codec))
    run = angiometry.read(file)
    assert np.abs(run.frames.astype(int) - cine()).mean() < 4
    assert run.frame_times_ms[-1] == pytest.approx(280)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(angiometry.ReadError, match="cut off"):
        read(file)


def test_a_playlist_under_a_videos_name_opens_nothing_else(tmp_path):
    (tmp_path / "other.avi").write_bytes(video_bytes(cine(), "avi", "mjpeg"))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.avi\n")
    with pytest.raises(angiometry.ReadError):
        read(tmp_path / "list.mp4")


def test_numbered_frames_are_one_run_with_2_before_10(tmp_path):
    for number, frame in enumerate(cine(), 6):
        write_picture(tmp_path / f"frame{number}.png", frame)
    (tmp_path / "notes.txt").write_text("no picture")
    np.testing.assert_array_equal(read(tmp_path), cine())


def test_a_dicom_run_saved_as_one_file_a_frame_follows_its_instance_numbers(tmp_path):
    for number, (name, frame) in enumerate(zip("hcafbged", cine(), strict=True), 1):
        write_dicom(tmp_path / name, frame, InstanceNumber=number)
    np.testing.assert_array_equal(read(tmp_path), cine())


def test_unrelated_numbered_pictures_are_cases_unless_told_otherwise(tmp_path):
    for turns in range(4):
        write_picture(tmp_path / f"{turns}.png", np.rot90(angiogram(turns % 2), turns))
    assert len(runs_at(tmp_path)) == 4
    with pytest.raises(angiometry.ReadError, match="4 runs"):
        read(tmp_path)
    assert len(read(tmp_path, folders="run")) == 4


def test_real_folders_are_told_apart(data):
    assert len(runs_at(data / "samples/frames")) == 1
    for name in ("dca1/val", "dias/val", "ica-nj/val"):
        folder = data / name / "images"
        assert len(runs_at(folder)) == len(list(folder.iterdir())), name


@pytest.mark.parametrize(
    "form", ["0/1", "0/255", "bits", "colour", "classes", "soft", "jpeg", "layer"]
)
def test_masks_however_they_were_saved(tmp_path, form):
    row, column = np.ogrid[:96, :96]
    depth = 20 - np.hypot(row - 40, column - 50.5)
    mask = depth > 0
    pixels = {
        "0/1": mask.astype(np.uint8),
        "bits": mask,
        "colour": (mask[..., None] * [0, 0, 200]).astype(np.uint8),
        "classes": (mask * (1 + row // 16)).astype(np.uint8),
        "soft": np.rint(255 * np.clip(0.5 + depth / 4, 0, 1)).astype(np.uint8),
        "layer": (mask[..., None] * [0, 0, 0, 255]).astype(np.uint8),
    }.get(form, mask * np.uint8(255))
    Image.fromarray(pixels).save(file := tmp_path / ("mask.jpg" if form == "jpeg" else "mask.png"))
    np.testing.assert_array_equal(read_mask(file), mask)
