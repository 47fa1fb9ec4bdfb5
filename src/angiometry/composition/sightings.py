"""Measures how far each frame shows each patch of the scene from where the others show it.

The scene is cut into square patches. A patch's template is the mean of all the frames that see it,
so one comparison with it stands for a comparison with each of them. Every patch is measured along
its own two principal directions, and a straight edge is not believed about travel along itself.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from angiometry.composition import poses as rigid
from angiometry.composition.views import Views, from_rim

PATCH = 12
# The band-pass sees only one side of the patient this close to the field's rim.
RIM = 2
# A direction counts only for the slope that it has beyond this many times that of the noise.
NOISE_MARGIN = 1.5
# Smoothed noise of variance 1 has a squared slope of this size.
NOISE_SLOPE = 0.42
# A misfit beyond the noise is no noise but a bolus passing, and it misleads more than noise does.
MISFIT_PENALTY = 6
REACH = 2.5


@dataclass(frozen=True, eq=False)
class Sightings:
    """One row for each frame, patch and direction. Lengths are in the views' pixels."""

    frame: np.ndarray
    landmark: np.ndarray
    """Numbers a patch and direction. Neighbours along the leg have close numbers."""
    offset: np.ndarray
    """How far the frame should move in that direction to agree with the template."""
    weight: np.ndarray
    """One over the offset's variance."""
    lever: np.ndarray
    """(k, 3): how far a step of the frame in (x, y, angle) moves it in that direction."""


def sight(views: Views, poses: np.ndarray) -> Sightings:
    """Compare all frames at their present poses, given in the views' pixels."""
    grid = _Patches(views, poses)
    totals = np.zeros((grid.count, PATCH, PATCH), np.float32)
    seen = np.zeros(grid.count)
    for index, patches in enumerate(grid.numbers):
        totals[patches] += grid.cut(index)
        seen[patches] += 1
    basis, directions, slopes = _bases(totals / np.maximum(seen, 1)[:, None, None].astype("f4"))

    fits, misfits, noises = [], [], []
    for index, patches in enumerate(grid.numbers):
        pixels = grid.cut(index).reshape(len(patches), PATCH**2)
        fit = (basis[patches] @ pixels[..., None])[..., 0]
        unexplained = np.einsum("ij,ij->i", pixels, pixels) - np.einsum("ij,ij->i", fit, fit)
        # A frame is part of its own template, which hides some of its noise.
        misfit = np.maximum(unexplained, 0) / PATCH**2 / np.maximum(1 - 1 / seen[patches], 0.5)
        shared = misfit[(seen[patches] > 1) & (misfit > 1e-10)]
        fits.append(fit)
        misfits.append(misfit)
        noises.append(np.median(shared) if shared.size else 1.0)

    patch = np.concatenate(grid.numbers)
    frame = np.repeat(np.arange(len(poses)), [len(patches) for patches in grid.numbers])
    fit, misfit, noise = np.concatenate(fits), np.concatenate(misfits), np.array(noises)[frame]
    contrast = fit[:, 1] / np.maximum(np.bincount(patch, fit[:, 1])[patch] / seen[patch], 1e-9)
    own_noise = np.bincount(patch, np.clip(misfit, noise / 2, 2 * noise))[patch] / seen[patch] ** 2
    slope = slopes[patch]
    true_slope = slope - (NOISE_SLOPE * PATCH**2 * own_noise)[:, None]
    trust = np.maximum(1 - NOISE_MARGIN * (1 - true_slope / slope), 0)
    variance = np.maximum(misfit, noise / 2) + MISFIT_PENALTY * np.maximum(misfit - 1.3 * noise, 0)
    weight = (contrast**2 / variance)[:, None] * true_slope * trust
    with np.errstate(divide="ignore", invalid="ignore"):
        offset = fit[:, 2:] * np.sqrt(slope) / (contrast[:, None] * true_slope)
    usable = (
        (trust > 0) & (np.abs(offset) < REACH) & ((contrast > 0.3) & (seen[patch] > 1))[:, None]
    )

    row, which = np.nonzero(usable)
    along = directions[patch[row], which]
    arm = grid.centres(patch[row]) - rigid.centres(poses, views.shape)[frame[row]]
    lever = np.column_stack([along, arm[:, 0] * along[:, 1] - arm[:, 1] * along[:, 0]])
    _, landmark = np.unique(2 * patch[row] + which, return_inverse=True)
    return Sightings(frame[row], landmark, offset[usable], weight[usable], lever)


