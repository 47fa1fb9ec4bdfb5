"""Blends placed frames into one image, in which each vessel is at its fullest.

The darkest value of each pixel would collect the darkest noise as well. Here frames are weighed by
how dark their neighbourhood is. Where they differ only by noise they count alike, and the noise is
averaged away; where one holds more contrast agent, it and its near equals take over.
"""

from collections.abc import Sequence

import numpy as np

from angiometry.composition import poses as rigid
from angiometry.composition.footage import Footage
from angiometry.composition.levelling import FEATHER, Levels
from angiometry.composition.views import enlarged, fading

# A frame's weight falls by e for each step by which it is paler than the darkest. A step is so
# many times the noise, plus a share of the darkest one's lead over the mean.
NOISE_STEP, CONTRAST_STEP = 2.5, 0.08
PALEST = -20

FULLEST, MEAN, EMPTIEST = 1, 0, -1


def blend(
    footage: Footage,
    poses: np.ndarray,
    levels: Levels,
    scene: tuple[int, int],
    frames: Sequence[int],
    favour: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The light of `frames` as float32 (H, W), and where there is any."""
    shape, factor = footage.field.shape, levels.logs.factor
    feather = fading(footage.field, FEATHER * np.sqrt(np.count_nonzero(footage.field)))
    lead = levels.gathered(((i, favour * levels.darkness(i)) for i in frames), np.maximum)
    noise = np.median(levels.noise)
    total, weights = np.zeros(scene, np.float32), np.zeros(scene, np.float32)
    for index in frames:
        best = levels.seen(lead, index)
        step = np.float32(NOISE_STEP * levels.noise[index]) + CONTRAST_STEP * best
        merit = np.exp(np.maximum((favour * levels.darkness(index) - best) / step, PALEST))
        merit *= np.float32((noise / levels.noise[index]) ** 2)
        weight = enlarged(merit, factor, shape) * feather
        light = footage.light(index)
        light *= enlarged(np.exp(-levels.surface(index)), factor, shape)
        light *= weight
        window, pose, size = rigid.footprint(poses[index], shape, scene)
        total[window] += rigid.into_scene(light, pose, size)
        weights[window] += rigid.into_scene(weight, pose, size)
    valid = weights > 0
    return np.divide(total, weights, out=total, where=valid), valid
