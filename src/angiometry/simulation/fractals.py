"""Masks whose fractal dimension is known."""

from functools import reduce
from math import log

import cv2
import numpy as np

TRIANGLE = np.array([[1, 0], [1, 1]], bool)
CARPET = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], bool)
VICSEK = np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]], bool)


def nested(pattern: np.ndarray, side: int) -> np.ndarray:
    """The pattern within itself, down to single pixels, at the size nearest to `side`."""
    return reduce(np.kron, [pattern] * round(log(side, len(pattern))))


def koch_curve(side: int) -> np.ndarray:
    points = np.array([0, side - 1], complex)
    bump = np.array([0, 1 / 3, 1 / 2 + 1j / 12**0.5, 2 / 3])
    for _ in range(round(log(side, 3))):
        points = np.append(points[:-1, None] + np.diff(points)[:, None] * bump, points[-1])
    return _traced(points)


def known_fractals(side: int = 729) -> dict[str, tuple[np.ndarray, float]]:
    """Each shape's mask, about `side` pixels across, and its true dimension."""
    circle = (1 + 1j + np.exp(2j * np.pi * np.linspace(0, 1, side // 2))) * side / 2
    return {
        "line": (_traced(np.array([0, side + 0.4j * side])), 1),
        "ring": (_traced(circle), 1),
        "filled square": (np.ones((side, side), bool), 2),
        "Koch curve": (koch_curve(side), log(4, 3)),
        "Sierpinski triangle": (nested(TRIANGLE, side), log(3, 2)),
        "Sierpinski carpet": (nested(CARPET, side), log(8, 3)),
        "Vicsek fractal": (nested(VICSEK, side), log(5, 3)),
        "strip of 12 triangles": (np.tile(nested(TRIANGLE, side), (12, 1)), log(3, 2)),
    }


def _traced(points: np.ndarray) -> np.ndarray:
    """A line one pixel wide through points given as x + iy."""
    corners = np.rint([points.real, points.imag]).T.astype(np.int32)
    canvas = np.zeros(corners.max(axis=0)[::-1] + 1, np.uint8)
    return cv2.polylines(canvas, [corners], False, 1).astype(bool)
