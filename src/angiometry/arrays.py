"""Checks and conversions for the arrays that users pass in."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from angiometry.errors import InputError

Spacing = tuple[float, float]
"""A pixel's size as (row, column): the vertical step first, as in DICOM."""

LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def as_grey(pixels: ArrayLike) -> np.ndarray:
    """A finite grey image (h, w) or stack (n, h, w) as uint8, uint16 or float32.

    A last axis of 3 or 4 is colour. Grey values keep their meaning; nothing is rescaled.
    """
    array = np.asarray(pixels)
    if array.dtype.kind not in "buif":
        raise InputError(
            f"Expected an array of pixels, not {type(pixels).__name__} of {array.dtype}. "
            "To open a file, use angiometry.read."
        )
    if array.ndim in (3, 4) and array.shape[-1] in (1, 3, 4):
        array = without_colour(array)
    if array.ndim not in (2, 3) or not array.size:
        raise InputError(f"Expected an image (h, w) or a stack (n, h, w), not shape {array.shape}.")
    if array.dtype not in (np.uint8, np.uint16):
        with np.errstate(over="ignore"):
            array = array.astype(np.float32, copy=False)
        if not (np.isfinite(array.min()) and np.isfinite(array.max())):
            raise InputError("The image holds NaN or infinite values.")
    return np.ascontiguousarray(array)


def as_image(pixels: ArrayLike) -> np.ndarray:
    """`as_grey` for steps that take one image only."""
    image = as_grey(pixels)
    if image.ndim == 3 and len(image) > 1:
        raise InputError(f"Expected one image (h, w), not a stack of {len(image)}.")
    return image.reshape(image.shape[-2:])


def as_mask(pixels: ArrayLike) -> np.ndarray:
    """A boolean (h, w) mask from booleans, 0/1, 0/255, class numbers or probabilities."""
    array = np.asarray(pixels)
    if array.ndim == 2 and array.dtype == bool and array.size:
        return np.ascontiguousarray(array)
    if array.ndim == 3 and array.shape[-1] in (3, 4):
        array = array[..., :3].max(axis=-1)
    values = as_image(array)
    top = values.max()
    if array.dtype.kind == "f" and top <= 1:
        return values > 0.5
    return values > (top / 2 if _has_soft_edges(values) else 0)


def _has_soft_edges(values: np.ndarray) -> bool:
    """Whether the low values are only a fringe, and not classes that cover areas of their own."""
    low = (values > 0) & (values <= values.max() / 2)
    if values.max() < 64 or not low.any():
        return False
    levels = values.astype(np.float32)
    flat = cv2.morphologyEx(levels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) == 0
    # JPEG leaves flat blocks of near-black behind, which are no class.
    solid = flat & low & (values > values.max() / 32)
    return bool(np.count_nonzero(solid) < 0.25 * np.count_nonzero(low))


def as_spacing(spacing_mm: float | Spacing | None) -> Spacing | None:
    """(row, column) spacing from one number or two."""
    if spacing_mm is None:
        return None
    try:
        row, column = np.broadcast_to(np.asarray(spacing_mm, float), 2)
    except (TypeError, ValueError):
        row = column = np.nan
    if not (0 < row < np.inf and 0 < column < np.inf):
        raise InputError(
            f"A spacing is one or two positive numbers of millimetres, not {spacing_mm!r}."
        )
    return float(row), float(column)


def without_colour(pixels: np.ndarray) -> np.ndarray:
    """Luminance of (..., channels) pixels, in their own type. Alpha is dropped."""
    if pixels.shape[-1] < 3:
        return pixels[..., 0]
    grey = pixels[..., :3] @ LUMA
    return grey if pixels.dtype.kind == "f" else np.rint(grey).astype(pixels.dtype)


def resized(image: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The image at (h, w): averaged when it shrinks, interpolated when it grows."""
    if image.shape == shape:
        return image
    how = cv2.INTER_AREA if shape[0] < image.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(image, (shape[1], shape[0]), interpolation=how)


def stretched(image: np.ndarray, low: float, high: float) -> np.ndarray:
    """Float32 in 0..1, with `low` at 0 and `high` at 1."""
    unit = np.subtract(image, low, dtype=np.float32)
    unit *= np.float32(1 / (high - low) if high > low else 0)
    return np.clip(unit, 0, 1, out=unit)
