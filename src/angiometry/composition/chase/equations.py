"""Turns sightings, and what is known of how tables move, into a step for every frame."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from angiometry.composition.chase.banded import Blocks, Factored, band_of
from angiometry.composition.chase.sightings import Sightings

# In standard deviations: a sighting this far from the rest has half its weight.
OUTLIER = 3.0
LANDMARKS_AT_ONCE = 512
# In the views' pixels: how far a join may stray from where it was tracked, if nothing else holds it
SLACK = 1.0
# A change of speed is expected to be this share of what it now seems, or of the run's usual one,
# or so many pixels a frame. Small ones are thus smoothed away, and large ones are left alone.
JOLT_SHARE, LEAST_JOLT = 0.6, 0.1
PROBES = 8
JOIN = np.array([-1, 1])
# Weights on (x, y, angle): those that forbid a move, and those that only keep it finite.
RIGID, LOOSE = (1e4, 1e4, 1e12), (1e-6, 1e-6, 1e-2)


@dataclass(frozen=True, eq=False)
class Solution:
    steps: np.ndarray
    """(n, 3): each frame's move in (x, y, angle)."""
    evidence: float
    """The logarithm of how likely the sightings are, less a constant."""
    factored: Factored


class Equations:
    """The least squares of one round."""

    def __init__(
        self,
        found: Sightings,
        present: np.ndarray,
        times: np.ndarray,
        tracked: np.ndarray,
        jointly: bool,
    ) -> None:
        """Args:
        present: (n, 3), each frame's (x, y, angle).
        tracked: (n - 1, 2), each join's move as it was first found.
        jointly: whether the landmarks move with the frames, or stay put.
        """
        self.present, self.gaps = present, np.diff(times)
        count = len(present)
        # Numbered along the leg, so that frames that overlap stay near the diagonal.
        along = present[:, np.ptp(present[:, :2], axis=0).argmax()] if jointly else times
        self.unknowns = 3 * along.argsort().argsort()[:, None] + np.arange(3)
        self.pairs = np.stack([self.unknowns[:-1], self.unknowns[1:]], axis=-1)

        weight = _robust_weights(found, count)
        own, pull = _per_frame(found, weight, _from_landmarks(found, weight), count)
        self.pull = np.empty(3 * count)
        self.pull[self.unknowns] = pull
        pieces = [(self.unknowns, own + np.diag(LOOSE))]
        if jointly:
            anchor = self.unknowns[:1], np.diag(RIGID)[None]
            pieces += [anchor, *self._eliminated_landmarks(found, weight)]
        strayed = np.diff(present[:, :2], axis=0) - tracked
        for axis in (0, 1):
            slack = SLACK**-2 / self.gaps
            pieces.append(_wish(self.pull, self.pairs[:, axis], JOIN, strayed[:, axis], slack))
        if count > 2:
            pieces += self._inertia()
        self.band = band_of(pieces, 3 * count)

    def solve(self, turn: float, still: np.ndarray | None = None) -> Solution:
        """The best steps for a leg that turns by about `turn` radians from frame to frame.

        `still` marks the joins over which nothing moves at all.
        """
        stiffness = np.zeros((len(self.gaps), 3))
        stiffness[:, 2] = turn**-2
        if still is not None:
            stiffness[still] = RIGID
        moves = np.diff(self.present, axis=0).ravel()
        pull = self.pull.copy()
        prior = _wish(pull, self.pairs.reshape(-1, 2), JOIN, moves, stiffness.ravel())
        factored = Factored(band_of([prior], len(pull), onto=self.band))
        steps = factored.solve(pull)
        gain = pull @ steps - stiffness.ravel() @ moves**2
        evidence = (gain - factored.log_determinant) / 2 - len(self.gaps) * np.log(turn)
        return Solution(steps[self.unknowns], float(evidence), factored)

    def join_errors(self, solution: Solution) -> np.ndarray:
        """(n - 1,): each join's standard error, in its least certain direction.

        Joins that are far apart barely affect each other, so one solve probes many of them.
        """
        probe = np.arange(len(self.gaps)) % PROBES
        loads = np.zeros((len(self.pull), PROBES, 2))
        for axis in (0, 1):
            np.add.at(loads[..., axis], (self.pairs[:, axis], probe[:, None]), JOIN)
        moves = solution.factored.solve(loads.reshape(len(loads), -1)).reshape(loads.shape)
        ends = moves[self.pairs[:, :2], probe[:, None, None]]
        return np.sqrt(np.abs(np.linalg.eigvalsh(ends[:, :, 1] - ends[:, :, 0])[:, 1]))

    def _eliminated_landmarks(self, found: Sightings, weight: np.ndarray) -> list[Blocks]:
        """What ties frames together once the landmarks' unknown places are solved for."""
        totals = np.bincount(found.landmark, weight)[found.landmark]
        scaled = found.lever * (weight / np.sqrt(totals))[:, None]
        group, place = np.divmod(found.landmark, LANDMARKS_AT_ONCE)
        pieces = []
        for rows in np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum())[:-1]:
            present = np.bincount(found.frame[rows]) > 0
            shares = np.zeros((LANDMARKS_AT_ONCE, present.sum(), 3))
            shares[place[rows], present.cumsum()[found.frame[rows]] - 1] = scaled[rows]
            shares = shares.reshape(LANDMARKS_AT_ONCE, -1)
            touched = self.unknowns[np.flatnonzero(present)]
            pieces.append((touched.reshape(1, -1), -(shares.T @ shares)[None]))
        return pieces

    def _inertia(self) -> list[Blocks]:
        """A table keeps its speed, but for a few jolts."""
        rates = 1 / self.gaps
        factors = np.column_stack([rates[:-1], -rates[:-1] - rates[1:], rates[1:]])
        jolts = np.diff(np.diff(self.present[:, :2], axis=0) * rates[:, None], axis=0)
        sizes = np.hypot(*jolts.T)
        usual = max(JOLT_SHARE * np.median(sizes), LEAST_JOLT)
        weights = 1 / (usual**2 + (JOLT_SHARE * sizes) ** 2)
        triples = np.lib.stride_tricks.sliding_window_view(self.unknowns, 3, axis=0)
        return [_wish(self.pull, triples[:, k], factors, jolts[:, k], weights) for k in (0, 1)]


