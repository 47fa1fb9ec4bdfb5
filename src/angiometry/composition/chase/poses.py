"""Rigid poses: (2, 3) matrices from a frame's (x, y, 1) to the scene's (x, y)."""

import cv2
import numpy as np


def applied(poses: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Where (k, 2) points of a frame lie in the scene: (..., k, 2)."""
    return points @ poses[..., :2].swapaxes(-1, -2) + poses[..., None, :, 2]


def corners(poses: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(..., 4, 2): the centres of the frames' corner pixels in the scene."""
    right, bottom = shape[1] - 1, shape[0] - 1
    return applied(poses, np.array([[0, 0], [right, 0], [0, bottom], [right, bottom]], float))


def centres(poses: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return corners(poses, shape).mean(axis=-2)


def angles(poses: np.ndarray) -> np.ndarray:
    return np.arctan2(poses[..., 1, 0], poses[..., 0, 0])


def coordinates(poses: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """(n, 3): each frame's centre and angle, which `nudged` changes."""
    return np.column_stack([centres(poses, shape), angles(poses)])


def moved(poses: np.ndarray, shift: np.ndarray | tuple[float, float]) -> np.ndarray:
    """The poses after a shift (x, y) in the scene."""
    result = poses.copy()
    result[..., 2] += shift
    return result


def of_uncropped(poses: np.ndarray, corner: tuple[int, int]) -> np.ndarray:
    """Whole frames' poses, from those of crops that start at `corner`."""
    return moved(poses, -poses[..., :2] @ corner)


def nudged(poses: np.ndarray, steps: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The poses after steps (x, y, angle) in the scene, each turning about its frame's centre."""
    angle = angles(poses) + steps[..., 2]
    cos, sin, zero = np.cos(angle), np.sin(angle), np.zeros_like(angle)
    turned = np.stack([cos, -sin, zero, sin, cos, zero], axis=-1).reshape(poses.shape)
    return moved(turned, centres(poses, shape) + steps[..., :2] - centres(turned, shape))


def rescaled(poses: np.ndarray, factor: float) -> np.ndarray:
    """The same poses for frames and a scene that are both `factor` times as large."""
    half = poses[..., :2].sum(axis=-1) - 1  # Scaling keeps pixels' corners, not their centres.
    result = poses.copy()
    result[..., 2] = factor * poses[..., 2] - (factor - 1) / 2 * half
    return result


def into_scene(
    image: np.ndarray, pose: np.ndarray, shape: tuple[int, ...], border: int = cv2.BORDER_CONSTANT
) -> np.ndarray:
    """A frame as it lies in a scene of (h, w), with zeros around it."""
    return cv2.warpAffine(image, pose, shape[::-1], None, cv2.INTER_LINEAR, border)


def into_frame(scene: np.ndarray, pose: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """What a frame of (h, w) sees of the scene."""
    return cv2.warpAffine(scene, pose, shape[::-1], None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def footprint(
    pose: np.ndarray, shape: tuple[int, ...], scene: tuple[int, ...]
) -> tuple[tuple[slice, slice], np.ndarray, tuple[int, int]]:
    """The part of a scene that a frame covers: its slices, the pose within it and its (h, w)."""
    points = corners(pose, shape)
    left, top = np.maximum(np.floor(points.min(axis=0)), 0).astype(int).tolist()
    right, bottom = np.minimum(np.ceil(points.max(axis=0)) + 1, scene[::-1]).astype(int).tolist()
    window = slice(top, bottom), slice(left, right)
    return window, moved(pose, (-left, -top)), (bottom - top, right - left)


def goes_back(poses: np.ndarray, distance: float) -> bool:
    """Whether the table ever turns round and comes back by more than `distance`."""
    places = poses[:, :, 2]
    along = places[:, np.ptp(places, axis=0).argmax()]
    return bool(min((np.maximum.accumulate(way) - way).max() for way in (along, -along)) > distance)
