"""Chooses the frame in which the contrast agent fills the vessels best."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

# Filling rises and falls over a second or more, so a first pass need not see every frame.
FIRST_PASS = 16


def filling_by_frame(
    candidates: Sequence[int], vessels_in: Callable[[int], np.ndarray]
) -> dict[int, float]:
    """The filling of enough of the candidate frames to include the fullest."""
    filling: dict[int, float] = {}
    step = -(-len(candidates) // FIRST_PASS)
    places = list(range(step // 2, len(candidates), step))
    while True:
        filling |= {at: _filling(vessels_in(candidates[at])) for at in places if at not in filling}
        if step == 1:
            return {candidates[at]: filling[at] for at in sorted(filling)}
        step = -(-step // 2)
        # Two leaders, because each heartbeat has a peak of its own.
        leaders = sorted(filling, key=filling.__getitem__, reverse=True)[:2]
        around = (at + side for at in leaders for side in (-step, step))
        places = [at for at in around if 0 <= at < len(candidates)]


def _filling(mask: np.ndarray) -> float:
    """Area alone favours a pool of contrast agent, and outline alone the wash-out's threads."""
    pixels = mask.view(np.uint8)
    outline = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    return float(np.sqrt(cv2.countNonZero(pixels) * cv2.countNonZero(outline)))
