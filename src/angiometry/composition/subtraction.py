"""Takes bones and flesh away from a mosaic, with frames that show them free of contrast agent."""

from collections.abc import Sequence

import cv2
import numpy as np

from angiometry.composition.blending import EMPTIEST, MEAN, blend
from angiometry.composition.footage import Footage
from angiometry.composition.levelling import Levels
from angiometry.composition.views import enlarged, extended, fading, shrunk

# A frame holds contrast agent if this share of it is darker than the palest by so much noise.
FILLED_SHARE, FILLED_DARKNESS = 0.004, 10
WHOLE_LEG = 0.95
BACKGROUND = 0.8
"""Of white: the grey of a place without vessels."""
WIDEST_VESSEL = 0.1
"""Of the field's side."""


def frames_before_contrast(levels: Levels) -> list[int]:
    """The frames before any is seen to be darker than others of the same place."""
    palest = levels.gathered(((i, -levels.darkness(i)) for i in levels.all), np.maximum)
    for index in levels.all:
        darkness = levels.darkness(index) + levels.seen(palest, index) * levels.feather
        filled = darkness[levels.logs.field] > FILLED_DARKNESS * levels.noise[index]
        if filled.mean() > FILLED_SHARE:
            return list(range(index - 1))  # The last one may hold the first faint trace.
    return []  # Nothing ever changes, so the vessels may as well be full throughout.


def covers_leg(levels: Levels, frames: Sequence[int]) -> bool:
    """Whether these frames show nearly every place that the run does."""
    some, every = (
        np.count_nonzero(levels.gathered((i, levels.feather) for i in chosen))
        for chosen in (frames, levels.all)
    )
    return some >= WHOLE_LEG * every


def subtracted(
    light: np.ndarray, footage: Footage, poses: np.ndarray, levels: Levels, masks: Sequence[int]
) -> np.ndarray:
    """The light over its background, which is the difference of their logarithms.

    Where no mask frame reaches, the emptiest frames stand in. They may still hold contrast agent,
    which would erase the vessel, so whatever is as narrow as a vessel is first closed in them.
    """
    scene, factor = (light.shape[0], light.shape[1]), levels.logs.factor
    side = np.sqrt(np.count_nonzero(levels.logs.field))
    if covers_leg(levels, masks):
        emptiest, known = light, light > 0
    else:
        emptiest, known = blend(footage, poses, levels, scene, levels.all, EMPTIEST)
    small = extended(shrunk(emptiest, factor), shrunk(known, factor) > 0.999)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(WIDEST_VESSEL * side) | 1,) * 2)
    closed = cv2.morphologyEx(cv2.GaussianBlur(small, (0, 0), 1), cv2.MORPH_CLOSE, disc)
    background = enlarged(cv2.GaussianBlur(closed, (0, 0), 1), factor, scene)
    if masks:
        mask, known = blend(footage, poses, levels, scene, masks, MEAN)
        share = enlarged(fading(shrunk(known, factor) > 0.999, 3, margin=1), factor, scene)
        mask -= background
        mask *= share
        background += mask
    light /= background
    light *= BACKGROUND * (footage.white - footage.zero)
    return light