def _wish(
    pull: np.ndarray,
    unknowns: np.ndarray,
    factors: np.ndarray,
    now: np.ndarray,
    weights: np.ndarray,
) -> Blocks:
    """Ask that some sums of unknowns bring what is `now` to zero. It adds to `pull` in place."""
    np.add.at(pull, unknowns, -(weights * now)[:, None] * factors)
    return unknowns, weights[:, None, None] * factors[..., :, None] * factors[..., None, :]


def _robust_weights(found: Sightings, count: int) -> np.ndarray:
    """Weights that match the real scatter, and are low for sightings far from the rest."""
    weight = found.weight
    for _ in range(2 if weight.size else 0):
        error = _from_landmarks(found, weight)
        # What a move of its whole frame would mend is no fault of a sighting.
        own, pull = _per_frame(found, weight, error, count)
        steps = np.linalg.solve(own + np.diag([1, 1, 1e4]), pull[..., None])[..., 0]
        error -= np.einsum("ij,ij->i", found.lever, steps[found.frame])
        squared = found.weight * error**2
        scatter = max(np.median(squared[::3]) / 0.455, 1e-3)  # The median of a squared normal.
        weight = found.weight / (scatter + squared / OUTLIER**2)
    return weight


def _from_landmarks(found: Sightings, weight: np.ndarray) -> np.ndarray:
    """The offsets less their landmark's mean."""
    means = np.bincount(found.landmark, weight * found.offset) / np.bincount(found.landmark, weight)
    return found.offset - means[found.landmark]


def _per_frame(
    found: Sightings, weight: np.ndarray, error: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's own normal equations: (n, 3, 3) and (n, 3)."""
    scaled = (found.lever * weight[:, None]).T
    columns = np.column_stack([found.lever, error])
    ends = np.searchsorted(found.frame, np.arange(count + 1)).tolist()
    sums = np.array([scaled[:, a:b] @ columns[a:b] for a, b in pairwise(ends)])
    return sums[..., :3], sums[..., 3]
