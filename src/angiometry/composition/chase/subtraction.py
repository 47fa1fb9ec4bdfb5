"""Finds the bones and flesh behind a mosaic, from frames that show them free of contrast agent."""

from collections.abc import Sequence

import cv2
import numpy as np

from angiometry.composition.chase.blending import EMPTIEST, MEAN, blend
from angiometry.composition.chase.footage import Footage
from angiometry.composition.chase.levelling import Levels
from angiometry.composition.chase.views import enlarged, extended, fading, shrunk, shrunk_field

# A frame holds contrast agent if this share of it is darker than the palest by so much noise.
FILLED_SHARE, FILLED_DARKNESS = 0.004, 10
WHOLE_LEG = 0.95
WIDEST_VESSEL = 0.1
"""Of the field's side."""


def frames_before_contrast(levels: Levels) -> list[int]:
    """The frames before any is seen to be darker than others of the same place."""
    palest = levels.gathered(enumerate(levels.darkness), np.minimum)
    for index, window in enumerate(levels.windows):
        darkness = levels.darkness[index] - palest[window] * levels.feathers[index]
        filled = np.count_nonzero(darkness > FILLED_DARKNESS * levels.noise[index])
        if filled > FILLED_SHARE * levels.side**2:
            return list(range(index - 1))  # The last one may hold the first faint trace.
    return []  # Nothing ever changes, so the vessels may as well be full throughout.


def covers_leg(levels: Levels, frames: Sequence[int]) -> bool:
    """Whether these frames show nearly every place that the run does."""
    cover = levels.gathered((index, levels.feathers[index]) for index in frames)
    return bool(np.count_nonzero(cover) >= WHOLE_LEG * np.count_nonzero(levels.cover))


def background(
    footage: Footage, poses: np.ndarray, levels: Levels, masks: Sequence[int]
) -> np.ndarray:
    """The light that the scene would have without contrast agent.

    Where no mask frame reaches, the emptiest frames stand in. They may still hold contrast agent,
    which would erase the vessel, so whatever is as narrow as a vessel is first closed in them.
    """
    factor = levels.factor
    emptiest, known = blend(footage, poses, levels, levels.all, EMPTIEST)
    small = extended(shrunk(emptiest, factor), shrunk_field(known, factor))
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(WIDEST_VESSEL * levels.side) | 1,) * 2)
    closed = cv2.morphologyEx(cv2.GaussianBlur(small, (0, 0), 1), cv2.MORPH_CLOSE, disc)
    guess = enlarged(cv2.GaussianBlur(closed, (0, 0), 1), factor)
    if masks:
        bare, known = blend(footage, poses, levels, masks, MEAN)
        share = enlarged(fading(shrunk_field(known, factor), 3, margin=1), factor)
        guess += (bare - guess) * share
    return guess
