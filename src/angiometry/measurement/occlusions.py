"""Decides which abrupt ends are possible occlusions, and where their vessels resume."""

from dataclasses import dataclass
from math import cos, radians

import numpy as np

from angiometry.measurement.centrelines import Centrelines
from angiometry.measurement.gaps import facing
from angiometry.measurement.graph import Graph, Junction, direction
from angiometry.measurement.pixels import at_pixels
from angiometry.measurement.stumps import Stump, find_stumps

# How wide a vessel must be, in pixels and of the trunk's diameter. One that is seen to resume is
# better evidence than one that only ends.
RESUMING_WIDTH = (6.0, 0.25)
ENDING_WIDTH = (7.0, 0.4)
# A vessel resumes ahead, with at least this share of its diameter, within this many diameters.
FACING = cos(radians(35))
RESUMED_SHARE = 0.55
LONGEST_GAP = 60
# No more than this share of the straight way across a gap may have a vessel beside it.
GREATEST_COVER = 0.6
# An end at the field's edge is taken for the inlet, unless another is this many times wider.
EDGE_PREFERENCE = 1.15


@dataclass(frozen=True)
class Gap:
    stump: Stump
    resumes: Stump | None


def find_gaps(
    graph: Graph, lines: Centrelines, solid: np.ndarray, image: np.ndarray | None, trunk: float
) -> list[Gap]:
    resuming, ending = (max(px, share * trunk) for px, share in (RESUMING_WIDTH, ENDING_WIDTH))
    stumps = sorted(find_stumps(graph, lines, solid, image, 0.8 * resuming), key=_odds_of_inlet)[
        ::-1
    ]
    abrupt = [stump for stump in stumps if stump.abrupt]
    if not abrupt:
        return []
    # Where a vessel resumes it may be too faint to count as abrupt.
    ends = abrupt + [stump for stump in stumps if stump.stands_free and not stump.abrupt]
    pairs = [
        (one, other)
        for number, one in enumerate(abrupt, 1)
        for other in ends[number:]
        if _face_each_other(one, other, solid, resuming)
    ]
    gaps = []
    taken: list[Stump] = []
    for pair in sorted(pairs, key=lambda pair: abs(pair[0].tip - pair[1].tip)):
        if not any(_same_end(stump, other) for stump in pair for other in taken):
            taken += pair
            gaps.append(Gap(*sorted(pair, key=lambda stump: abs(stump.tip - stumps[0].tip))))
    # Each piece of the mask must be fed from somewhere, and that end is no occlusion.
    pieces = _pieces(graph)
    inlets = {pieces[stump.junction]: stump for stump in reversed(stumps)}
    return gaps + [
        Gap(stump, None)
        for stump in abrupt
        if stump.stands_free
        and min(2 * stump.bearing.radius, stump.diameter) > ending
        and stump not in (*taken, inlets[pieces[stump.junction]])
    ]


def _odds_of_inlet(stump: Stump) -> float:
    return stump.diameter * (EDGE_PREFERENCE if stump.leaves_field else 1)


def _same_end(one: Stump, other: Stump) -> bool:
    return abs(one.tip - other.tip) < 2 * one.diameter and facing(one.bearing, other.bearing) < 0


def _face_each_other(one: Stump, other: Stump, solid: np.ndarray, thinnest: float) -> bool:
    narrow, wide = sorted((2 * one.bearing.radius, 2 * other.bearing.radius))
    length = abs(other.tip - one.tip)
    return (
        wide > thinnest
        and narrow > RESUMED_SHARE * wide
        and length < LONGEST_GAP * wide
        and facing(one.bearing, other.bearing) > FACING
        and _cover(solid, one.tip, other.tip, wide) < GREATEST_COVER
    )


def _cover(solid: np.ndarray, start: complex, end: complex, width: float) -> float:
    """The share of a straight way along which a band of this width meets any vessel."""
    across = 1j * direction(end - start) * np.arange(-width / 2, width / 2)
    return float(
        at_pixels(solid, np.linspace(start, end, 41)[1:-1, None] + across).any(axis=1).mean()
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
