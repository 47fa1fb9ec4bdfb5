"""Follows the table from frame to frame, closely enough for the joint adjustment to take over."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from angiometry.composition import poses as rigid
from angiometry.composition.correlation import Correlator, patient_only
from angiometry.composition.views import Views

# The scene remembers about this many frames, so that it keeps up with the bolus.
MEMORY = 2.0
# Standard deviations of agreement that a shift gains by being the expected one.
EXPECTED_BONUS = 2.0
USUAL_TURN = np.radians(0.3)


@dataclass(frozen=True, eq=False)
class Join:
    pose: np.ndarray
    confidence: float
    info: tuple = ()


class Scene:
    """What the frames so far have shown, on a canvas that grows as the table moves."""

    def __init__(self, taper: np.ndarray) -> None:
        self.taper = taper
        self.layers = np.zeros((2, *taper.shape), np.float32)
        self.origin = np.zeros(2)

    def seen_from(self, pose: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The detail that a frame at `pose` should show, and how well each pixel is known."""
        pose = rigid.moved(pose, self.origin)
        detail, weight = (rigid.into_frame(layer, pose, self.taper.shape) for layer in self.layers)
        return detail, np.minimum(weight, 1)

    def add(self, view: np.ndarray, pose: np.ndarray) -> None:
        self._make_room(pose)
        window, pose, shape = rigid.footprint(
            rigid.moved(pose, self.origin), view.shape, self.layers.shape[1:]
        )
        detail, weight = self.layers[:, *window]
        fresh = rigid.into_scene(self.taper, pose, shape)
        weight += fresh
        detail += (rigid.into_scene(view, pose, shape) - detail) * fresh / (weight + 1e-6)
        np.minimum(weight, MEMORY, out=weight)

    def _make_room(self, pose: np.ndarray) -> None:
        points = rigid.corners(pose, self.taper.shape) + self.origin
        size = np.array(self.layers.shape[:0:-1])
        before = np.where(points.min(axis=0) < 0, size, 0)
        after = np.where(points.max(axis=0) > size - 1, size, 0)
        if before.any() or after.any():
            self.layers = np.pad(
                self.layers, [(0, 0), (before[1], after[1]), (before[0], after[0])]
            )
            self.origin += before


def track(views: Views) -> Iterator[Join]:
    """The join of each frame after the first, which lies upright at the origin."""
    details = patient_only(views)
    correlator = Correlator(views.field)
    scene = Scene(correlator.taper)
    pose, expected = np.eye(2, 3), np.zeros(2)
    scene.add(details[0], pose)
    for view in details[1:]:
        known, _ = scene.seen_from(pose)
        scores = correlator.scores(correlator.whitened(known), correlator.whitened(view))
        shift, score, rival = _best_shift(scores, correlator, expected)
        pose = rigid.moved(pose, pose[:, :2] @ shift)
        known, weight = scene.seen_from(pose)
        step, rho = _correction(known, view, weight * correlator.taper)
        step[:2] = pose[:, :2] @ step[:2]
        pose = rigid.nudged(pose, step, views.shape)
        scene.add(view, pose)
        expected = shift
        yield Join(
            rigid.rescaled(pose, views.factor), min(1, (score - 8) / 16), (score, rival, rho)
        )


def _best_shift(scores, correlator, expected):
    reach = 2 + 0.25 * np.hypot(*expected)
    across, down = correlator.shifts[0, :, 0], correlator.shifts[:, 0, 1]
    near = [
        np.exp(-0.5 * ((axis - at) / reach) ** 2)
        for axis, at in zip((down, across), expected[::-1])
    ]
    total = scores + EXPECTED_BONUS * np.outer(*near).astype(np.float32)
    _, best, _, (column, row) = cv2.minMaxLoc(total)
    around = np.ix_((row + np.arange(-3, 4)) % len(down), (column + np.arange(-3, 4)) % len(across))
    peak = scores[around]
    offset = [_vertex(*peak[3, 2:5]), _vertex(*peak[2:5, 3])]
    total[around] = 0
    return correlator.shifts[row, column] + np.array(offset), best, float(total.max())


def _vertex(before: float, peak: float, after: float) -> float:
    """Where a parabola through three neighbours is highest."""
    bend = 2 * peak - before - after
    return min(max((after - before) / (2 * bend), -0.5), 0.5) if bend > 0 else 0.0


def _correction(known, view, weight):
    """The small (x, y, angle) that brings a view on to what is known, in the frame's axes."""
    height, width = view.shape
    x = np.arange(width, dtype=np.float32) - (width - 1) / 2
    y = np.arange(height, dtype=np.float32)[:, None] - (height - 1) / 2
    slopes = []
    for image in (known, view):
        across, down = (cv2.Sobel(image, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (1, 0))
        slopes.append(np.stack([across, down, x * down - y * across]).reshape(3, -1))
    weighted = slopes[0] * weight.ravel()
    shared = (weighted @ slopes[1].T).astype(float)
    own = (weighted @ slopes[0].T).astype(float), ((slopes[1] * weight.ravel()) @ slopes[1].T)
    shared = (shared + shared.T) / 2
    pull = weighted @ (view - known).ravel()
    damping = 0.1 * np.diag(np.diag(own[0])) + 1e-9 * np.eye(3)
    step = np.linalg.solve(shared + damping, pull)
    limit = np.array([1, 1, 0.02])
    rho = np.linalg.eigvalsh(
        shared[:2, :2] / np.sqrt(np.trace(own[0][:2, :2]) * np.trace(own[1][:2, :2])) * 2
    )
    return np.clip(step, -limit, limit), rho
