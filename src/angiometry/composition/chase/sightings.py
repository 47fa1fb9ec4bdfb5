"""Measures how far each frame shows each patch of the scene from where the others show it.

The scene is cut into square patches. A patch's template is the mean of all the frames that see it,
so one comparison with it stands for a comparison with each of them. Every patch is measured along
its own two principal directions, and a straight edge is not believed about travel along itself.
"""

from dataclasses import dataclass

import numpy as np

from angiometry.composition.chase import poses as rigid
from angiometry.composition.chase.patches import Patches
from angiometry.composition.chase.views import Views, median

# A direction counts only for the slope that it has beyond this many times that of the noise.
NOISE_MARGIN = 3.0
# Band-passed noise of variance 1 has a squared slope of this size.
NOISE_SLOPE = 0.45
# The factor by which a patch's noise may differ from its frame's.
NOISE_RANGE = 6
LEAST_NOISE = 1e-8
# A misfit beyond the noise is no noise but a bolus passing, and it misleads more than noise does.
MISFIT_PENALTY = 3
# Of the template's contrast. A paler patch lacks the vessel that the template shows.
LEAST_CONTRAST = 0.55
# In pixels: beyond this, a slope says which way to go but not how far.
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


def sight(
    views: Views,
    frames: np.ndarray,
    poses: np.ndarray,
    side: int,
    revisits: bool,
    witnesses: np.ndarray | None = None,
) -> Sightings:
    """Compare some frames at their present poses, given in the views' pixels.

    Args:
        side: the patches' side.
        revisits: whether a place that the table comes back to counts as the same place.
        witnesses: those among the frames that make the templates; by default all.
    """
    grid = Patches(views, frames, poses, side, revisits)
    everyone = range(len(frames))
    cuts = {index: grid.cut(index) for index in (everyone if witnesses is None else witnesses)}
    totals = np.zeros((grid.count, side**2), np.float32)
    for index, pixels in cuts.items():
        totals[grid.numbers[index]] += pixels
    frame, patch = grid.frame, grid.patch
    is_witness = np.isin(frame, list(cuts))
    seen = np.maximum(np.bincount(patch, is_witness), 1)
    basis, directions, slopes, size = _bases(totals / seen[:, None].astype(np.float32), side)

    fits, misfits, noises = [], [], []
    for index, patches in enumerate(grid.numbers):
        pixels = cuts[index] if index in cuts else grid.cut(index)
        fit = (basis[patches] @ pixels[..., None])[..., 0]
        unexplained = np.einsum("ij,ij->i", pixels, pixels) - np.einsum("ij,ij->i", fit, fit)
        # A witness is part of its own template, which hides some of its noise.
        share = (1 if index in cuts else -1) / seen[patches]
        misfit = np.maximum(unexplained, 0) / side**2 / np.maximum(1 - share, 0.5)
        fits.append(fit)
        misfits.append(misfit)
        noises.append(median(misfit[(share < 1) & (misfit > 1e-10)]) or LEAST_NOISE)
    fit, misfit, noise = np.concatenate(fits), np.concatenate(misfits), np.array(noises)[frame]

    local_noise = np.clip(misfit, noise / NOISE_RANGE, NOISE_RANGE * noise)
    template_noise = side**2 * np.bincount(patch, local_noise) / np.bincount(patch) / seen
    # What a witness seems to share with its template only through its own noise.
    echo = template_noise / size
    contrast = (fit[:, 1] - is_witness * echo[patch]) / np.maximum(size - echo, size / 4)[patch]
    true_slopes = np.maximum(slopes - NOISE_SLOPE * template_noise[:, None], 0)
    trust = np.maximum(1 - NOISE_MARGIN * (1 - true_slopes / slopes), 0)
    usable = (contrast > LEAST_CONTRAST) & (np.bincount(patch) > 1)[patch]
    row, which = np.nonzero((trust > 0)[patch] & usable[:, None])
    frame, patch, contrast, misfit, noise = (
        v[row] for v in (frame, patch, contrast, misfit, noise)
    )

    slope, true_slope = slopes[patch, which], true_slopes[patch, which]
    offset = fit[row, 2 + which] * np.sqrt(slope) / (contrast * true_slope)
    variance = np.maximum(misfit, noise / 2) + MISFIT_PENALTY * np.maximum(misfit - 1.3 * noise, 0)
    weight = contrast**2 / variance * true_slope * trust[patch, which]
    along = directions[patch, which]
    arm = grid.centres[patch] - rigid.centres(poses, views.shape)[frame]
    lever = np.column_stack([along, arm[:, 0] * along[:, 1] - arm[:, 1] * along[:, 0]])
    landmark = 2 * patch + which
    landmark = (np.bincount(landmark) > 0).cumsum()[landmark] - 1
    return Sightings(frame, landmark, offset.clip(-REACH, REACH), weight, lever)


def _bases(templates: np.ndarray, side: int) -> tuple[np.ndarray, ...]:
    """For each template: four orthonormal images, two directions, their squared slopes, its norm.

    The images are a constant, the template, and its slope in each direction. Fitting the first two
    makes an offset blind to exposure and to how full a vessel is.
    """
    count = len(templates)
    basis = np.empty((count, 4, side**2), np.float32)
    basis[:, 0] = 1 / side
    flat = templates - templates.mean(axis=1, keepdims=True)
    size = np.sqrt(np.einsum("ij,ij->i", flat, flat)) + 1e-12
    basis[:, 1] = flat / size[:, None]
    slopes = (flat @ _slope_matrix(side)).reshape(count, 2, side**2)
    slopes -= (slopes @ basis[:, 1, :, None]) * basis[:, None, 1]
    strengths, axes = np.linalg.eigh(slopes @ slopes.swapaxes(1, 2))
    strengths, directions = np.maximum(strengths, 1e-12), axes.swapaxes(1, 2)
    basis[:, 2:] = (directions / np.sqrt(strengths)[..., None]) @ slopes
    return basis, directions, strengths, size


def _slope_matrix(side: int) -> np.ndarray:
    """Takes a flattened patch to its slopes across and down, each less its mean."""
    same = np.eye(side, dtype=np.float32)
    derivative = np.gradient(same, axis=0)
    parts = np.kron(same, derivative), np.kron(derivative, same)
    return np.vstack([part - part.mean(axis=0) for part in parts]).T
