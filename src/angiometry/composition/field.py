"""Finds the exposed field in the pixels: the part of a frame that no shutter or rim hides.

Rectangles, circles and polygons are all convex, and so is their intersection. The field is
therefore the hull of what differs from the flat surround, which keeps dark anatomy inside it.
"""

import cv2
import numpy as np

WORKING_SIDE = 128
# Of the brightest value: how far noise and compression lift a surround above its own level.
SURROUND_TOLERANCE = 0.02
# Of the shorter side: rims are blurred, and often edged with a dark or bright line.
MARGIN = 0.008
SAMPLED_FRAMES = 12


def find_field(frames: np.ndarray) -> np.ndarray:
    """A boolean (h, w) array, true where an image, or any frame of a stack, was exposed."""
    height, width = frames.shape[-2:]
    stack = frames.reshape(-1, height, width)
    step = max(1, min(height, width) // WORKING_SIDE)
    sampled = stack[:: -(-len(stack) // SAMPLED_FRAMES), step // 2 :: step, step // 2 :: step]
    outline = _outline(cv2.medianBlur(sampled.max(axis=0).astype(np.float32), 3))
    if outline is None:
        return np.ones((height, width), bool)
    return _filled(outline * step + step // 2, (height, width), step)


def _outline(small: np.ndarray) -> np.ndarray | None:
    """The field's corners as (x, y), or None where there is no surround."""
    if min(small.shape) < 16:
        return None
    low, high = min(float(small.min()), 0), float(small.max())
    tolerance = SURROUND_TOLERANCE * (high - low)
    edge = np.sort(np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]]))
    darkest = edge[len(edge) // 12]
    if darkest - low < 0.3 * (small.mean() - low):
        return _hull(small > darkest + tolerance, least_fill=0.6, least_area=0.04)
    corners = small[[0, 0, -1, -1], [0, -1, 0, -1]]
    if np.ptp(corners) <= tolerance / 4:
        # A grey or white surround. The clean background of a subtracted image is flat too, so
        # what it encloses must be large and solid.
        return _hull(np.abs(small - corners[0]) > tolerance / 4, least_fill=0.9, least_area=0.35)
    return None


def _hull(lit: np.ndarray, least_fill: float, least_area: float) -> np.ndarray | None:
    # Opening parts the field from captions that are written on the surround.
    solid = cv2.morphologyEx(lit.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(contour) for contour in contours]
    parts = [part for part, area in zip(contours, areas, strict=True) if area > 0.15 * max(areas)]
    if not parts:
        return None
    hull = cv2.convexHull(np.concatenate(parts))
    area = cv2.contourArea(hull)
    if area < least_area * lit.size or cv2.countNonZero(solid) < least_fill * area:
        return None
    return hull[:, 0]


def _filled(outline: np.ndarray, shape: tuple[int, int], step: int) -> np.ndarray:
    """The outline's inside, less a margin along each side that is not the frame's own edge."""
    margin = max(1, round(MARGIN * min(shape)))
    last = np.array(shape[::-1]) - 1
    at_edge = np.hstack([outline < step, outline > last - step])
    corners = np.where(at_edge[:, :2], 0, np.where(at_edge[:, 2:], last, outline))
    field = np.zeros(shape, np.uint8)
    cv2.fillConvexPoly(field, corners.astype(np.int32), 1)
    is_rim = ~(at_edge & np.roll(at_edge, -1, axis=0)).any(axis=1)
    starts, ends = outline[is_rim], np.roll(outline, -1, axis=0)[is_rim]
    # Each side runs on past its corners, since a round rim meets the frame's edge at a slant.
    run_on = 8 * step * (ends - starts) / np.hypot(*(ends - starts).T)[:, None]
    sides = np.rint(np.stack([starts - run_on, ends + run_on], axis=1)).astype(np.int32)
    cv2.polylines(field, list(sides), False, 0, 2 * margin)
    return field.view(bool)
