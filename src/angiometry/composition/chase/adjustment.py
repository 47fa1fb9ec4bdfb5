"""Solves for all frames' poses together, from everything that any two of them both see."""

from dataclasses import dataclass

import numpy as np

from angiometry.composition.chase import poses as rigid
from angiometry.composition.chase.equations import Equations
from angiometry.composition.chase.sightings import sight
from angiometry.composition.chase.views import Views

# Radians by which a leg may turn from frame to frame. The first is a leg that keeps still.
TURNS = (1e-6, 5e-4, 4e-3)
# Each freer model must be this much likelier, as a logarithm, to be believed.
FREEDOM = 12
# A longer run is solved jointly for only about this many frames, and for one in every such share
# of the field's side. That keeps the work linear in the number of frames.
CROWD, KEY_SPACING = 120, 0.04
# In the views' pixels: the change in a join below which another round is not worth its time.
SETTLED = 0.25
MOST_ROUNDS = 6
# In standard errors: a smaller move is taken for a table at rest.
STILL = 5.0
# In the views' pixels: a join with a greater standard error may be misled.
VAGUE = 0.1
COARSE_PATCH, FINE_PATCH = 8, 12


@dataclass(frozen=True, eq=False)
class _Stage:
    """Some frames, at one size."""

    views: Views
    patch: int
    frames: np.ndarray
    revisits: bool = True
    witnesses: np.ndarray | None = None
    """If given, only these make the scene, and the frames are placed on it one by one."""


def adjust(coarse: Views, fine: Views, tracked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Refined poses, and the standard error of each join, both in the frames' own pixels."""
    side = fine.factor * np.sqrt(fine.field.sum())
    keys = _key_frames(tracked[:, :, 2], KEY_SPACING * side)
    poses = tracked[keys]
    if rigid.goes_back(poses, side / 4):
        # The way out and the way back have drifted apart, so each is first put in order alone.
        poses, _ = _settle(_Stage(coarse, COARSE_PATCH, keys, revisits=False), poses, tracked)
    poses, _ = _settle(_Stage(coarse, COARSE_PATCH, keys), poses, tracked)
    poses, errors = _settle(_Stage(fine, FINE_PATCH, keys), poses, tracked, holds_pauses=True)
    if len(keys) == len(tracked):
        return poses, errors

    everyone = np.arange(len(tracked))
    shape = tuple(fine.factor * length for length in fine.shape)
    mended = rigid.coordinates(poses, shape) - rigid.coordinates(tracked[keys], shape)
    steps = np.column_stack([np.interp(everyone, keys, column) for column in mended.T])
    stage = _Stage(fine, FINE_PATCH, everyone, witnesses=keys)
    poses, alone = _settle(stage, rigid.nudged(tracked, steps, shape), tracked, holds_pauses=True)
    return poses, np.maximum(alone, errors.repeat(np.diff(keys)))


def _key_frames(places: np.ndarray, spacing: float) -> np.ndarray:
    stride, keys = -(-len(places) // CROWD), [0]
    for index, place in enumerate(places[:-1]):
        if index - keys[-1] >= stride or np.hypot(*(place - places[keys[-1]])) > spacing:
            keys.append(index)
    return np.array([*keys, len(places) - 1])


def _settle(
    stage: _Stage, poses: np.ndarray, tracked: np.ndarray, holds_pauses: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    views, frames = stage.views, stage.frames
    poses = rigid.rescaled(poses, 1 / views.factor)
    expected = np.diff(tracked[frames, :, 2], axis=0) / views.factor
    steps = np.zeros((len(frames), 3))
    for _ in range(MOST_ROUNDS):
        poses = rigid.nudged(poses, steps, views.shape)
        present = rigid.coordinates(poses, views.shape)
        found = sight(views, frames, poses, stage.patch, stage.revisits, stage.witnesses)
        equations = Equations(found, present, frames, expected, jointly=stage.witnesses is None)
        solutions = [equations.solve(turn) for turn in TURNS]
        model = np.argmax([one.evidence - FREEDOM * rank for rank, one in enumerate(solutions)])
        steps = solutions[model].steps
        if np.abs(np.diff(steps[:, :2], axis=0)).max() < SETTLED:
            break
    errors = equations.join_errors(solutions[model])
    if holds_pauses:
        still = _pauses((present + steps)[:, :2], errors)
        # A bare thigh fixes little, and vessels in the later frames draw it along.
        still |= _pauses(tracked[frames, :, 2] / views.factor, errors) & (errors > VAGUE)
        if still.any():
            steps = equations.solve(TURNS[model], still).steps
    poses = rigid.nudged(poses, steps, views.shape)
    return rigid.rescaled(poses, views.factor), errors * views.factor


def _pauses(places: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The joins over which the table rests. They tie bare frames to those that show vessels."""
    still = np.hypot(*np.diff(places, axis=0).T) < STILL * errors
    for start, stop in np.flatnonzero(np.diff(still, prepend=False, append=False)).reshape(-1, 2):
        # A creeping table's steps are each too small to tell, but they add up.
        travel = np.hypot(*np.ptp(places[start : stop + 1], axis=0))
        still[start:stop] = travel < 2 * STILL * errors[start:stop].max()
    return still
