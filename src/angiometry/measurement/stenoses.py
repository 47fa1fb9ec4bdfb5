"""Finds narrowings in the diameter curves, and what the diameter would be without them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from angiometry.measurement.centrelines import Centrelines

# Narrowings of half the diameter are always listed. Milder ones, down to the least share, must
# also be this many times deeper than the same vessel's own unevenness.
SIGNIFICANT_SHARE = 0.5
LEAST_SHARE = 0.2
UNEVENNESS_FACTOR = 5.0
# Thinner vessels are not graded: of the trunk's diameter, and in pixels.
GRADED_SHARE = 0.4
GRADED_PX = 6.0
# In diameters: how long a stretch must be to count as healthy, and how far off it may lie.
HEALTHY_LENGTH = 1.5
HEALTHY_WITHIN = 8.0
# Beyond a narrowing the vessel must widen again by this share of the depth.
RECOVERY = 0.4
# A lesion reaches as far as this share of its depth.
SHOULDER = 0.15


@dataclass(frozen=True, eq=False)
class Narrowing:
    at: int
    """The narrowest point, as an index into the centre lines."""
    lesion: slice
    shown: slice
    references: np.ndarray
    """Along `shown`."""


def find_narrowings(lines: Centrelines, distances: np.ndarray, trunk: float) -> list[Narrowing]:
    thinnest = max(GRADED_PX, GRADED_SHARE * trunk)
    widest = np.maximum.reduceat(lines.diameters, lines.curves.starts[:-1])
    found = []
    for curve in np.flatnonzero(widest > thinnest):
        part = lines.curves.part(curve)
        found += _along(
            lines.diameters[part], lines.seen[part], distances[part], thinnest, part.start
        )
    return found


def _along(
    diameters: np.ndarray, seen: np.ndarray, distances: np.ndarray, thinnest: float, start: int
) -> Iterator[Narrowing]:
    calibre = float(np.sort(diameters)[len(diameters) * 3 // 4])
    half = max(3, round(HEALTHY_LENGTH * calibre / 2))
    if len(diameters) < 4 * half:
        return
    levels = _running_median(diameters, half)
    reach = round(HEALTHY_WITHIN * calibre)
    before = _running_greatest(levels, reach)
    after = _running_greatest(levels[::-1], reach)[::-1]
    shares = np.where(seen, 1 - 2 * diameters / (before + after), 0)
    recovery = np.minimum(before, after) - diameters
    open_ = (recovery > RECOVERY * shares * (before + after) / 2) & (before + after > 2 * thinnest)
    shares *= open_
    while shares.max() > 0.9 * LEAST_SHARE:
        at = int(shares.argmax())
        low = max(at - reach, 0)
        left = low + _anchor(levels[low : at + 1], reverse=True)
        right = at + _anchor(levels[at : at + reach + 1], reverse=False)
        references = np.interp(distances, distances[[left, right]], levels[[left, right]])
        depths = references - diameters
        healthy = np.flatnonzero(depths < SHOULDER * depths[at])
        first = max(healthy[healthy < at].max(initial=0), left)
        last = min(healthy[healthy > at].min(initial=len(depths) - 1), right)
        shares[max(min(first, at - 2 * half), 0) : max(last, at + 2 * half) + 1] = 0
        share = depths[at] / references[at]
        shown = slice(
            max(min(left, first - 2 * half), 0), min(max(right, last + 2 * half) + 1, len(depths))
        )
        beside = np.r_[depths[shown.start : first + 1], depths[last : shown.stop]]
        stands_out = depths[at] > UNEVENNESS_FACTOR * np.sqrt(np.mean(beside**2))
        if references[at] > thinnest and share > (LEAST_SHARE if stands_out else SIGNIFICANT_SHARE):
            yield Narrowing(
                start + at,
                slice(start + first, start + last + 1),
                slice(start + shown.start, start + shown.stop),
                references[shown],
            )


def _anchor(levels: np.ndarray, reverse: bool) -> int:
    return int(levels.argmax())


def _running_median(values: np.ndarray, half: int) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(values, 2 * half + 1)[:, :: 1 + half // 6]
    middles = np.sort(windows, axis=1)[:, windows.shape[1] // 2]
    return middles.take(np.arange(len(values)) - half, mode="clip")


def _running_greatest(values: np.ndarray, reach: int) -> np.ndarray:
    """The greatest of each value and the `reach` before it."""
    import cv2

    return cv2.dilate(values[None], np.ones((1, reach + 1), np.uint8), anchor=(reach, 0))[0]
