from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Segmentation:
    """The vessels of an image or a stack, on its own pixel grid."""

    mask: np.ndarray = field(repr=False)
    """Boolean, true on vessels."""
    probability: np.ndarray = field(repr=False)
    """Float32 in 0..1; 0 outside the field."""
    field: np.ndarray = field(repr=False)
    """Boolean (h, w), true where the detector was exposed."""
