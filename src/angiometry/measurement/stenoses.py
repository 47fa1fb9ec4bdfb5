"""Finds narrowings in the diameter curves, and what the diameter would be without them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from angiometry.measurement.centrelines import Centrelines
from angiometry.measurement.graph import Junction

# Narrowings of half the diameter are always listed. Milder ones must lie in a main vessel, or be
# many times deeper than the same vessel's own unevenness.
SIGNIFICANT_SHARE = 0.5
MODERATE_SHARE = 0.35
MAIN_VESSEL_SHARE = 0.6
LEAST_SHARE = 0.2
UNEVENNESS_FACTOR = 8.0
# Twigs are not graded, since noise and fading contrast agent pass for narrowings there. The mask
# must be this wide, and hold this much lumen on either side, in lengths of the trunk's diameter.
GRADED_PX = 6.5
GRADED_VOLUME = 2.0
# In diameters: how long a stretch must be to count as healthy, and how far off it may lie.
HEALTHY_LENGTH = 0.9
HEALTHY_WITHIN = 12.0
# In diameters: a narrowing this near a vessel's origin needs no healthy stretch before it.
OSTIAL_WITHIN = 4.0
# In diameters: narrowings that are closer together than this are one lesion.
TANDEM_WITHIN = 4.0
# Beyond a narrowing the vessel must widen again by this share of the depth.
RECOVERY = 0.4
# A lesion reaches as far as this share of its depth.
SHOULDER = 0.15
SHORTEST_LESION_PX = 4


@dataclass(frozen=True, eq=False)
class Narrowing:
    at: int
    """The narrowest point, as an index into the centre lines."""
    lesion: slice
    shown: slice
    references: np.ndarray
    """Along `shown`."""


def find_narrowings(lines: Centrelines, trunk: float) -> list[Narrowing]:
    """Also sharpens the bottom of each narrowing in `lines.diameters`."""
    firsts = lines.curves.starts[:-1]
    graded = _lesser_volumes(lines) > GRADED_VOLUME * trunk**3
    worthwhile = np.maximum.reduceat(lines.outline, firsts) > GRADED_PX
    worthwhile &= np.logical_or.reduceat(graded, firsts)
    distances = lines.curves.distances(lines.places)
    return [
        narrowing
        for curve in np.flatnonzero(worthwhile).tolist()
        for narrowing in _along(lines, curve, graded & lines.seen, distances, trunk)
    ]


def _lesser_volumes(lines: Centrelines) -> np.ndarray:
    """At each point, the lumen on whichever side has less. Vessels that join it count too."""
    curves, areas = lines.curves, lines.outline**2
    volumes = np.add.reduceat(areas, curves.starts[:-1]).tolist()
    meeting: Counter[Junction] = Counter()
    for course, volume in zip(lines.courses, volumes, strict=True):
        for _, junction in course.stops:
            meeting[junction] += volume
    for start, course, volume in zip(curves.starts.tolist(), lines.courses, volumes, strict=False):
        for position, junction in course.stops:
            areas[start + position] += min(meeting[junction] - volume, volume)
    sums = np.append(0, areas.cumsum())
    return np.minimum(sums[:-1] - sums[curves.first], sums[curves.last + 1] - sums[1:])


def _along(
    lines: Centrelines, curve: int, graded: np.ndarray, distances: np.ndarray, trunk: float
) -> Iterator[Narrowing]:
    part = lines.curves.part(curve)
    diameters, outline, distances = lines.diameters[part], lines.outline[part], distances[part]
    calibre = float(np.sort(diameters)[len(diameters) * 3 // 4])
    half, reach = max(3, round(HEALTHY_LENGTH * calibre / 2)), round(HEALTHY_WITHIN * calibre)
    if len(diameters) < 4 * half:
        return
    levels = _running_median(diameters, half)
    before = _running_greatest(levels, reach)
    after = _running_greatest(levels[::-1], reach)[::-1]
    mouth = round(OSTIAL_WITHIN * calibre)
    for end, near, far in ((0, before, after), (-1, after[::-1], before[::-1])):
        origin = lines.courses[curve].stops[end][1]
        if len(origin.arms) > 2:
            near[:mouth] = np.maximum(near[:mouth], np.minimum(far[:mouth], 2 * origin.radius))
    usual = (before + after) / 2
    recovers = np.minimum(before, after) - diameters > RECOVERY * (usual - diameters)
    shares = np.where(graded[part] & recovers, 1 - diameters / usual, 0)
    while shares[at := int(shares.argmax())] > 0.8 * LEAST_SHARE:
        low = max(at - reach, 0)
        left = low + int(levels[low : at + 1].argmax())
        right = at + int(levels[at : at + reach + 1].argmax())
        references = np.interp(distances, distances[[left, right]], [before[at], after[at]])
        depths = references - diameters
        healthy = np.flatnonzero(depths < SHOULDER * depths[at])
        first = healthy[healthy < at].max(initial=0)
        last = healthy[healthy > at].min(initial=len(depths) - 1)
        apart = round(TANDEM_WITHIN * references[at])
        shares[max(first - apart, 0) : last + apart + 1] = 0
        width = np.interp(at, [left, right], outline[[left, right]])
        if width < GRADED_PX or last - first < SHORTEST_LESION_PX:
            continue
        shown = slice(max(min(left, first - 2 * half), 0), max(right, last + 2 * half) + 1)
        noise = 1.5 * np.median(np.abs(diameters - levels)[half:-half])
        at = first + _sharpen_bottom(diameters[first : last + 1], at - first, noise, lines.smear)
        beside = np.append(depths[shown.start : first + 1], depths[last : shown.stop])
        if depths[at] > UNEVENNESS_FACTOR * np.sqrt(np.mean(beside**2)):
            least_share = LEAST_SHARE
        else:
            least_share = MODERATE_SHARE if width > MAIN_VESSEL_SHARE * trunk else SIGNIFICANT_SHARE
        if diameters[at] < (1 - least_share) * references[at]:
            yield Narrowing(
                part.start + at,
                slice(part.start + first, part.start + last + 1),
                slice(part.start + shown.start, min(part.start + shown.stop, part.stop)),
                references[shown],
            )


def _sharpen_bottom(diameters: np.ndarray, at: int, noise: float, smear: float) -> int:
    """Replace a dip's bottom by a parabola, with the smear taken out. Gives the lowest point."""
    above = np.flatnonzero(diameters > diameters[at] + 0.2 + min(4 * noise, 1.2))
    first = max(min(above[above < at].max(initial=-1) + 1, at - 2), 0)
    last = min(max(above[above > at].min(initial=len(diameters)) - 1, at + 2), len(diameters) - 1)
    x = np.arange(first - at, last - at + 1)
    bend, slope, height = np.polyfit(x, diameters[first : last + 1], 2)
    fitted = (bend * x + slope) * x + height - max(bend, 0) * smear
    diameters[first : last + 1] = np.maximum(fitted, diameters[at] / 3)
    return first + int(fitted.argmin())


def _running_median(values: np.ndarray, half: int) -> np.ndarray:
    """Zero near the ends, so that a vessel's own tip is never taken for a healthy stretch."""
    windows = np.lib.stride_tricks.sliding_window_view(values, 2 * half + 1)[:, :: 1 + half // 6]
    medians = np.zeros(len(values))
    medians[half:-half] = np.sort(windows, axis=1)[:, windows.shape[1] // 2]
    return medians


def _running_greatest(values: np.ndarray, reach: int) -> np.ndarray:
    """The greatest of each value and the `reach` before it."""
    return cv2.dilate(values[None], np.ones((1, reach + 1), np.uint8), anchor=(reach, 0))[0]
