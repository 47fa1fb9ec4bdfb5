"""Finds and covers text that is burned into the pixels, since it may name the patient.

Text is told from anatomy by what no X-ray shadow has: a level row of small, dense strokes in one
grey, with pixel-sharp edges and clear rows above and below.
"""

from collections.abc import Iterator

import cv2
import numpy as np

Box = tuple[slice, slice]
Area = Box | np.ndarray

LEAST_HEIGHT = 5
LEAST_STROKES = 4
LEAST_STROKES_A_LINE_HEIGHT = 1.15
# In grey levels of 255. Faint text is taken only if it is about the brightest thing in sight.
LEAST_CONTRAST, STRONG_CONTRAST, NEARLY_WHITE, WHITE = 12, 80, 235, 248
# As shares of the strokes' contrast: the step at their edges, how much their greys differ, and
# what is left in the clearest rows beside them.
LEAST_SHARPNESS, MOST_UNEVENNESS, MOST_CLUTTER = 0.56, 0.16, 0.1
# How far a mark outside the field stands out from the surround, in grey levels of 255.
MARK_CONTRAST = 64


def find_captions(image: np.ndarray, field: np.ndarray) -> list[Area]:
    """Each line of bright or dark text, with a margin, and the surround if it bears any."""
    grey = cv2.normalize(image, np.empty(0), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    surround = _marked_surround(grey, field)
    return [
        *_bright_captions(grey),
        *_bright_captions(255 - grey),
        *([] if surround is None else [surround]),
    ]


def _bright_captions(grey: np.ndarray) -> list[Box]:
    side = max(min(grey.shape), 512)
    window = np.ones((side // 40 | 1,) * 2, np.uint8)
    contrast = cv2.morphologyEx(grey, cv2.MORPH_TOPHAT, window)
    strongest = cv2.dilate(contrast, window)
    stands_out = (strongest > STRONG_CONTRAST) | (cv2.dilate(grey, window) > NEARLY_WHITE)
    strokes = stands_out & (contrast > LEAST_CONTRAST) & (contrast > strongest // 2)
    boxes = []
    # Nearly white and white are tried alone too, which frees letters from anatomy that they touch.
    for ink in (
        strokes,
        strokes & (grey > NEARLY_WHITE),
        (grey > WHITE) & (contrast > LEAST_CONTRAST),
    ):
        for rows, columns in _lines(ink, tallest=side // 12):
            if _looks_printed((rows, columns), ink, grey, contrast):
                # A first or last letter may have been lost against something that it touches.
                height = rows.stop - rows.start
                boxes.append((_widened(rows, height // 3 + 1), _widened(columns, 3 * height // 2)))
    return boxes


def covered(image: np.ndarray, areas: list[Area]) -> np.ndarray:
    """The image with each area in one flat grey."""
    plain = image.copy()
    for area in areas:
        plain[area] = np.median(image[area])
    return plain


def _marked_surround(image: np.ndarray, field: np.ndarray) -> np.ndarray | None:
    """All that lies well outside the field, if anything stands out there: that is writing."""
    reach = np.ones((min(image.shape) // 16 | 1,) * 2, np.uint8)
    surround = cv2.dilate(field.view(np.uint8), reach) == 0
    if not surround.any():
        return None
    level = np.median(image[surround])
    marks = surround & (cv2.inRange(image, level - MARK_CONTRAST, level + MARK_CONTRAST) == 0)
    return surround if np.count_nonzero(marks.any(axis=1)) >= LEAST_HEIGHT else None


def _lines(ink: np.ndarray, tallest: int) -> Iterator[Box]:
    """Boxes around marks of a letter's height that stand next to each other."""
    if not ink.any():
        return
    marks: np.ndarray = cv2.connectedComponentsWithStats(ink.view(np.uint8))[2][1:]
    heights = marks[:, cv2.CC_STAT_HEIGHT]
    letters = marks[(heights >= LEAST_HEIGHT) & (heights <= tallest), :4]
    # Joining the letters' middles, not their bodies, keeps the lines of a paragraph apart.
    middles = np.zeros(ink.shape, np.uint8)
    for left, top, width, height in letters:
        reach = height * 3 // 4
        band = slice(top + height // 3, top + height - height // 3)
        middles[band, max(left - reach, 0) : left + width + reach] = 1
    labels: np.ndarray = cv2.connectedComponents(middles)[1]
    line_of = labels[letters[:, 1] + letters[:, 3] // 2, letters[:, 0]]
    for line in np.unique(line_of):
        corners, sizes = np.hsplit(letters[line_of == line], 2)
        (left, top), (right, bottom) = corners.min(axis=0), (corners + sizes).max(axis=0)
        if right - left >= 1.5 * (bottom - top):
            yield slice(int(top), int(bottom)), slice(int(left), int(right))


def _stroke_count(ink: np.ndarray) -> float:
    """How many strokes a level line crosses; 0 where they are too sparse for text."""
    height, width = ink.shape
    crossings = np.count_nonzero(np.diff(ink, axis=1, prepend=False), axis=1) / 2
    strokes = float(np.percentile(crossings, 65))
    return strokes if strokes >= LEAST_STROKES_A_LINE_HEIGHT * width / height else 0


def _looks_printed(line: Box, ink: np.ndarray, grey: np.ndarray, contrast: np.ndarray) -> bool:
    if (strokes := _stroke_count(ink[line])) < LEAST_STROKES:
        return False
    rows, columns = line
    height = rows.stop - rows.start
    strength = np.percentile(contrast[line][ink[line]], 80)
    steps = cv2.morphologyEx(contrast[line], cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    letter_peaks = cv2.dilate(grey[line].max(axis=0)[None], np.ones((1, height), np.uint8))
    beside = (
        slice(_widened(rows, height // 2).start, rows.start),
        slice(rows.stop, rows.stop + height // 2),
    )
    clutter = max(min(contrast[band, columns].mean(axis=1), default=0) for band in beside)
    sharpness = np.percentile(steps[ink[line]], 90) / strength
    unevenness = np.ptp(np.percentile(letter_peaks, (20, 80))) / strength
    # Anatomy seldom mimics a long line, which may therefore lie on a busier background.
    most_clutter = MOST_CLUTTER * np.clip(strokes / 6, 1, 4)
    return bool(
        sharpness >= LEAST_SHARPNESS
        and unevenness <= MOST_UNEVENNESS
        and clutter <= most_clutter * strength
    )


def _widened(span: slice, margin: int) -> slice:
    return slice(max(span.start - margin, 0), span.stop + margin)
