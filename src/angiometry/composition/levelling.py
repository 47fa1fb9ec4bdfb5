"""Evens out exposure and shading between frames, and finds how full each one is at each place."""

from collections.abc import Iterable

import cv2
import numpy as np

from angiometry.composition import poses as rigid
from angiometry.composition.views import Views, extended, fading, spread

FEATHER = 0.1
"""The share of the field's side over which a frame fades in."""
ROUNDS = 2
SAMPLING = 4
# In the views' pixels. Frames are compared after this blur, so that none is chosen for its noise.
SMOOTHING = 1.0
LEAST_NOISE = 1e-3


class Levels:
    """The frames of a run against their own mean, at a reduced size.

    Exposure control, vignetting and scatter are all smooth across a frame. So each frame is given
    the quadratic surface that brings its logarithm closest to the mean of the frames.
    """

    def __init__(self, logs: Views, poses: np.ndarray, scene: tuple[int, int]) -> None:
        self.logs = logs
        self.poses = rigid.rescaled(poses, 1 / logs.factor)
        self.scene = (scene[0] // logs.factor + 1, scene[1] // logs.factor + 1)
        self.feather = fading(logs.field, FEATHER * np.sqrt(logs.field.sum()))
        y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in logs.shape), indexing="ij")
        self._terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], -1).astype(np.float32)
        self._surfaces = np.zeros((len(poses), self._terms.shape[-1]), np.float32)
        self.noise = np.zeros(len(poses))
        """Each frame's standard deviation in `darkness`."""
        self.all = range(len(poses))
        self._cover = self.gathered((index, self.feather) for index in self.all)
        for _ in range(ROUNDS):
            self._average()
            self._fit_surfaces()
        self._average()
        for index in self.all:
            self.noise[index] = spread(self.darkness(index)[::3, ::3][logs.field[::3, ::3]])
        # A frame that is alone in its place equals the mean, and seems to have no noise.
        self.noise = np.maximum(self.noise, max(np.median(self.noise), LEAST_NOISE))

    def surface(self, index: int) -> np.ndarray:
        """What must be taken from a frame's logarithm to level it."""
        return self._terms @ self._surfaces[index]

    def darkness(self, index: int) -> np.ndarray:
        """How much darker than the mean a frame is. It fades to 0 at the rim, to leave no seam."""
        excess = self.seen(self._mean, index) - self.logs.images[index] + self.surface(index)
        return cv2.GaussianBlur(excess * self.feather, (5, 5), SMOOTHING)

    def seen(self, scene: np.ndarray, index: int) -> np.ndarray:
        return rigid.into_frame(scene, self.poses[index], self.logs.shape)

    def gathered(
        self, images: Iterable[tuple[int, np.ndarray]], how: np.ufunc = np.add
    ) -> np.ndarray:
        """The sum, or the maximum, in the scene of one image for each of some frames."""
        total = np.zeros(self.scene, np.float32)
        for index, image in images:
            window, pose, shape = rigid.footprint(self.poses[index], image.shape, self.scene)
            how(total[window], rigid.into_scene(image, pose, shape), out=total[window])
        return total

    def _average(self) -> None:
        levelled = ((i, (self.logs.images[i] - self.surface(i)) * self.feather) for i in self.all)
        mean = self.gathered(levelled) / np.maximum(self._cover, 1e-12)
        # Extended, so that nothing is interpolated with the emptiness around the leg.
        self._mean = extended(mean, self._cover > 0)

    def _fit_surfaces(self) -> None:
        grid = np.s_[::SAMPLING, ::SAMPLING]
        inside = self.logs.field[grid]
        terms = self._terms[grid][inside]
        ridge = 1e-4 * np.eye(terms.shape[1])
        for index in self.all:
            excess = (self.logs.images[index] - self.seen(self._mean, index))[grid][inside]
            weighted = terms.T
            for _ in range(3):  # Vessels are outliers, and get ever less weight.
                surface = np.linalg.solve(weighted @ terms + ridge, weighted @ excess)
                misfit = excess - terms @ surface
                weighted = terms.T / (1 + (misfit / (2 * spread(misfit) + LEAST_NOISE)) ** 2)
            self._surfaces[index] = surface
