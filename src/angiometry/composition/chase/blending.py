"""Blends placed frames into one image, in which each vessel is at its fullest.

The darkest value of each pixel would collect the darkest noise as well. Here frames are weighed by
how dark their neighbourhood is. Where they differ only by noise they count alike, and the noise is
averaged away; where one holds more contrast agent, it and its near equals take over.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from angiometry.composition.chase import poses as rigid
from angiometry.composition.chase.footage import Footage
from angiometry.composition.chase.levelling import Levels
from angiometry.composition.chase.views import enlarged
from angiometry.threads import on_all_cores

# A frame's weight falls by e for each step by which it is paler than the darkest. A step is so
# many times the noise, plus a share of the darkest one's lead over the mean.
NOISE_STEP, CONTRAST_STEP = 2.5, 0.08
# These keep a weight above zero, for places that only one frame's rim shows.
PALEST, AT_RIM = -20, 1e-3

FULLEST, MEAN, EMPTIEST = 1, 0, -1


def blend(
    footage: Footage, poses: np.ndarray, levels: Levels, frames: Sequence[int], favour: int
) -> tuple[np.ndarray, np.ndarray]:
    """The light of `frames` as float32 over the levels' whole scene, and where there is any."""
    factor, usual_noise = levels.factor, np.median(levels.noise)
    height, width = tile = tuple(factor * side for side in levels.tile)
    lead = levels.gathered(((i, favour * levels.darkness[i]) for i in frames), np.maximum)
    scene = [factor * side for side in levels.scene]
    total, weights = np.zeros(scene, np.float32), np.zeros(scene, np.float32)
    # One pixel in, since interpolation reaches that far.
    field = cv2.erode(footage.field.view(np.uint8), np.ones((3, 3), np.uint8))

    def placed(index: int) -> tuple[np.ndarray, ...]:
        best, noise = lead[levels.windows[index]], levels.noise[index]
        step = NOISE_STEP * noise + CONTRAST_STEP * best
        merit = np.exp(np.maximum((favour * levels.darkness[index] - best) / step, PALEST))
        merit *= (levels.feathers[index] + AT_RIM) * (usual_noise / noise) ** 2
        gain = np.exp(-levels.surface(index))

        left, top = factor * levels.origins[index]
        pose = rigid.moved(poses[index], (-left, -top))
        light = rigid.into_scene(footage.light(index), pose, tile, cv2.BORDER_REPLICATE)
        shown = cv2.warpAffine(field, pose, (width, height), flags=cv2.INTER_NEAREST)
        return light, enlarged(merit * gain, factor), enlarged(merit, factor), shown

    for index, layers in zip(frames, on_all_cores(placed, frames), strict=True):
        light, levelled_weight, weight, shown = layers
        left, top = factor * levels.origins[index]
        window = np.s_[top : top + height, left : left + width]
        cv2.accumulateProduct(light, levelled_weight, total[window], shown)
        cv2.accumulate(weight, weights[window], shown)
    valid = weights > 0
    return np.divide(total, weights, out=total, where=valid), valid
