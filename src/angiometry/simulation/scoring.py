"""Compares a stitched run with the truth that it was drawn from."""

import cv2
import numpy as np


def corner_error(poses: np.ndarray, truth: np.ndarray, frame_shape: tuple[int, ...]) -> float:
    """How far any frame's corner is from its true place at most, with the first frames aligned."""
    right, bottom = frame_shape[1] - 1, frame_shape[0] - 1
    corners = np.array([[0, right, 0, right], [0, 0, bottom, bottom], [1, 1, 1, 1]])
    found, true = (
        np.linalg.inv(_square(one[0])) @ _square(one) @ corners for one in (poses, truth)
    )
    return float(np.linalg.norm(found - true, axis=1).max())


def on_mosaic(
    drawing: np.ndarray, poses: np.ndarray, truth: np.ndarray, shape: tuple[int, ...]
) -> np.ndarray:
    """A drawing of the scene, such as the true mask, as float32 on the grid of an (h, w) mosaic."""
    to_mosaic = poses[0] @ np.linalg.inv(_square(truth[0]))
    return cv2.warpAffine(drawing.astype(np.float32), to_mosaic, shape[::-1])


def _square(poses: np.ndarray) -> np.ndarray:
    last_row = np.broadcast_to([0, 0, 1], (*poses.shape[:-2], 1, 3))
    return np.concatenate([poses, last_row], axis=-2)
