from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from angiometry.arrays import Spacing
from angiometry.datatypes.fractal import FractalDimension
from angiometry.datatypes.mosaic import Mosaic
from angiometry.datatypes.tree import Tree

Status = Literal["ok", "review", "skipped", "failed"]


@dataclass(frozen=True, eq=False)
class Still:
    """The one image that stands for a run: a frame, or the mosaic."""

    image: np.ndarray = field(repr=False)
    field: np.ndarray
    """True where the image shows the patient."""
    frame_side: int
    """The source frames' shorter side."""
    frames: tuple[int, int]
    """The first and last frame that were considered, counted from 1."""
    frame: int | None
    """Counted from 1; None for a mosaic."""
    filling: dict[int, float]
    """By frame number, for those that were compared."""
    mosaic: Mosaic | None
    subtracted: bool
    covers_text: bool
    """Text that was burned into the pixels has been covered."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """Everything that was found in one run."""

    case: str
    reasons: tuple[str, ...]
    """Why the case wants a look; none when it is `ok`."""
    still: Still = field(repr=False)
    mask: np.ndarray = field(repr=False)
    mask_is_corrected: bool = field(repr=False)
    region: np.ndarray | None = field(repr=False)
    fractal: FractalDimension | None
    hausdim: FractalDimension | None = field(repr=False)
    tree: Tree | None
    """None, like the dimensions, where there are no vessels to measure."""
    spacing_mm: Spacing | None
    spacing_source: str | None = field(repr=False)
    acquisition: dict[str, Any] = field(repr=False)
    settings: dict[str, Any] = field(repr=False)
    weights_sha256: str = field(repr=False)

    @property
    def status(self) -> Status:
        return "review" if self.reasons else "ok"

    @property
    def reason(self) -> str | None:
        return " ".join(self.reasons) or None

    @property
    def image(self) -> np.ndarray:
        return self.still.image

    @property
    def fractal_dimension(self) -> float | None:
        return self.fractal.dimension if self.fractal else None
