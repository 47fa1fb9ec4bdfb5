"""Every command from a cold start, with the peak memory of all its processes."""

import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import numpy as np
import psutil
import pydicom
from pydicom.encaps import encapsulate, generate_frames

from angiometry.io.tables import csv_bytes
from benchmarks.timing import data_folder, report

COHORT_SIZES = (4, 40)


def run() -> None:
    samples = data_folder() / "samples"
    cine, leg = samples / "dicom/cine-96.dcm", samples / "bolus-chase/leg.dcm"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        out = folder / "out"
        timed = {
            "`--help`": ["--help"],
            "`info`, 96 frames": ["info", cine],
            "`analyze`, 96 frames": ["analyze", cine, "-o", out],
            "`analyze`, a leg run": ["analyze", leg, "-o", out],
            "`analyze`, a 1024 px brain": ["analyze", samples / "dicom/xa1-jpll.dcm", "-o", out],
            "`segment`, 96 frames": ["segment", cine, "-o", out / "masks.tif"],
            "`enhance`, 96 frames": ["enhance", cine, "-o", out / "enhanced.tif"],
            "`stitch`, a leg run": ["stitch", leg, "-o", out / "leg.png"],
            "`evaluate`, 64 images": ["evaluate", data_folder() / "ica-nj/test", "-o", out],
            "`agreement`, 100 cases in 3 views": ["agreement", _ratings(folder), "-o", out],
            "`demo`": ["demo", "-o", out],
        }
        for work, arguments in timed.items():
            _time(work, arguments, out)
        for count in COHORT_SIZES:
            cohort, results = _cohort(cine, folder / f"{count}", count), folder / f"results-{count}"
            analysis = ["analyze", cohort, "-o", results]
            _time(f"`analyze`, {count} such cines", analysis, results, repeats=1)
            _time(f"`analyze`, the {count} again, up to date", analysis, out, repeats=1)
        study = ["study", folder / f"results-{COHORT_SIZES[0]}", "-o", out]
        _time(f"`study`, {COHORT_SIZES[0]} cines", [*study, "--runs", folder / "4"], out)


def _time(work: str, arguments: list[object], out: Path, repeats: int = 3) -> None:
    command = [sys.executable, "-m", "angiometry", *map(str, arguments)]
    times, peak = [], 0
    for _ in range(repeats):
        shutil.rmtree(out, ignore_errors=True)
        start = time.perf_counter()
        call = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while call.poll() is None:
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                peak = max(peak, sum(one.memory_info().rss for one in (call, *call.children())))
                call.wait(0.05)
        times.append(time.perf_counter() - start)
        if call.wait():
            raise SystemExit(f"{work} failed.")
    report(f"{work}, {peak / 1e6:.0f} MB", median(times))


def _cohort(cine: Path, folder: Path, count: int) -> Path:
    """Copies would be measured once, so each cine has another of its frames left out."""
    folder.mkdir()
    dataset = pydicom.dcmread(cine)
    frames = list(generate_frames(dataset.PixelData, number_of_frames=dataset.NumberOfFrames))
    for number in range(count):
        dataset.PixelData = encapsulate([*frames[:number], *frames[number + 1 :], frames[-1]])
        dataset.SOPInstanceUID = f"1.2.3.{number}"
        dataset.save_as(folder / f"{number}.dcm")
    return folder


def _ratings(folder: Path) -> Path:
    rng = np.random.default_rng(0)
    rows = [
        {"case": f"c{case}", "reader": reader, "view": view, "score": level + int(rng.integers(3))}
        for case, level in enumerate(rng.integers(1, 9, 100).tolist())
        for reader in "ABC"
        for view in ("video", "mosaic", "mask")
    ]
    (file := folder / "ratings.csv").write_bytes(csv_bytes(list(rows[0]), rows))
    return file
