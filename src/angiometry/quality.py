"""Checks that send a case to review, each with its reason in words."""

import cv2
import numpy as np

from angiometry.datatypes.analysis import Still
from angiometry.datatypes.mosaic import Mosaic
from angiometry.datatypes.segmentation import Segmentation

# Areas are shares of a square frame, so that they hold for any frame size and for mosaics.
LEAST_VESSEL_AREA = 0.003
LEAST_TREE_AREA = 0.012
MOST_COVERAGE = 0.35
LEAST_CONTRAST_TO_NOISE = 2.0
# The share of the mask that its largest pieces must hold. Both legs may be in one image.
LEAST_CONNECTED, MAIN_PIECES = 0.7, 3
# How far the mask's mean probability lies on the way from the threshold to 1.
LEAST_SURENESS = 0.55
LEAST_GREY_LEVELS = 8
LONGEST_PAN_MM = 250


def why_nothing_to_measure(
    still: Still, found: Segmentation | None, measured: np.ndarray
) -> str | None:
    """`found` is None for a corrected mask, and `measured` is the mask within the region."""
    if np.ptp(still.image) == 0:
        return "The image is blank."
    if found:
        areas = _piece_areas(found.mask) / still.frame_side**2
        # Specks, and slivers of bone or wire, are no vessels.
        if areas[0] < LEAST_VESSEL_AREA or (areas.sum() < LEAST_TREE_AREA and _is_unsure(found)):
            return "No vessels were found."
    return None if measured.any() else "The mask holds no vessels where it is to be measured."


def doubts_about_mask(still: Still, found: Segmentation) -> list[str]:
    """For a network's mask that holds vessels."""
    areas = _piece_areas(found.mask)
    is_drawing = np.unique(still.image[::4, ::4]).size < LEAST_GREY_LEVELS
    doubts = []
    if is_drawing or areas.sum() > MOST_COVERAGE * still.field.sum():
        doubts.append("The image does not look like an angiogram.")
    elif _is_unsure(found):
        doubts.append("The network is unsure: the vessels are faint, or this is no angiogram.")
    elif areas.sum() < LEAST_TREE_AREA * still.frame_side**2:
        doubts.append("There is little contrast agent: only a small piece of vessel shows.")
    elif contrast_to_noise(still.image, found.mask, still.field) < LEAST_CONTRAST_TO_NOISE:
        doubts.append("There is little contrast agent: the vessels barely stand out.")
    if (connected := areas[:MAIN_PIECES].sum() / areas.sum()) < LEAST_CONNECTED:
        doubts.append(f"The mask is broken up: its largest pieces hold only {connected:.0%}.")
    return doubts


def doubts_about_joins(mosaic: Mosaic, first_frame: int) -> list[str]:
    from angiometry.composition.stitching import WEAK_JOIN

    weak = np.flatnonzero(mosaic.confidence < WEAK_JOIN) + first_frame
    if not weak.size:
        return []
    others = f", and {weak.size - 1} more" if weak.size > 1 else ""
    return [f"The mosaic has a weak join between frames {weak[0]} and {weak[0] + 1}{others}."]


def doubts_about_table(table_mm: np.ndarray | None, frames: tuple[int, int]) -> list[str]:
    """For a run that was not seen to move. The header alone is too often wrong to decide."""
    if table_mm is None:
        return []
    travel = np.hypot(*np.ptp(table_mm[frames[0] - 1 : frames[1]], axis=0))
    if travel < LONGEST_PAN_MM:
        return []
    return [
        f"The header says that the table moves by {travel:.0f} mm, but the frames do not show it. "
        "Only one was measured."
    ]


def contrast_to_noise(image: np.ndarray, mask: np.ndarray, field: np.ndarray) -> float:
    """How far the vessels lie below what is around them, in units of that ground's own scatter."""
    grey = cv2.GaussianBlur(image.astype(np.float32), (0, 0), 1)
    ground = field & (cv2.dilate(mask.view(np.uint8), np.ones((5, 5), np.uint8)) == 0)
    window = (min(image.shape) // 16 | 1,) * 2
    weight = cv2.blur(ground.astype(np.float32), window)
    darkness = cv2.blur(grey * ground, window) / np.maximum(weight, 1e-3) - grey
    on, beside = darkness[mask & (weight > 0.05)], darkness[ground & (weight < 0.99)]
    if not (on.size and beside.size):
        return np.inf
    return float(on.mean() / max(1.4826 * np.median(np.abs(beside)), 1e-9))


def _is_unsure(found: Segmentation) -> bool:
    within = found.probability[found.mask]
    threshold = within.min()
    return bool(within.mean() < threshold + LEAST_SURENESS * (1 - threshold))


def _piece_areas(mask: np.ndarray) -> np.ndarray:
    """Largest first, and a single 0 for an empty mask."""
    stats = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2]
    return np.sort(np.append(stats[1:, cv2.CC_STAT_AREA], 0))[::-1]
