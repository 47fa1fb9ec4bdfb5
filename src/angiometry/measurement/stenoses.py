"""Finds narrowings in the diameter curves, and what the diameter would be without them."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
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
RECOVERY = 0.3
# A lesion reaches as far as this share of its depth.
SHOULDER = 0.15
TANDEM = 1.5
BOTTOM = 4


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
    found: list[Narrowing] = []
    for curve in np.flatnonzero(widest > thinnest).tolist():
        found += _along(lines, curve, distances, thinnest)
    return found


def _along(
    lines: Centrelines, curve: int, distances: np.ndarray, thinnest: float
) -> Iterator[Narrowing]:
    part = lines.curves.part(curve)
    start = part.start
    diameters, seen, distances = lines.diameters[part], lines.seen[part], distances[part]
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
    noise = 1.5 * np.median(np.abs(diameters - levels))
    while shares.max() > 0.8 * LEAST_SHARE:
        at = int(shares.argmax())
        low = max(at - reach, 0)
        left = low + int(levels[low : at + 1].argmax())
        right = at + int(levels[at : at + reach + 1].argmax())
        references = np.interp(distances, distances[[left, right]], [before[at], after[at]])
        depths = references - diameters
        healthy = np.flatnonzero(depths < SHOULDER * depths[at])
        first = max(healthy[healthy < at].max(initial=0), left)
        last = min(healthy[healthy > at].min(initial=len(depths) - 1), right)
        apart = round(TANDEM * references[at])
        shares[max(min(first, at - apart), 0) : max(last, at + apart) + 1] = 0
        shown = slice(
            max(min(left, first - 2 * half), 0), min(max(right, last + 2 * half) + 1, len(depths))
        )
        if references[at] < thinnest:
            continue
        if last - first < 4:
            continue
        at = first + _sharpen_bottom(diameters[first : last + 1], at - first, noise, lines.smear)
        share = 1 - diameters[at] / references[at]
        beside = np.r_[depths[shown.start : first + 1], depths[last : shown.stop]]
        stands_out = depths[at] > UNEVENNESS_FACTOR * np.sqrt(np.mean(beside**2))
        if share > (LEAST_SHARE if stands_out else SIGNIFICANT_SHARE):
            yield Narrowing(
                start + at,
                slice(start + first, start + last + 1),
                slice(start + shown.start, start + shown.stop),
                references[shown],
            )


def _sharpen_bottom(diameters: np.ndarray, at: int, noise: float, smear: float) -> int:
    """Replace a dip's bottom by a parabola, with the smear taken out. Gives the lowest point."""
    above = np.flatnonzero(diameters > diameters[at] + 0.2 + BOTTOM * min(noise, 0.3))
    first = max(min(above[above < at].max(initial=-1) + 1, at - 2), 0)
    last = min(max(above[above > at].min(initial=len(diameters)) - 1, at + 2), len(diameters) - 1)
    x = np.arange(first - at, last - at + 1)
    bend, slope, height = np.polyfit(x, diameters[first : last + 1], 2)
    fitted = (bend * x + slope) * x + height - max(bend, 0) * smear
    diameters[first : last + 1] = np.maximum(fitted, diameters[at] / 3)
    return first + int(fitted.argmin())


def _running_median(values: np.ndarray, half: int) -> np.ndarray:
    windows = np.lib.stride_tricks.sliding_window_view(values, 2 * half + 1)[:, :: 1 + half // 6]
    middles = np.sort(windows, axis=1)[:, windows.shape[1] // 2]
    return middles.take(np.arange(len(values)) - half, mode="clip")


def _running_greatest(values: np.ndarray, reach: int) -> np.ndarray:
    """The greatest of each value and the `reach` before it."""
    return cv2.dilate(values[None], np.ones((1, reach + 1), np.uint8), anchor=(reach, 0))[0]
