"""Finds the places where a wide lumen ends, and asks the image whether it really does."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from angiometry.measurement.centrelines import Centrelines
from angiometry.measurement.gaps import ridge_depths
from angiometry.measurement.graph import Bearing, Graph, Junction, agreement, direction
from angiometry.measurement.pixels import at_pixels

# In diameters: the stretch before an end that gives its width and its heading.
STUMP_LENGTH = 4
# Where a collateral leaves at the very end, the line runs on into it, this much narrower.
STEP_SHARE = 0.5
# Beyond an abrupt end, less than this share of the vessel's contrast is left in any direction.
CONTRAST_LEFT = 0.35
FAN = np.exp(1j * np.radians([0, -25, 25, -50, 50]))
# The vessel's own contrast must be this many times the unevenness of what lies beyond.
CLARITY = 3.0
# An end this many diameters from the field's edge may well go on beyond it.
NEAR_EDGE = 2.0
IN_LINE = 0.8
SHORTEST_GAP_PX = 8


@dataclass(frozen=True, eq=False)
class Stump:
    at: int
    """The last point of the wide lumen's centre line."""
    bearing: Bearing
    tip: complex
    diameter: float
    junction: Junction
    """Any one in the same piece of the mask."""
    stands_free: bool
    """False where another vessel leaves right at the end."""
    leaves_field: bool
    abrupt: bool


@dataclass(frozen=True, eq=False)
class Approach:
    """The way back along a lumen from where it ends."""

    points: np.ndarray
    junction: Junction
    free: int
    """How many points come before the first branching; 0 where the line does not end at all."""


def find_stumps(
    graph: Graph, lines: Centrelines, solid: np.ndarray, image: np.ndarray | None, thinnest: float
) -> Iterator[Stump]:
    for way in (*_tips(lines, thinnest), *_steps(lines, round(thinnest))):
        points = way.points[: round(STUMP_LENGTH * lines.outline[way.points].max()) + 9]
        widths = np.minimum(lines.outline[points], lines.diameters[points] + 1)
        beyond = np.arange(len(points)) > STUMP_LENGTH * np.maximum.accumulate(widths) + 8
        count = int(beyond.argmax()) or len(points)
        width = float(np.sort(widths[:count])[count * 2 // 3])
        if width < thinnest or count < 2 * width:
            continue
        place, near, far = lines.places[points[[0, count // 6, count * 3 // 4]]].tolist()
        bearing = Bearing(near, heading := direction(far - near), width / 2)
        if not way.free:
            place = near + heading * agreement(place - near, heading)
        ray = place - heading * np.arange(0, 2 * width, 0.5)
        inside = at_pixels(solid, ray)
        tip = complex(ray[inside.argmin()]) + heading / 4
        leaves = graph.clearances[lines.pixels[points[0]]] < NEAR_EDGE * width
        past = lines.pixels[max(points[0] - round(2 * width), 0) : points[0] + round(2 * width)]
        is_bridged = not way.free and not graph.bridged.isdisjoint(past.tolist())
        ends = not (leaves or is_bridged or inside.all())
        if ends or way.free:
            yield Stump(
                at=int(points[0]),
                bearing=bearing,
                tip=tip,
                diameter=float(np.sort(lines.diameters[points[:count]])[count * 2 // 3]),
                junction=way.junction,
                stands_free=ends and way.free > 2 * width,
                leaves_field=leaves,
                abrupt=ends
                and (image is None or _contrast_stops(image, solid, bearing, tip, way.free)),
            )


def _tips(lines: Centrelines, thinnest: float) -> Iterator[Approach]:
    curves, reach = lines.curves, round(STUMP_LENGTH * thinnest)
    passing = {
        junction: start + position
        for start, course in zip(curves.starts.tolist(), lines.courses, strict=False)
        for position, junction in course.stops[1:-1]
    }
    widest = np.maximum.reduceat(lines.outline, curves.starts[:-1])
    for curve, step in product(np.flatnonzero(widest > 0.7 * thinnest).tolist(), (1, -1)):
        stops = lines.courses[curve].stops[::step]
        end, origin = stops[0][1], stops[-1][1]
        if len(end.arms) != 1:
            continue
        points = curves.index[curves.part(curve)][::step]
        # A short stump counts as a side branch, and a collateral as the vessel's way on.
        if origin in passing and len(points) < 2 * STUMP_LENGTH * origin.radius:
            points = _continued(lines, points, passing[origin], reach)
        if lines.outline[points[: reach + 8]].max() > 0.8 * thinnest:
            yield Approach(points, end, abs(stops[1][0] - stops[0][0]))


def _continued(lines: Centrelines, points: np.ndarray, fork: int, reach: int) -> np.ndarray:
    """A side branch, and then its parent's wider part if the two are in line."""
    first, last = lines.curves.first[fork], lines.curves.last[fork]
    ways = np.arange(fork, last + 1), np.arange(fork, first - 1, -1)
    parent = max(ways, key=lambda way: lines.outline[way[: 2 * reach]].sum())
    tip, middle, far = lines.places[[points[0], fork, parent[:reach][-1]]].tolist()
    in_line = agreement(direction(middle - tip), direction(far - middle)) > IN_LINE
    return np.append(points, parent) if in_line else points


def _steps(lines: Centrelines, thinnest: int) -> Iterator[Approach]:
    """Places where the width falls steeply, and stays low."""
    curves, reach = lines.curves, 2 * thinnest
    means = curves.mean(lines.outline, reach)
    for step, bound in ((1, curves.last), (-1, curves.first)):
        wide, thin = curves.index + step * reach, curves.index - 2 * step * reach
        width = means.take(wide, mode="clip")
        falls = (np.minimum(wide, thin) >= curves.first) & (np.maximum(wide, thin) <= curves.last)
        falls &= (width > thinnest) & (lines.outline > 0.8 * width)
        falls &= means.take(thin, mode="clip") < STEP_SHARE * width
        for at in np.flatnonzero(falls & ~np.roll(falls, step)).tolist():
            course = lines.courses[np.searchsorted(curves.starts, at, "right") - 1]
            yield Approach(np.arange(at, bound[at] + step, step), course.stops[0][1], 0)


def _contrast_stops(
    image: np.ndarray, solid: np.ndarray, end: Bearing, tip: complex, free: int
) -> bool:
    flank, reach = 1.3 * end.radius + 3, 4 + 2 * end.radius
    before = ridge_depths(image, end.place, end.place + 4 * end.radius * end.heading, flank).mean()
    # After a short gap the vessel resumes, and that is not the contrast that is sought.
    ahead = at_pixels(solid, tip - end.heading * np.arange(SHORTEST_GAP_PX, reach + 3))
    if ahead.any():
        reach = SHORTEST_GAP_PX + int(ahead.argmax()) - 3
    # A collateral would pass for the vessel's own way on, so beside one only straight ahead counts.
    for way in -end.heading * (FAN if free else FAN[:1]):
        beyond = ridge_depths(image, tip + 2 * way, tip + reach * way, flank).mean(axis=1)
        if beyond.mean() >= CONTRAST_LEFT * before or CLARITY * beyond.std() >= before:
            return False
    return True
