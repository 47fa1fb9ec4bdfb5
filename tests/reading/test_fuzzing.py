import subprocess
import sys
from pathlib import Path

import imagecodecs
import nibabel
import numpy as np
import openpyxl
import pytest
import tifffile
from pydicom import uid
from support import IDENTIFIERS, cine, dicom, item, video_bytes, write_dicom, write_picture

MUTANTS = 60


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory with setrlimit")
def test_damaged_files_give_a_result_or_our_own_error(tmp_path):
    frames = np.ascontiguousarray(cine()[3:6, ::4, ::4])
    tags = IDENTIFIERS | {
        "ImagerPixelSpacing": [0.3, 0.3],
        "ShutterShape": ["CIRCULAR", "POLYGONAL"],
        "CenterOfCircularShutter": [32, 32],
        "RadiusOfCircularShutter": 30,
        "VerticesOfThePolygonalShutter": [1, 1, 1, 64, 64, 64],
        "FrameTimeVector": [0, 66, 66],
        "MaskSubtractionSequence": [item(MaskFrameNumbers=[1])],
    }
    for syntax, encode in {
        uid.ImplicitVRLittleEndian: None,
        uid.ExplicitVRBigEndian: None,
        uid.DeflatedExplicitVRLittleEndian: None,
        uid.JPEGBaseline8Bit: imagecodecs.jpeg8_encode,
        uid.JPEGLosslessSV1: lambda frame: imagecodecs.jpeg8_encode(frame, lossless=True),
        uid.JPEGLSLossless: imagecodecs.jpegls_encode,
        uid.JPEG2000Lossless: lambda frame: imagecodecs.jpeg2k_encode(frame, codecformat="j2k"),
    }.items():
        write_dicom(tmp_path / f"{syntax.keyword}.dcm", frames, syntax, encode, **tags)
    rle = dicom(frames, **tags)
    rle.compress(uid.RLELossless, encoding_plugin="pydicom", generate_instance_uid=False)
    rle.save_as(tmp_path / "rle.dcm", enforce_file_format=True)
    for suffix in ("png", "jpg", "bmp", "pgm"):
        write_picture(tmp_path / f"a.{suffix}", frames[0])
    tifffile.imwrite(tmp_path / "a.tif", frames, photometric="minisblack", compression="zlib")
    np.save(tmp_path / "a.npy", frames)
    nibabel.save(nibabel.Nifti1Image(frames.T, np.eye(4)), tmp_path / "a.nii")
    (tmp_path / "a.mp4").write_bytes(video_bytes(frames, "mp4", "h264"))
    (tmp_path / "a.avi").write_bytes(video_bytes(frames, "avi", "mjpeg"))
    (tmp_path / "a.csv").write_text('case,Ann,Bo\n"a",1,2.5\nb,3,\nc,7,8\n')
    book = openpyxl.Workbook()
    book.active.append(["case", "Ann", "Bo"])
    book.active.append(["a", 1, 2])
    book.save(tmp_path / "a.xlsx")

    seeds = len(list(tmp_path.iterdir()))
    fuzzer = [sys.executable, Path(__file__).with_name("fuzzer.py"), tmp_path, str(MUTANTS)]
    done = subprocess.run(fuzzer, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    results, errors = map(int, done.stdout.split())
    assert results + errors == seeds * MUTANTS
    assert min(results, errors) > seeds
