"""Finds what is burnt into a moving run's frames, such as a caption whose digits change."""

import cv2
import numpy as np

# Shares of the frame's shorter side.
WIDEST_STROKE, LETTER, FRINGE = 0.012, 0.03, 0.005
# Shares of the way from black to white.
LEAST_CONTRAST, BRIGHT_INK, DARK_INK = 0.15, 0.7, 0.08
# Ink stands out this many times as far as noise does.
ABOVE_NOISE = 4
PERSISTENCE = 0.7


def find_overlays(samples: np.ndarray, field: np.ndarray, black: float, white: float) -> np.ndarray:
    """True on and around the writing that stays in place through frames from all over a run."""
    side = min(field.shape)
    stroke = _box(WIDEST_STROKE * side, WIDEST_STROKE * side)
    inside = cv2.erode(field.view(np.uint8), stroke).view(bool)
    overlay: np.ndarray = np.zeros(field.shape, np.uint8)
    scaled: list[np.ndarray] = [
        cv2.convertScaleAbs(frame, None, 255 / (white - black), -255 * black / (white - black))
        for frame in samples
    ]
    for images, ink in ((scaled, BRIGHT_INK), ([~image for image in scaled], 1 - DARK_INK)):
        seen = np.zeros(field.shape, np.uint8)
        for image in images:
            seen += _strokes(image, stroke, ink, inside)
        lasting = _letters(seen >= PERSISTENCE * len(samples), 3 * LETTER * side)
        if lasting.any():
            # Digits that change do not last, but they stand in line with letters that do.
            in_line: np.ndarray = cv2.dilate(lasting, _box(FRINGE * side, 8 * LETTER * side))
            overlay |= cv2.morphologyEx(
                in_line & (seen > 0), cv2.MORPH_CLOSE, _box(LETTER * side, LETTER * side)
            )
    fringe = 2 * max(2, FRINGE * side)
    return cv2.dilate(overlay, _box(fringe, 2 * fringe)).view(bool)


def _strokes(image: np.ndarray, stroke: np.ndarray, ink: float, inside: np.ndarray) -> np.ndarray:
    """Thin lines that are brighter than `ink` and stand well above their surroundings."""
    inked = (image > 255 * ink) & inside
    if not inked.any():
        return inked
    height = cv2.morphologyEx(image, cv2.MORPH_TOPHAT, stroke)
    noise = float(np.median(height[::7, ::7]))
    return inked & (height > max(255 * LEAST_CONTRAST, ABOVE_NOISE * noise))


def _letters(strokes: np.ndarray, tallest: float) -> np.ndarray:
    """The strokes less specks of noise, and less wires or vessels that run along the travel."""
    if not strokes.any():
        return strokes.view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(strokes.view(np.uint8))
    extent = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
    slender = (extent.max(axis=1) > tallest) & (extent.max(axis=1) > 12 * extent.min(axis=1))
    keep = (stats[:, cv2.CC_STAT_AREA] >= 4) & (extent[:, 1] <= tallest) & ~slender
    keep[0] = False
    return keep[labels].view(np.uint8)


def _box(height: float, width: float) -> np.ndarray:
    return np.ones([max(3, int(side) | 1) for side in (height, width)], np.uint8)
