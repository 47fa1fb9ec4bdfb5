"""Solves for all frames' poses together, from everything that any two of them both see."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from angiometry.composition import poses as rigid
from angiometry.composition.sightings import Sightings, sight
from angiometry.composition.views import Views

# Radians by which a leg may turn from frame to frame. The first is a leg that keeps still.
TURNS = (1e-7, 2e-4, 2e-3)
# A freer model must be this much likelier, as a logarithm for each frame, to be believed.
OUTLIER = 3.0
# In pixels: how far a join is expected to be from where it was. It holds what nothing else does.
SLACK = 2.0
LANDMARKS_AT_ONCE = 512
LOG = []


def adjust(levels: list[Views], poses: np.ndarray) -> np.ndarray:
    """Refine poses, given in the frames' own pixels, with one round for each of `levels`."""
    for number, views in enumerate(levels):
        poses = rigid.rescaled(poses, 1 / views.factor)
        found = sight(views, poses)
        normal, pull = _normal_equations(found, _robust_weights(found, len(poses)), len(poses))
        turns = TURNS if number else TURNS[-1:]
        fits = [_solve(normal, pull, rigid.angles(poses), turn) for turn in turns]
        steps, _ = max(fits, key=lambda fit: fit[1])
        LOG.append(
            ([round(f[1] - fits[0][1]) for f in fits], np.abs(steps[:, :2]).max() * views.factor)
        )
        poses = rigid.rescaled(rigid.nudged(poses, steps, views.shape), views.factor)
    return poses


def _robust_weights(found: Sightings, count: int) -> np.ndarray:
    """Weights that match the real scatter, and are low for sightings far from the rest."""
    weight = found.weight
    if not weight.size:
        return weight
    for _ in range(2):
        error = _from_landmarks(found, found.offset, weight)
        # What a move of its whole frame would mend is no fault of a sighting.
        scaled = found.lever * weight[:, None]
        own = _per_frame(found.frame, scaled[:, :, None] * found.lever[:, None], count)
        pull = _per_frame(found.frame, scaled * error[:, None], count)
        steps = np.linalg.solve(own + np.diag([1, 1, 1e4]), pull[..., None])[..., 0]
        squared = found.weight * (error - (found.lever * steps[found.frame]).sum(axis=1)) ** 2
        scatter = max(np.median(squared) / 0.455, 1e-3)
        weight = found.weight / (scatter + squared / OUTLIER**2)
    return weight


def _from_landmarks(found: Sightings, values: np.ndarray, weight: np.ndarray) -> np.ndarray:
    means = np.bincount(found.landmark, weight * values) / np.bincount(found.landmark, weight)
    return values - means[found.landmark]


def _per_frame(frame: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    columns = values.reshape(len(values), np.prod(values.shape[1:])).T
    sums = np.column_stack([np.bincount(frame, column, count) for column in columns])
    return sums.reshape(count, *values.shape[1:]).astype(float)


def _normal_equations(
    found: Sightings, weight: np.ndarray, count: int
) -> tuple[sparse.sparray, np.ndarray]:
    """Least squares for the frames' steps, with the landmarks' unknown places eliminated."""
    scaled = found.lever * weight[:, None]
    pull = _per_frame(
        found.frame, scaled * _from_landmarks(found, found.offset, weight)[:, None], count
    )
    own = _per_frame(found.frame, scaled[:, :, None] * found.lever[:, None], count)
    unknowns = np.arange(3 * count).reshape(count, 3)
    values, rows, columns = [own.ravel()], [unknowns.repeat(3)], [np.tile(unknowns, 3).ravel()]
    scaled /= np.sqrt(np.bincount(found.landmark, weight))[found.landmark, None]
    group = found.landmark // LANDMARKS_AT_ONCE
    for members in np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1]):
        frames, place = np.unique(found.frame[members], return_inverse=True)
        shares = np.zeros((LANDMARKS_AT_ONCE, len(frames), 3))
        shares[found.landmark[members] % LANDMARKS_AT_ONCE, place] = scaled[members]
        shares = shares.reshape(LANDMARKS_AT_ONCE, -1)
        touched = unknowns[frames].ravel()
        values.append(-(shares.T @ shares).ravel())
        rows.append(touched.repeat(len(touched)))
        columns.append(np.tile(touched, len(touched)))
    places = np.concatenate(rows), np.concatenate(columns)
    return sparse.csc_array((np.concatenate(values), places), (3 * count,) * 2), pull.ravel()


def _solve(normal, pull, angles, turn):
    """The steps (n, 3), and how well a leg that turns by `turn` explains the sightings."""
    count = len(angles)
    joins = sparse.eye_array(3 * count) - sparse.eye_array(3 * count, k=-3)
    stiffness = np.tile([SLACK**-2, SLACK**-2, turn**-2], count)
    stiffness[:3] = 1e6, 1e6, 1e14
    present = np.zeros(3 * count)
    present[2::3] = angles
    prior = joins.T @ sparse.diags_array(stiffness) @ joins
    # Solved for the angles themselves, so that the models differ only in their prior.
    target = pull + normal @ present
    factors = splu(
        sparse.csc_array(normal + prior), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0
    )
    solution = factors.solve(target)
    evidence = (
        target @ solution + np.log(stiffness).sum() - np.log(np.abs(factors.U.diagonal())).sum()
    ) / 2
    return (solution - present).reshape(count, 3), evidence
