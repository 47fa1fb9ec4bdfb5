"""A mask to a measured tree."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from angiometry.arrays import Spacing, as_image, as_mask, as_spacing, stretched
from angiometry.datatypes.tree import Tree
from angiometry.errors import InputError
from angiometry.measurement.centrelines import Centrelines, centrelines_of
from angiometry.measurement.courses import courses_of, resolve_crossings
from angiometry.measurement.diameters import with_image_diameters
from angiometry.measurement.gaps import bridge_gaps
from angiometry.measurement.graph import Graph
from angiometry.measurement.occlusions import find_gaps
from angiometry.measurement.pixels import at_pixels, matching_mask, squared
from angiometry.measurement.records import Ruler, Survey
from angiometry.measurement.skeleton import skeleton_of, without_pinholes
from angiometry.measurement.stenoses import find_narrowings

THIN_BELOW = {"mm": 1.5, "px": 5.0}
# The trunk is the widest vessel that is at least this many of its own diameters long.
TRUNK_LENGTH = 4


def measure(
    mask: ArrayLike,
    *,
    image: ArrayLike | None = None,
    spacing_mm: float | Spacing | None = None,
    field: ArrayLike | None = None,
    pixel_aspect: float = 1.0,
) -> Tree:
    """Measure the vessels of a mask: branches, diameters, stenoses and possible occlusions.

    Args:
        image: what the mask was made from, with vessels dark. Diameters are read from it; without
            it they are the mask's own.
        spacing_mm: a pixel's size, as one number or (row, column). Without it, lengths are in
            pixel widths.
        field: (h, w), true where vessels could have been seen; by default everywhere.
        pixel_aspect: a pixel's height over its width, where there is no spacing to say so.
    """
    vessels = as_mask(mask)
    ruler = Ruler.of(vessels.shape, as_spacing(spacing_mm), pixel_aspect)
    grey = None if image is None else squared(_unit_image(image, vessels.shape), ruler.aspect)
    area, inside = vessels.size, None
    if field is not None:
        inside = matching_mask(field, vessels.shape, "field")
        vessels, area = vessels & inside, int(np.count_nonzero(inside))
        inside = squared(inside, ruler.aspect) if area < vessels.size else None
    density = float(np.count_nonzero(vessels) / max(area, 1))

    solid = without_pinholes(squared(vessels, ruler.aspect))
    graph = _graph_of(solid, inside, grey)
    courses = courses_of(graph)
    thin_below = THIN_BELOW[ruler.unit]
    if not courses:
        return Tree(ruler.unit, 0.0, density, 0, 0, 0, 0.0, thin_below, (), (), (), ())
    lines = centrelines_of(graph, courses, solid)
    trunk = _trunk_diameter(lines)
    if grey is not None:
        lines = with_image_diameters(lines, grey, solid, trunk)

    narrowings = find_narrowings(lines, trunk)
    survey = Survey(lines, ruler)
    stenoses = map(survey.stenosis, narrowings)
    occlusions = map(survey.occlusion, find_gaps(graph, lines, solid, grey, trunk))
    return Tree(
        unit=ruler.unit,
        length=sum(branch.length for branch in survey.branches),
        density=density,
        branch_count=len(survey.branches),
        branching_count=sum(node.kind == "branching" for node in survey.nodes),
        crossing_count=graph.crossings,
        thin_share=survey.share_thinner_than(thin_below),
        thin_below=thin_below,
        nodes=survey.nodes,
        branches=survey.branches,
        stenoses=tuple(sorted(stenoses, key=lambda stenosis: -stenosis.percent)),
        occlusions=tuple(sorted(occlusions, key=lambda occlusion: -occlusion.diameter)),
    )


def _unit_image(image: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    grey = as_image(image)
    if grey.shape != shape:
        raise InputError(f"The image has shape {grey.shape}, but the mask has {shape}.")
    return stretched(grey, *cv2.minMaxLoc(grey)[:2])


def _graph_of(solid: np.ndarray, inside: np.ndarray | None, grey: np.ndarray | None) -> Graph:
    skeleton = skeleton_of(solid)
    places = skeleton.places
    height, width = solid.shape
    x, y = places.real + 0.5, places.imag + 0.5
    clearances = np.minimum(np.minimum(x, width - x), np.minimum(y, height - y))
    if inside is not None:
        clearances = np.minimum(clearances, at_pixels(_depths(inside.view(np.uint8)), places))
    depths = _depths(solid)
    graph = Graph(skeleton, np.minimum(at_pixels(depths, places), clearances), clearances)
    graph.merge_junctions(within_radii=0)
    graph.prune()
    graph.settle_ends(depths)
    if grey is not None:
        bridge_gaps(graph, grey)
    resolve_crossings(graph)
    graph.merge_junctions(within_radii=1)
    return graph


def _depths(area: np.ndarray) -> np.ndarray:
    """Each pixel's way to the area's edge, which lies half a pixel short of the first one out."""
    return cv2.distanceTransform(area, cv2.DIST_L2, 5) - np.float32(0.5)


def _trunk_diameter(lines: Centrelines) -> float:
    falling = np.sort(lines.diameters)[::-1]
    long_enough = np.arange(len(falling)) >= TRUNK_LENGTH * falling
    return float(falling[long_enough.argmax() if long_enough.any() else len(falling) // 2])