def _bases(templates: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each template: four orthonormal images, two directions, and the squared slope in each.

    The images are a constant, the template, and its slope in each direction. Fitting the first two
    makes an offset blind to exposure and to how full a vessel is.
    """
    count = len(templates)
    basis = np.empty((count, 4, PATCH**2), np.float32)
    basis[:, 0] = 1 / PATCH
    flat = templates.reshape(count, -1)
    flat = flat - flat.mean(axis=1, keepdims=True)
    basis[:, 1] = flat / (np.linalg.norm(flat, axis=1, keepdims=True) + 1e-12)
    derivative = np.gradient(np.eye(PATCH, dtype=np.float32), axis=0)
    slopes = np.stack([templates @ derivative.T, derivative @ templates], 1).reshape(count, 2, -1)
    slopes -= slopes @ basis[:, :2].swapaxes(1, 2) @ basis[:, :2]
    strengths, axes = np.linalg.eigh(slopes @ slopes.swapaxes(1, 2))
    strengths, directions = np.maximum(strengths, 1e-12), axes.swapaxes(1, 2)
    basis[:, 2:] = (directions / np.sqrt(strengths)[..., None]) @ slopes
    return basis, directions, strengths


class _Patches:
    """The scene's patches, and those that lie wholly in each frame's field."""

    def __init__(self, views: Views, poses: np.ndarray) -> None:
        self.details = views.images
        points = rigid.corners(poses, views.shape) / PATCH
        first = np.floor(points.min(axis=1)).astype(int)
        self.columns, self.rows = np.ceil(points.max(axis=1) - first).astype(int).max(axis=0)
        self.poses = rigid.moved(poses, -PATCH * first)
        square = np.ones((PATCH + 1, PATCH + 1), np.uint8)
        room = cv2.erode((from_rim(views.field) > RIM).view(np.uint8), square, borderValue=0)
        to_patches = (self.poses - [0, 0, (PATCH - 1) / 2]) / PATCH
        self.inside = [
            np.nonzero(
                cv2.warpAffine(room, pose, (self.columns, self.rows), flags=cv2.INTER_NEAREST)
            )
            for pose in to_patches
        ]
        cells = np.concatenate(
            [
                np.column_stack(inside[::-1]) + start
                for inside, start in zip(self.inside, first, strict=True)
            ]
        )
        # Numbered along the leg, whichever way it lies.
        extent = np.ptp(first, axis=0) + max(self.rows, self.columns)
        order = [1, extent[0]] if extent[1] >= extent[0] else [extent[1], 1]
        _, where, numbers = np.unique(cells @ order, return_index=True, return_inverse=True)
        self.cells, self.count = cells[where], len(where)
        self.numbers = np.split(numbers, np.cumsum([len(rows) for rows, _ in self.inside])[:-1])

    def cut(self, index: int) -> np.ndarray:
        """(k, PATCH, PATCH): a frame's view of its patches."""
        shape = (self.rows * PATCH, self.columns * PATCH)
        placed = rigid.into_scene(self.details[index], self.poses[index], shape)
        rows, columns = self.inside[index]
        return placed.reshape(self.rows, PATCH, self.columns, PATCH)[rows, :, columns]

    def centres(self, numbers: np.ndarray) -> np.ndarray:
        return self.cells[numbers] * PATCH + (PATCH - 1) / 2
