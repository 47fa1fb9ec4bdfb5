"""How the table moves during a bolus chase, and how the bolus moves with it."""

from typing import Literal

import cv2
import numpy as np

from angiometry.errors import InputError
from angiometry.simulation.vessels import wave

Course = Literal["steady", "pauses", "return", "mask-first"]

# Each course as (share of the run's time, share of the way down the leg).
COURSES: dict[str, list[tuple[float, float]]] = {
    "steady": [(0, 0), (0.1, 0), (0.97, 1), (1, 1)],
    "pauses": [(0, 0), (0.2, 0), (0.4, 0.35), (0.52, 0.35), (0.7, 0.7), (0.8, 0.7), (1, 1)],
    "return": [(0, 0), (0.08, 0), (0.45, 0.7), (0.62, 0.4), (1, 1)],
    # Up the leg without contrast agent, then down with it.
    "mask-first": [(0, 1), (0.42, 0), (0.52, 0), (1, 1)],
}
INJECTION = {"mask-first": 0.44}
"""The share of the run's time before the injection, where it is not `EARLY_INJECTION`."""
EARLY_INJECTION = 0.02
SWAY = 0.03
"""Sideways travel, as a share of the frame's width."""


def progress(rng: np.random.Generator, course: Course, count: int) -> np.ndarray:
    """Each frame's share of the way down the leg, at the uneven pace of a table moved by hand."""
    if course not in COURSES:
        raise InputError(f"The course is one of {', '.join(COURSES)}, not {course!r}.")
    time = np.append(0, np.exp(0.15 * wave(rng, count, 6))[1:].cumsum())
    return np.interp(time / max(time[-1], 1), *np.transpose(COURSES[course]))


def poses_along(
    rng: np.random.Generator,
    way: np.ndarray,
    shape: tuple[int, int],
    scene: tuple[int, int],
    rotation_deg: float,
) -> np.ndarray:
    """(n, 2, 3), from a frame to the scene. The first frame is upright."""
    height, width = shape
    margin = (scene[1] - width) / 2
    travelled = np.append(0, np.abs(np.diff(way)).cumsum())
    phase = rng.uniform(0, 2 * np.pi)
    left = margin + SWAY * width * np.sin(phase + rng.uniform(4, 8) * travelled)
    top = margin + way * (scene[0] - height - 2 * margin)
    angles = rotation_deg * np.sin(rng.choice([-1, 1]) * rng.uniform(2, 5) * travelled)
    centre = ((width - 1) / 2, (height - 1) / 2)
    poses = np.stack([cv2.getRotationMatrix2D(centre, angle, 1) for angle in angles])
    poses[:, :, 2] += np.column_stack([left, top])
    return poses


def bolus_front(course: Course, chased: np.ndarray, pace: float) -> np.ndarray:
    """How far the bolus has come in each frame.

    It runs at `pace` a frame until it reaches `chased`, the place where the operator keeps it, and
    it never flows back.
    """
    front = np.full(len(chased), -np.inf)
    injection = int(INJECTION.get(course, EARLY_INJECTION) * len(chased))
    reached = 0.0
    for index in range(injection + 1, len(chased)):
        reached += np.clip(chased[index] - reached, 0.05 * pace, pace)
        front[index] = reached
    return front
