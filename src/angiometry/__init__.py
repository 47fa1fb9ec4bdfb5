"""Turns X-ray angiograms into vessel trees and numbers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from angiometry.errors import (
    AngiometryError,
    InputError,
    MissingExtraError,
    ModelError,
    NotAnAngiogramError,
    OutputError,
    ReadError,
    StitchError,
)
from angiometry.version import __version__

if TYPE_CHECKING:
    from angiometry.cohort.running import analyze_cohort
    from angiometry.composition.stitching import stitch
    from angiometry.measurement.fractal import fractal_dimension
    from angiometry.measurement.tree import measure
    from angiometry.pipeline import analyze
    from angiometry.segmentation.enhancement import enhance
    from angiometry.settings import Settings
    from angiometry.statistics.icc import icc
    from angiometry.steps import read, segment

__all__ = [
    "AngiometryError",
    "InputError",
    "MissingExtraError",
    "ModelError",
    "NotAnAngiogramError",
    "OutputError",
    "ReadError",
    "Settings",
    "StitchError",
    "__version__",
    "analyze",
    "analyze_cohort",
    "enhance",
    "fractal_dimension",
    "icc",
    "measure",
    "read",
    "segment",
    "stitch",
]

# Each name is imported when it is first used, so that the command line starts at once.
_HOMES = {
    "Settings": "settings",
    "analyze": "pipeline",
    "analyze_cohort": "cohort.running",
    "enhance": "segmentation.enhancement",
    "fractal_dimension": "measurement.fractal",
    "icc": "statistics.icc",
    "measure": "measurement.tree",
    "read": "steps",
    "segment": "steps",
    "stitch": "composition.stitching",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'angiometry' has no attribute {name!r}")
    return getattr(import_module(f"angiometry.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
