"""Fractal dimension by counting boxes: at every position of the grid, or the leg paper's way."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from angiometry.arrays import as_mask
from angiometry.datatypes.fractal import FractalDimension
from angiometry.errors import InputError
from angiometry.measurement.pixels import matching_mask, squared

METHODS = ("sliding", "hausdim")
SCALE_COUNT = 10
# The largest box is this many times the smallest, and fits this many times into the figure.
SCALE_RANGE = 6
BOXES_ACROSS = 9
# In a long, narrow figure the largest box still spans this many vessel widths, and pixels.
WIDTHS_IN_BOX = 8
PIXELS_IN_BOX = 28
SHORTEST_FIGURE = 48
# Pieces that hold no more than this share of the vessels, all together, are specks.
SPECK_SHARE = 0.01
# A slanting line's pixels are steps, which boxes touch a little less often than the line itself.
STAIRCASE_PX = 0.2
# Boxes hang over a figure's rim, which flattens the slope. The full correction (1) is exact for a
# filled square, and none (0) for a ring, which has no such rim.
OVERHANG = 0.6


def fractal_dimension(
    mask: ArrayLike,
    *,
    method: str = "sliding",
    region: ArrayLike | None = None,
    pixel_aspect: float = 1.0,
) -> FractalDimension:
    """How fully the vessels fill the plane: 1 for a line, 2 for a solid area.

    Args:
        method: "sliding" depends on the vessels alone. "hausdim" is the leg paper's count, on the
            mask's own pixels, and changes with their framing.
        region: (h, w), true where vessels count. "hausdim" is also cropped to its bounding box.
        pixel_aspect: a pixel's height over its width.
    """
    if method not in METHODS:
        raise InputError(f"The method is {' or '.join(map(repr, METHODS))}, not {method!r}.")
    vessels = as_mask(mask)
    if region is not None:
        inside = matching_mask(region, vessels.shape, "region")
        vessels = (vessels & inside)[_bounds(inside)]
    if not vessels.any():
        where = "mask" if region is None else "region"
        raise InputError(f"The {where} holds no vessel, so it has no fractal dimension.")

    square = squared(vessels, pixel_aspect)
    figure = _without_specks(square[_bounds(square)])
    largest = _largest_box(figure)
    if method == "hausdim":
        scales, counts = _grid_counts(vessels)
    else:
        scales, counts = _sliding_counts(figure, largest)
    x, y = np.log(scales), np.log(counts)
    slope, intercept = np.polyfit(x, y, 1)
    unexplained = np.var(y - slope * x) / np.var(y) if np.ptp(y) else 0
    return FractalDimension(
        dimension=float(-slope),
        method=method,
        scales_px=scales,
        counts=counts,
        intercept=float(intercept),
        r_squared=float(1 - unexplained),
        lacunarity=_lacunarity(figure, max(2, round(largest))),
    )


def _grid_counts(vessels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """hausDim's boxes, from single pixels up to one box that holds the padded mask."""
    if vessels.size == 1:
        raise InputError("The mask is a single pixel, too small for a fractal dimension.")
    counts = [np.count_nonzero(vessels)]
    while vessels.size > 1:
        vessels = np.pad(vessels, [(0, side % 2) for side in vessels.shape])
        vessels = vessels[::2] | vessels[1::2]
        vessels = vessels[:, ::2] | vessels[:, 1::2]
        counts.append(np.count_nonzero(vessels))
    return 2.0 ** np.arange(len(counts)), np.array(counts, float)


def _sliding_counts(figure: np.ndarray, largest: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean count over all positions of the grid, which is the dilated area over the box's.

    One distance transform gives the dilated area for every odd side.
    """
    if largest * BOXES_ACROSS < SHORTEST_FIGURE:
        raise InputError(
            f"The vessels span about {largest * BOXES_ACROSS:.0f} px, too few for a fractal "
            f"dimension. It needs at least {SHORTEST_FIGURE} px."
        )
    reach = int(largest / 2) + 2
    background = np.pad(~figure, reach, constant_values=True).view(np.uint8)
    distances = cv2.distanceTransform(background, cv2.DIST_C, 3)
    rings = cv2.calcHist([distances], [0], None, [reach], [0, reach]).ravel()
    odd = 2 * np.arange(reach) + 1 - STAIRCASE_PX
    sides = np.geomspace(largest / SCALE_RANGE, largest, SCALE_COUNT)
    areas = np.exp(np.interp(np.log(sides), np.log(odd), np.log(rings.cumsum(dtype=float))))
    return sides / (1 + OVERHANG * sides / (BOXES_ACROSS * largest)), areas / sides**2


def _largest_box(figure: np.ndarray) -> float:
    """A side that follows the figure's size, and neither its place nor its angle."""
    pixels = figure.view(np.uint8)
    moments = cv2.moments(pixels)
    spread = [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    # The sides of the rectangle that has the same second moments.
    short, long = np.sqrt(12 * np.linalg.eigvalsh(spread).clip(0) / moments["m00"] + 1)
    framed = np.pad(figure, 1)
    steps = sum(map(np.count_nonzero, (framed[1:] ^ framed[:-1], framed[:, 1:] ^ framed[:, :-1])))
    vessel_width = 2 * moments["m00"] / (steps * np.pi / 4)
    wanted = max(short / BOXES_ACROSS, WIDTHS_IN_BOX * vessel_width, PIXELS_IN_BOX)
    return float(min(wanted, long / BOXES_ACROSS))


def _without_specks(figure: np.ndarray) -> np.ndarray:
    _, labels = cv2.connectedComponents(figure.view(np.uint8))
    pieces = labels[figure]
    areas = np.bincount(pieces)
    rising = np.sort(areas)
    smallest_kept = rising[np.searchsorted(rising.cumsum(), SPECK_SHARE * len(pieces), "right")]
    kept = figure.copy()
    kept[figure] = areas[pieces] >= smallest_kept
    return kept[_bounds(kept)]


def _lacunarity(figure: np.ndarray, side: int) -> float:
    """Gliding-box lacunarity over the boxes that hold any vessel, so background plays no part."""
    framed = np.pad(figure, side // 2 + 1).view(np.uint8)
    masses = cv2.boxFilter(
        framed, cv2.CV_32F, (side, side), normalize=False, borderType=cv2.BORDER_CONSTANT
    )
    total = np.count_nonzero(figure) * side**2
    return float(cv2.norm(masses, cv2.NORM_L2SQR) * cv2.countNonZero(masses) / float(total) ** 2)


def _bounds(mask: np.ndarray) -> tuple[slice, slice]:
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask).view(np.uint8))
    return slice(top, top + height), slice(left, left + width)
