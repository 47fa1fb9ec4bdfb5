"""The pictures of a case, as 8-bit arrays."""

from typing import NamedTuple

import cv2
import numpy as np

from angiometry.arrays import resized, stretched
from angiometry.datatypes.analysis import Analysis

VESSEL, REGION = (0, 214, 201), (255, 255, 255)
STENOSIS, OCCLUSION = (255, 176, 32), (255, 77, 109)
FILL_OPACITY, EDGE_OPACITY = 0.3, 0.85
THUMBNAIL_SIDE = 192


class Window(NamedTuple):
    black: float
    white: float
    gamma: float


def display_range(image: np.ndarray, field: np.ndarray) -> Window:
    """How to show an image. One whose lungs outshine the rest has its dark parts lifted."""
    inside = image[::2, ::2][field[::2, ::2]]
    low, middle, high = np.percentile(inside if inside.size else image, (0.05, 50, 99.9)).tolist()
    # A little room at both ends keeps the darkest vessel and a flat background from clipping.
    margin = 0.04 * (high - low) or 1
    shade = (middle - low + margin) / (high - low + 2 * margin)
    return Window(low - margin, high + margin, float(np.clip(np.log(0.5) / np.log(shade), 0.6, 1)))


def for_display(image: np.ndarray, window: Window) -> np.ndarray:
    unit = stretched(image, window.black, window.white)
    return cv2.convertScaleAbs(unit ** np.float32(window.gamma), alpha=255)


def mask_layer(mask: np.ndarray) -> np.ndarray:
    """RGBA: a tint that lets the vessel show through, with a firm edge."""
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    inner = cv2.erode(mask.view(np.uint8), cross)
    palette = np.array(
        [(0, 0, 0, 0), (*VESSEL, 255 * EDGE_OPACITY), (*VESSEL, 255 * FILL_OPACITY)], np.uint8
    )
    return palette.take(mask + inner, axis=0)


def outlines(area: np.ndarray) -> list[np.ndarray]:
    """Each border of a boolean area, as (n, 2) points."""
    contours, _ = cv2.findContours(area.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return [contour[:, 0] for contour in contours]


def overlay(analysis: Analysis) -> np.ndarray:
    """RGB: the image with its mask, its region and a ring around each finding."""
    still, mask = analysis.still, analysis.mask
    grey = for_display(still.image, display_range(still.image, still.field))
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    tint = mask_layer(mask)[mask].astype(np.float32)
    picture[mask] = picture[mask] + (tint[:, :3] - picture[mask]) * tint[:, 3:] / 255
    stroke = max(1, round(still.frame_side / 400))
    if analysis.region is not None:
        cv2.polylines(picture, outlines(analysis.region), True, REGION, stroke)
    if tree := analysis.tree:
        for findings, colour in ((tree.stenoses, STENOSIS), (tree.occlusions, OCCLUSION)):
            for finding in findings:
                centre = round(finding.x), round(finding.y)
                cv2.circle(picture, centre, still.frame_side // 32, colour, stroke + 1, cv2.LINE_AA)
    return picture


def thumbnail_jpeg(picture: np.ndarray) -> bytes:
    scale = THUMBNAIL_SIDE / max(picture.shape[:2])
    small = resized(picture, tuple(max(1, round(side * scale)) for side in picture.shape[:2]))
    return cv2.imencode(".jpg", small[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
