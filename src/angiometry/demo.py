"""The runs that `angiometry demo` analyses."""

from pathlib import Path

from angiometry.io.dicom.writing import dicom_bytes
from angiometry.io.folders import write_all_new
from angiometry.simulation.runs import coronary_run, leg_run


def draw_runs(folder: Path) -> list[Path]:
    """As DICOM files, which take the same way as real data and serve the other commands too."""
    coronary, leg = coronary_run(), leg_run()
    files = {
        folder / "simulated-coronary.dcm": dicom_bytes(
            coronary.frames, coronary.spacing_mm, 1000 / 15
        ),
        folder / "simulated-leg.dcm": dicom_bytes(leg.frames, leg.spacing_mm, 1000 / 4),
    }
    write_all_new(files)
    return list(files)
