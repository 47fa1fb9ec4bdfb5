"""CIET, the contrast improvement using exponent transformation of the DFA-Net paper."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from angiometry.arrays import as_grey, resized, stretched
from angiometry.errors import InputError

BETAS = (0.8, 0.5, 0.2)
ALPHA = float(np.log((1 + np.log(2)) / (1 - np.log(2))))
# Every blur is tens of pixels wide, so it loses nothing on a grid this much coarser.
COARSENESS = 8


def enhance(image: ArrayLike, *, gamma: float = 1.0) -> np.ndarray:
    """The CIET image, float32 in 0..1, of an (h, w) image or of each frame of a stack."""
    if not gamma > 0:
        raise InputError(f"gamma must be above 0, not {gamma}. The default is 1.")
    pixels = as_grey(image)
    if pixels.ndim == 3:
        return np.stack([enhance(frame, gamma=gamma) for frame in pixels])
    grey = 255 * stretched(pixels, min(float(pixels.min()), 0), float(pixels.max()))
    if grey.min() == grey.max():
        return np.zeros_like(grey)
    coarse = resized(grey, tuple(-(-side // COARSENESS) for side in grey.shape))
    blended = np.zeros_like(grey)
    for beta in BETAS:
        blurred = cv2.GaussianBlur(
            coarse, (0, 0), beta * 255 / COARSENESS, borderType=cv2.BORDER_REFLECT
        )
        ratio = (grey + 1) / (resized(blurred, grey.shape) + 1)
        blended += exponent_transform(stretched(ratio, ratio.min(), ratio.max())) / len(BETAS)
    low, high = np.percentile(blended, (0.5, 99.5))
    return stretched(blended, low, high) ** np.float32(gamma)


def exponent_transform(unit: np.ndarray) -> np.ndarray:
    """The paper's curve, which takes 0 to 0 and 1 to 1."""
    return np.exp(1 - 2 / (np.exp(ALPHA * unit) + 1)) - 1
