"""Finds vessel ends that face each other, and joins those with a lumen between them."""

from math import cos, radians

import numpy as np

from angiometry.measurement.graph import Bearing, Graph, Junction, agreement, direction
from angiometry.measurement.pixels import sampled

FACING = cos(radians(40))
# A gap is bridged if it is no longer than this many diameters, and pixels more.
LONGEST_BRIDGE_DIAMETERS = 5
LONGEST_BRIDGE_PX = 12
# All along a bridge, the lumen must be this many times deeper than the noise.
LUMEN_SIGNIFICANCE = 3.0
# It must also have this share of the vessel's own depth, so that clean images need some evidence.
LUMEN_DEPTH_SHARE = 0.04
THREAD_RADIUS_PX = 1.5


def free_ends(graph: Graph) -> list[Junction]:
    return [end for end in graph.junctions() if len(end.arms) == 1 and not end.at_edge]


def bridge_gaps(graph: Graph, image: np.ndarray) -> None:
    """A mask often breaks at a tight stenosis, where the image still shows a thread of lumen."""
    ends = free_ends(graph)
    bearings = [graph.bearing(end.arms[0]) for end in ends]
    radii = np.array([bearing.radius for bearing in bearings])
    places = np.array([bearing.place for bearing in bearings])
    candidates = []
    for one, bearing in enumerate(bearings):
        apart = np.abs(places[:one] - bearing.place)
        longest = LONGEST_BRIDGE_DIAMETERS * (radii[:one] + bearing.radius) + LONGEST_BRIDGE_PX
        for other in np.flatnonzero(apart < longest).tolist():
            if facing(bearing, bearings[other]) > FACING:
                candidates.append((apart[other], one, other))
    for _, one, other in sorted(candidates):
        start, end = ends[one], ends[other]
        if len(start.arms) == len(end.arms) == 1 and _shows_lumen(
            image, bearings[one], bearings[other]
        ):
            pixels = graph.add_pixels(start.place, end.place, THREAD_RADIUS_PX)[:-1]
            for pixel in pixels:
                place = graph.places[pixel]
                caps = (tip.radius**2 - abs(place - tip.place) ** 2 for tip in (start, end))
                graph.radii[pixel] = max(THREAD_RADIUS_PX**2, *caps) ** 0.5
            graph.bridged.update(pixels)
            graph.join(start.arms[0], pixels, end.arms[0])


def facing(one: Bearing, other: Bearing) -> float:
    """1 for two ends that point straight at each other."""
    chord = direction(other.place - one.place)
    return min(-agreement(one.heading, chord), agreement(other.heading, chord))


def ridge_depths(image: np.ndarray, start: complex, end: complex, flank: float) -> np.ndarray:
    """(points, 5): how much darker than both flanks a line is, and its parallels within 2 px."""
    line = np.linspace(start, end, max(2, round(abs(end - start))))
    normal = 1j * direction(end - start)
    shifts = np.arange(-3, 4)
    left, middle, right = (
        _mean_of_three(sampled(image, line[:, None] + normal * (shifts + side)))
        for side in (-flank, 0, flank)
    )
    return (left + right) / 2 - middle


def _mean_of_three(values: np.ndarray) -> np.ndarray:
    return (values[:, :-2] + values[:, 1:-1] + values[:, 2:]) / 3


def _shows_lumen(image: np.ndarray, one: Bearing, other: Bearing) -> bool:
    flank = max(one.radius, other.radius) + 3
    vessel = ridge_depths(image, one.place, one.place + 6 * one.heading, flank).mean()
    depths = ridge_depths(image, one.place, other.place, flank)
    run = min(7, len(depths))
    along = np.lib.stride_tricks.sliding_window_view(depths, run, axis=0).mean(axis=-1)
    noise = np.median(np.abs(depths[2:] - depths[:-2])) / np.sqrt(run / 2) if run > 2 else 0
    faintest = along.max(axis=1).min()
    return bool(faintest > max(LUMEN_SIGNIFICANCE * noise, LUMEN_DEPTH_SHARE * vessel, 0))
