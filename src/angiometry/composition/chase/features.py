"""The leg paper's registration: feature points, matched by RANSAC to the mosaic so far."""

from collections.abc import Iterator

import cv2
import numpy as np

from angiometry.arrays import stretched
from angiometry.composition.chase import poses as rigid
from angiometry.composition.chase.footage import Footage
from angiometry.composition.chase.tracking import Join
from angiometry.composition.chase.views import extended, fading, shrunk_field

# The paper gives no settings, so these are ours. Lengths are pixels at about this side.
WORKING_SIDE = 480
DENOISING = 1.5
ILLUMINATION_WIDTH = 25
CANNY_THRESHOLDS = (20, 50)
# MSER finds no regions among thin lines, so the edges are laid over the image.
EDGE_SHARE = 0.2
POINTS = 600
POINT_SIZE = 12
RATIO = 0.85
TOLERANCE = 2.0
LEAST_MATCHES, SURE_MATCHES = 12, 44
LARGEST_ZOOM = 0.03
# The mosaic so far remembers about this many frames, so that it keeps up with the bolus.
MEMORY = 2.0


class _Scene:
    """What the frames so far have shown, on a canvas that grows as the table moves."""

    def __init__(self, taper: np.ndarray) -> None:
        self.taper = taper
        self.layers = np.zeros((2, *taper.shape), np.float32)
        self.origin = np.zeros(2)

    def seen_from(self, pose: np.ndarray) -> np.ndarray:
        return rigid.into_frame(self.layers[0], rigid.moved(pose, self.origin), self.taper.shape)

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


def track_features(footage: Footage, tracked: np.ndarray) -> Iterator[Join]:
    """The join of each frame after the first, with poses in the frames' own pixels.

    Bare bone has too few points. There the step of the `tracked` poses stands in, as a weak join.
    """
    factor = max(1, round(np.sqrt(np.count_nonzero(footage.field)) / WORKING_SIDE))
    field = shrunk_field(footage.field, factor)
    taper = fading(field, 4)
    allowed = (fading(field, 1, margin=POINT_SIZE) > 0).view(np.uint8)
    scene, pose = _Scene(taper), np.eye(2, 3)
    for index in range(len(footage)):
        light = extended(footage.light(index, factor), field)
        image = prepared(light, field).astype(np.float32)
        if index:
            known = extended(scene.seen_from(pose), taper == 1)
            motion, matches = _match(_features(image, allowed), _features(known, allowed))
            if matches < LEAST_MATCHES:
                step = (tracked[index] - tracked[index - 1])[:, 2] / factor
                motion = rigid.moved(np.eye(2, 3), step)
            pose = pose @ np.vstack([motion, [0, 0, 1]])
            yield Join(rigid.rescaled(pose, factor), max(matches, 1) / SURE_MATCHES)
        scene.add(image, pose)


def prepared(frame: np.ndarray, field: np.ndarray) -> np.ndarray:
    """Negative, adaptive equalisation, removal of uneven illumination, and Canny edges: uint8."""
    frame = cv2.GaussianBlur(frame, (0, 0), DENOISING)
    negative = 255 - (255 * stretched(frame, frame[field].min(), frame[field].max())).astype(
        np.uint8
    )
    equalised = cv2.createCLAHE(clipLimit=3, tileGridSize=(8, 8)).apply(negative)
    illumination = cv2.blur(equalised, (2 * ILLUMINATION_WIDTH + 1,) * 2)
    even = cv2.addWeighted(equalised, 1, illumination, -1, 128)
    edges = cv2.Canny(cv2.GaussianBlur(even, (0, 0), DENOISING), *CANNY_THRESHOLDS)
    return cv2.addWeighted(even, 1, cv2.GaussianBlur(edges, (0, 0), 1), EDGE_SHARE, 0)


def detect(image: np.ndarray, allowed: np.ndarray) -> dict[str, list[cv2.KeyPoint]]:
    """Each detector's points. SIFT stands in for SURF, which OpenCV's wheels leave out."""
    harris = cv2.GFTTDetector.create(POINTS, 0.01, 5, 7, useHarrisDetector=True)
    detectors = {"sift": cv2.SIFT.create(POINTS), "mser": cv2.MSER.create(), "harris": harris}
    return {name: list(detector.detect(image, allowed)) for name, detector in detectors.items()}


def _features(image: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(k, 2) points and their descriptors, all upright since the frames turn very little."""
    grey = cv2.convertScaleAbs(image)
    places = {tuple(point.pt) for points in detect(grey, allowed).values() for point in points}
    points = [cv2.KeyPoint(x, y, POINT_SIZE / 2, 0) for x, y in sorted(places)]
    kept, descriptors = cv2.SIFT.create().compute(grey, points)
    return np.array([point.pt for point in kept]), descriptors


def _match(frame: tuple[np.ndarray, ...], mosaic: tuple[np.ndarray, ...]) -> tuple[np.ndarray, int]:
    """The rigid motion from a frame's points to the mosaic's, and how many matches bear it out."""
    failure = np.eye(2, 3), 0
    if min(len(frame[0]), len(mosaic[0])) < LEAST_MATCHES:
        return failure
    nearest = cv2.BFMatcher().knnMatch(frame[1], mosaic[1], k=2)
    # One match at most for each of the mosaic's points.
    pairs = {a.trainIdx: a.queryIdx for a, b in nearest if a.distance < RATIO * b.distance}
    if len(pairs) < LEAST_MATCHES:
        return failure
    source, target = frame[0][list(pairs.values())], mosaic[0][list(pairs)]
    similar, agree = cv2.estimateAffinePartial2D(source, target, None, cv2.RANSAC, TOLERANCE)
    if similar is None or abs(np.hypot(*similar[:, 0]) - 1) > LARGEST_ZOOM:
        return failure
    source, target = source[agree.ravel() > 0], target[agree.ravel() > 0]
    turn = similar[:, :2] / np.hypot(*similar[:, 0])
    return np.column_stack([turn, (target - source @ turn.T).mean(axis=0)]), len(source)
