"""Smooth centre lines with the mask's width along them, to a fraction of a pixel."""

from dataclasses import dataclass

import numpy as np

from angiometry.measurement.courses import Course
from angiometry.measurement.curves import Curves, box_variance
from angiometry.measurement.graph import Graph
from angiometry.measurement.pixels import sampled

# Each wall is sought over this many pixels, from a little short of the nearest one.
WALL_SEARCH_PX = 7
WALL_LEAD_PX = 2.0
NARROWER = 1.05


@dataclass(frozen=True, eq=False)
class Centrelines:
    """All courses, end to end. Lengths are in square pixels."""

    courses: list[Course]
    curves: Curves
    pixels: np.ndarray
    """Each point's number in the graph."""
    places: np.ndarray
    normals: np.ndarray
    diameters: np.ndarray
    seen: np.ndarray
    """True where both walls are in view. Elsewhere the diameter is interpolated."""
    outline: np.ndarray
    """The mask's own diameters."""
    smear: float
    """The variance by which blur and smoothing have spread the diameters along the line."""


def centrelines_of(graph: Graph, courses: list[Course], solid: np.ndarray) -> Centrelines:
    curves = Curves([len(course.pixels) for course in courses])
    pixels = np.array([pixel for course in courses for pixel in course.pixels])
    radii = np.array(graph.radii)[pixels]
    hidden, bridged = np.zeros((2, len(graph.places)), bool)
    hidden[list(graph.hidden)] = bridged[list(graph.bridged)] = True
    hidden, bridged = hidden[pixels], bridged[pixels]

    places = _straightened(np.array(graph.places)[pixels], hidden, courses, curves)
    reach = smoothing_reach(curves.mean(radii, 4))
    places = curves.smoothed(places, reach)
    normals = normals_of(curves, places, reach)
    (left, right), found = _walls(solid * np.uint8(255), places, normals, radii)
    cut_off = np.array(graph.clearances)[pixels] < radii + 1
    clear = found & ~hidden & ~cut_off & ~bridged
    shift = curves.filled(np.where(clear, (left - right) / 2, 0), clear)
    widths = np.where(found & ~bridged, np.maximum(left + right, 1), 2 * radii)
    seen = clear | bridged
    # Another vessel can only add to the width, so a hidden stretch that is narrower is real.
    seen |= found & ~cut_off & (widths < NARROWER * curves.filled(widths, seen))
    diameters = curves.mean(curves.mean(curves.filled(widths, seen), 2), 1)
    places = curves.smoothed(places + normals * curves.mean(shift, 2), 2)
    smear = box_variance(2) + box_variance(1)
    return Centrelines(courses, curves, pixels, places, normals, diameters, seen, diameters, smear)


def smoothing_reach(radii: np.ndarray) -> np.ndarray:
    """A wide vessel cannot turn sharply, and so bears more smoothing."""
    return (2 + 0.5 * radii).astype(np.intp)


def normals_of(curves: Curves, places: np.ndarray, reach: np.ndarray) -> np.ndarray:
    chords = curves.change(places, reach)
    chords[chords == 0] = 1
    return 1j * chords / np.abs(chords)


def _straightened(
    places: np.ndarray, hidden: np.ndarray, courses: list[Course], curves: Curves
) -> np.ndarray:
    """Take out the kink that a junction pulls into the skeleton, and move the junction with it."""
    known = ~hidden
    known[curves.starts[:-1]] = known[curves.starts[1:] - 1] = True
    places = curves.filled(places, known)
    starts = curves.starts.tolist()
    for start, course in zip(starts, courses, strict=False):
        for position, junction in course.stops[1:-1]:
            junction.place = complex(places[start + position])
    for start, course in zip(starts, courses, strict=False):
        for position, junction in (course.stops[0], course.stops[-1]):
            places[start + position] = junction.place
    return curves.filled(places, known)


def _walls(
    levels: np.ndarray, places: np.ndarray, normals: np.ndarray, radii: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The way to the mask's edge on either side, (2, n), and whether both were found."""
    lead = np.maximum(radii - WALL_LEAD_PX, 0)
    outward = np.stack([normals, -normals]).astype(np.complex64)
    probe = (places + outward * (lead + 0.5)).astype(np.complex64)
    cover, total = np.full(outward.shape, 255, np.uint8), np.zeros(outward.shape, np.uint16)
    for _ in range(WALL_SEARCH_PX):
        # Once out of the vessel, stay out: what follows is a neighbour.
        np.minimum(cover, sampled(levels, probe.T).T, out=cover)
        total += cover
        probe += outward
    return lead + total / 255, cover.max(axis=0) < 128
