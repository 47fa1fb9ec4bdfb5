"""Finds wide vessels that end abruptly, and where they resume."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import cos, radians

import numpy as np

from angiometry.measurement.centrelines import Centrelines
from angiometry.measurement.gaps import facing, ridge_depths
from angiometry.measurement.graph import Bearing, Graph, Junction, direction
from angiometry.measurement.pixels import at_pixels

# A wide vessel: of the trunk's diameter, and in pixels.
WIDE_SHARE = 0.5
WIDE_PX = 7.0
# In diameters: the stretch before an end that gives its width, and the least length of a vessel.
STUMP_LENGTH = 3
SHORTEST_VESSEL = 3
# Beyond an abrupt end, less than this share of the vessel's contrast is left.
CONTRAST_LEFT = 0.3
FACING = cos(radians(35))
# A vessel resumes with at least this share of its diameter, within this many diameters.
RESUMED_SHARE = 0.5
LONGEST_GAP = 60
# An end this many diameters from the field's edge may well go on beyond it.
NEAR_EDGE = 1.5


@dataclass(frozen=True)
class Stump:
    at: int
    """The last point of the centre line."""
    tip: complex
    diameter: float
    resumes: complex | None


@dataclass(frozen=True, eq=False)
class End:
    at: int
    bearing: Bearing
    tip: complex
    diameter: float
    piece: int
    leaves_field: bool
    abrupt: bool


def find_stumps(
    graph: Graph, lines: Centrelines, solid: np.ndarray, image: np.ndarray | None, trunk: float
) -> list[Stump]:
    wide = max(WIDE_PX, WIDE_SHARE * trunk)
    pieces = _pieces(graph)
    ends = list(_ends(graph, lines, pieces, solid, image, RESUMED_SHARE * wide))
    ends.sort(key=lambda end: -end.diameter)
    inlets: dict[int, End] = {}
    for end in ends:
        inlet = inlets.setdefault(end.piece, end)
        if end.leaves_field and not inlet.leaves_field and end.diameter > 0.7 * inlet.diameter:
            inlets[end.piece] = end
    stumps = []
    taken: set[End] = set()
    for end in ends:
        if end in taken or end.diameter < wide or not end.abrupt:
            continue
        partners = [other for other in ends if other not in taken and _resumes(end, other)]
        if partners:
            other = min(partners, key=lambda other: abs(other.tip - end.tip))
            taken.update((end, other))
            if inlets[end.piece] is end and inlets[other.piece] is not other:
                end, other = other, end
            stumps.append(Stump(end.at, end.tip, end.diameter, other.tip))
        elif inlets[end.piece] is not end:
            taken.add(end)
            stumps.append(Stump(end.at, end.tip, end.diameter, None))
    return stumps


def _resumes(end: End, other: End) -> bool:
    return (
        other is not end
        and not other.leaves_field
        and other.diameter > RESUMED_SHARE * end.diameter
        and abs(other.tip - end.tip) < LONGEST_GAP * end.diameter
        and facing(end.bearing, other.bearing) > FACING
    )


def _pieces(graph: Graph) -> dict[Junction, int]:
    """The number of the connected piece that each junction belongs to."""
    pieces: dict[Junction, int] = {}
    for number, first in enumerate(graph.junctions()):
        waiting = [first]
        while waiting:
            if (junction := waiting.pop()) not in pieces:
                pieces[junction] = number
                waiting += [arm.twin.junction for arm in junction.arms]
    return pieces


def _ends(
    graph: Graph,
    lines: Centrelines,
    pieces: dict[Junction, int],
    solid: np.ndarray,
    image: np.ndarray | None,
    thinnest: float,
) -> Iterator[End]:
    for curve, course in enumerate(lines.courses):
        part = lines.curves.part(curve)
        for side, step in ((0, 1), (-1, -1)):
            junction = course.stops[side][1]
            if (
                len(junction.arms) != 1
                or 2 * graph.bearing(junction.arms[0]).radius < 0.6 * thinnest
            ):
                continue
            inward = lines.curves.index[part][::step]
            widths = lines.diameters[inward]
            stump = np.sort(widths[: round(STUMP_LENGTH * max(widths[:20].max(), 4))])
            diameter = float(stump[len(stump) // 2])
            if diameter < thinnest or len(inward) < SHORTEST_VESSEL * diameter:
                continue
            place = complex(lines.places[inward[0]])
            heading = direction(complex(lines.places[inward[round(2 * diameter)]]) - place)
            ray = place - heading * np.arange(0, 2 * diameter, 0.5)
            tip = complex(ray[at_pixels(solid, ray).argmin()]) + heading / 4
            room = graph.clearances[course.pixels[side]] - abs(tip - place)
            leaves = junction.at_edge or room < NEAR_EDGE * diameter
            bearing = Bearing(place, heading, diameter / 2)
            abrupt = not leaves and (image is None or _contrast_stops(image, bearing, tip))
            yield End(int(inward[0]), bearing, tip, diameter, pieces[junction], leaves, abrupt)


def _contrast_stops(image: np.ndarray, end: Bearing, tip: complex) -> bool:
    flank = 1.3 * end.radius + 3
    before = ridge_depths(image, end.place, end.place + 4 * end.radius * end.heading, flank).mean()
    beyond = ridge_depths(image, tip - 2 * end.heading, tip - (2 + end.radius) * end.heading, flank)
    return bool(beyond.mean() < CONTRAST_LEFT * before)
