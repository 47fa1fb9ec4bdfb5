"""Evens out exposure and shading between frames, and finds how full each one is at each place."""

from collections.abc import Iterable

import cv2
import numpy as np

from angiometry.composition.chase import poses as rigid
from angiometry.composition.chase.views import Views, fading, spread

FEATHER = 0.1
"""The share of the field's side over which a frame fades in."""
ROUNDS = 2
SAMPLED = np.s_[..., ::4, ::4]
# In the views' pixels. Frames are compared after this blur, so that none is chosen for its noise.
SMOOTHING = 1.0
LEAST_NOISE = 1e-3


class Levels:
    """The frames of a run against their own mean, at a reduced size.

    Each frame is held as a tile: an upright piece of the scene, of one shape for all, which
    `windows` locates. Exposure control, vignetting and scatter are all smooth across a frame. So
    each is given the quadratic surface that brings its logarithm closest to the mean of the frames.
    """

    def __init__(self, logs: Views, poses: np.ndarray, frame_shape: tuple[int, ...]) -> None:
        self.factor, self.all = logs.factor, range(len(poses))
        self.side = float(np.sqrt(logs.field.sum()))
        points = rigid.corners(poses, frame_shape).clip(0) // self.factor
        self.origins = points.min(axis=1).astype(int)
        """(n, 2): each tile's first (x, y)."""
        width, height = (points.max(axis=1) - self.origins).max(axis=0).astype(int) + 1
        self.tile = height, width
        self.scene = tuple(self.origins.max(axis=0)[::-1] + self.tile)
        self.windows = [np.s_[y : y + height, x : x + width] for x, y in self.origins]
        local = rigid.moved(rigid.rescaled(poses, 1 / self.factor), -self.origins)
        feather = fading(logs.field, FEATHER * self.side, margin=1)
        self.feathers = np.array([rigid.into_scene(feather, pose, self.tile) for pose in local])
        tiles = np.array(
            [rigid.into_scene(*one, self.tile) for one in zip(logs.images, local, strict=True)]
        )

        y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in self.tile), indexing="ij")
        self._terms = np.array([np.ones_like(x), x, y, x * x, x * y, y * y], np.float32)
        self._surfaces = np.zeros((len(poses), len(self._terms)), np.float32)
        self.cover = self.gathered(enumerate(self.feathers))
        for _ in range(ROUNDS):
            mean = self._mean(tiles)
            means = np.array([mean[window][SAMPLED] for window in self.windows])
            self._fit_surfaces(tiles[SAMPLED] - means)
        mean = self._mean(tiles)
        for index, tile in enumerate(tiles):
            excess = (mean[self.windows[index]] - tile + self.surface(index)) * self.feathers[index]
            cv2.GaussianBlur(excess, (5, 5), SMOOTHING, tile)
        self.darkness = tiles
        """How much darker than the mean a frame is. It fades to 0 at the rim, to leave no seam."""
        inner = self.feathers[SAMPLED] > 0.5
        noise = [spread(tile[inside]) for tile, inside in zip(tiles[SAMPLED], inner, strict=True)]
        # A frame that is alone in its place equals the mean, and seems to have no noise.
        self.noise = np.maximum(noise, max(np.median(noise), LEAST_NOISE), dtype=np.float32)
        """Each frame's standard deviation in `darkness`."""

    def surface(self, index: int) -> np.ndarray:
        """What must be taken from a tile's logarithm to level it."""
        terms = self._terms.reshape(len(self._terms), -1)
        return (self._surfaces[index] @ terms).reshape(self.tile)

    def gathered(
        self, tiles: Iterable[tuple[int, np.ndarray]], how: np.ufunc = np.add
    ) -> np.ndarray:
        """The sum, or the maximum, in the scene of one tile for each of some frames."""
        total = np.zeros(self.scene, np.float32)
        for index, tile in tiles:
            part = total[self.windows[index]]
            how(part, tile, out=part)
        return total

    def _mean(self, tiles: np.ndarray) -> np.ndarray:
        levelled = ((i, (tiles[i] - self.surface(i)) * self.feathers[i]) for i in self.all)
        return self.gathered(levelled) / np.maximum(self.cover, 1e-12)

    def _fit_surfaces(self, excess: np.ndarray) -> None:
        size = len(self._terms)
        terms = self._terms[SAMPLED].reshape(size, -1)
        products = (terms[:, None] * terms).reshape(size**2, -1)
        excess = excess.reshape(len(excess), -1)
        weight = inside = (self.feathers[SAMPLED] > 0).reshape(excess.shape).astype(np.float32)
        for _ in range(3):  # Vessels are outliers, and get ever less weight.
            normal = (weight @ products.T).reshape(-1, size, size) + 1e-3 * np.eye(size)
            pull = (weight * excess) @ terms.T
            self._surfaces[:] = np.linalg.solve(normal, pull[..., None])[..., 0]
            misfit = np.abs(excess - self._surfaces @ terms)
            usual = np.average(misfit, axis=1, weights=weight + 1e-9, keepdims=True)
            weight = inside / (1 + (misfit / (2 * usual + LEAST_NOISE)) ** 2)
