"""Turns X-ray angiograms into vessel trees and numbers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from angiometry.version import __version__ as __version__

# Each name is imported when it is first used, so that the command line starts at once.
_HOMES = {
    "AngiometryError": "errors",
    "analyze": "pipeline",
    "enhance": "segmentation.enhancement",
    "fractal_dimension": "measurement.fractal",
    "icc": "statistics.icc",
    "measure": "measurement.tree",
    "read": "steps",
    "segment": "steps",
    "stitch": "composition.stitching",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'angiometry' has no attribute {name!r}")
    return getattr(import_module(f"angiometry.{_HOMES[name]}"), name)
