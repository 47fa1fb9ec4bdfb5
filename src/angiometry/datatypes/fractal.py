from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class FractalDimension:
    """The fit `ln(counts) = intercept - dimension * ln(scales_px)`, and what went into it."""

    dimension: float
    method: str
    scales_px: np.ndarray = field(repr=False)
    """The boxes' sides, smallest first."""
    counts: np.ndarray = field(repr=False)
    """How many boxes of each side it takes to cover the vessels. A mean need not be whole."""
    intercept: float
    r_squared: float
    lacunarity: float
    """How unevenly the vessels fill the boxes that they touch: 1 for evenly, more for clumps."""
