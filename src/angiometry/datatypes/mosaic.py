from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Mosaic:
    """A moving-table run as one image."""

    image: np.ndarray = field(repr=False)
    """(H, W) in the frames' own type, with vessels dark."""
    valid: np.ndarray = field(repr=False)
    """(H, W), true where some frame's exposed field covers the pixel."""
    poses: np.ndarray = field(repr=False)
    """(n, 2, 3): each takes a frame's (x, y, 1) to the mosaic's (x, y)."""
    confidence: np.ndarray = field(repr=False)
    """(n - 1,) in 0..1: how surely each frame is placed against those before it."""
    frame_shape: tuple[int, int]
    """The source frames' (h, w), which sets the scale for segmentation."""
    method: str
    subtracted: bool = False
