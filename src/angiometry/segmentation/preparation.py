"""What a network is given, in training and in use alike.

Each preparation takes a float32 (h, w) image in 0..1, with vessels dark and sides that are
multiples of `SIDE_MULTIPLE`, and returns (channels, h, w).
"""

from collections.abc import Callable

import cv2
import numpy as np

from angiometry.segmentation.enhancement import enhance

SIDE_MULTIPLE = 32
LEAST_SPAN = 0.2


def to_unit(image: np.ndarray) -> np.ndarray:
    """Float32 in 0..1, whatever the bit depth: the brightest pixel becomes 1, and 0 stays 0."""
    darkest, white, _, _ = cv2.minMaxLoc(image)
    bulk = float(cv2.medianBlur(image[::8, ::8].astype(np.float32), 3).max())
    # A hot pixel far above the rest must not darken everything else.
    has_outliers = 0 < 8 * (bulk - darkest) < white - darkest
    white = bulk if has_outliers else white
    # Values that lie far above zero carry an offset, which would hide their contrast.
    black = min(darkest, max(0, white - (white - darkest) / LEAST_SPAN))
    unit = np.subtract(image, black, dtype=np.float32) if black else image
    unit = np.multiply(unit, np.float32(1 / (white - black or 1)), dtype=np.float32)
    return np.minimum(unit, 1) if has_outliers else unit


def local_contrast(image: np.ndarray) -> np.ndarray:
    """Detail over its local strength, so that a frame, a tile and a long mosaic look alike."""
    detail = cv2.subtract(image, _enlarged(_local_mean(image)))
    strength = 2 * (_local_mean(np.abs(detail)) + 0.01)
    return cv2.divide(detail, _enlarged(strength))[None]


def _local_mean(image: np.ndarray) -> np.ndarray:
    """A wide blur at a sixteenth of the size."""
    coarse = image
    for _ in range(4):  # OpenCV halves much faster than it shrinks by any other factor.
        coarse = cv2.resize(coarse, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    inside = cv2.blur(np.ones_like(coarse), (5, 5), borderType=cv2.BORDER_CONSTANT)
    for _ in range(2):
        coarse = cv2.blur(coarse, (5, 5), borderType=cv2.BORDER_CONSTANT) / inside
    return coarse


def _enlarged(coarse: np.ndarray) -> np.ndarray:
    return cv2.resize(coarse, None, fx=16, fy=16, interpolation=cv2.INTER_LINEAR)


def _standardised(*channels: np.ndarray) -> np.ndarray:
    return np.stack([(channel - channel.mean()) / (channel.std() + 0.02) for channel in channels])


PREPARATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "local-contrast": local_contrast,
    "original": _standardised,
    "enhanced": lambda image: _standardised(enhance(image)),
    "both": lambda image: _standardised(image, enhance(image)),
}
