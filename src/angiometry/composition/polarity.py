"""Tells whether vessels are shown dark or bright."""

from collections.abc import Callable

import cv2
import numpy as np

from angiometry.arrays import resized

WORKING_SIDE = 256
SAMPLED_FRAMES = 6
# Dark lines that outweigh bright ones by this much settle the matter without the network.
CLEARLY_DARK = 1.3
# The network marks much in a negative too, but is seldom sure of it.
SURE = 0.95
LEAST_SURE_SHARE = 0.4
LEAST_VESSEL_AREA = 0.003


def vessels_are_bright(
    frames: np.ndarray, field: np.ndarray, probability_of: Callable[[np.ndarray], np.ndarray]
) -> bool:
    """`probability_of` gives the probabilities of an image's dark vessels."""
    sampled = frames[np.unique(np.linspace(0, len(frames) - 1, SAMPLED_FRAMES + 1)[1:].astype(int))]
    dark, bright = np.transpose([_line_strengths(frame, field) for frame in sampled])
    if dark.max() >= CLEARLY_DARK * bright.max():
        return False
    as_stored = _sureness(probability_of(sampled[dark.argmax()]))
    turned = _sureness(probability_of(turned_over(sampled[bright.argmax()])))
    return bool(turned * bright.max() > max(as_stored, LEAST_SURE_SHARE) * dark.max())


def _sureness(probability: np.ndarray) -> float:
    sure = np.count_nonzero(probability > SURE)
    return (
        sure / np.count_nonzero(probability > 0.5)
        if sure > LEAST_VESSEL_AREA * probability.size
        else 0
    )


def turned_over(frames: np.ndarray, in_place: bool = False) -> np.ndarray:
    """The negative, within the bits that are in use."""
    is_float = frames.dtype.kind == "f"
    top = frames.max() if is_float else 2 ** max(int(frames.max()).bit_length(), 8) - 1
    return np.subtract(top, frames, out=frames if in_place else None)


def _line_strengths(frame: np.ndarray, field: np.ndarray) -> tuple[float, float]:
    """How strongly thin dark and thin bright structures stand out. Steps count for neither."""
    shape = tuple(max(1, side * WORKING_SIDE // min(frame.shape)) for side in frame.shape)
    small = cv2.GaussianBlur(resized(frame, shape).astype(np.float32), (0, 0), 1)
    window = np.ones((11, 11), np.uint8)
    inside = cv2.erode(resized(field.view(np.uint8), shape), window).view(bool)
    dark, bright = (
        float(np.sum(cv2.morphologyEx(small, hat, window)[inside] ** 2, dtype=float))
        for hat in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT)
    )
    return dark, bright
