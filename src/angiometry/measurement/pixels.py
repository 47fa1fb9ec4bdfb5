"""Brings masks and images on to square pixels, and reads them between pixels.

Throughout this package a place is a complex number, x + iy, so that a direction is a number of
size 1 and a quarter turn is a factor of 1j.
"""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from angiometry.arrays import as_mask
from angiometry.errors import InputError

GREATEST_ASPECT = 10
# OpenCV's remap takes and gives no side longer than this.
REMAP_LIMIT = 32_766


def matching_mask(pixels: ArrayLike, shape: tuple[int, ...], name: str) -> np.ndarray:
    mask = as_mask(pixels)
    if mask.shape != shape:
        raise InputError(f"The {name} has shape {mask.shape}, but the mask has {shape}.")
    return mask


def square_shape(shape: tuple[int, ...], aspect: float) -> tuple[int, int]:
    """The (h, w) that has square pixels. The coarser axis grows, so no detail is lost."""
    if not (isinstance(aspect, int | float | np.number) and aspect >= 1 / GREATEST_ASPECT):
        aspect = np.inf
    if aspect > GREATEST_ASPECT:
        raise InputError(
            f"A pixel's height over its width must lie between {1 / GREATEST_ASPECT} and "
            f"{GREATEST_ASPECT}. Check the spacing or the pixel aspect; square pixels have 1."
        )
    return round(shape[0] * max(aspect, 1)), round(shape[1] / min(aspect, 1))


def squared(pixels: np.ndarray, aspect: float) -> np.ndarray:
    """A mask or an image on square pixels."""
    shape = square_shape(pixels.shape, aspect)
    if shape == pixels.shape:
        return pixels
    if pixels.dtype == bool:
        return cv2.resize(pixels * np.uint8(255), shape[::-1]) > 127
    return cv2.resize(pixels.astype(np.float32), shape[::-1], interpolation=cv2.INTER_CUBIC)


def as_rows(places: np.ndarray) -> np.ndarray:
    """Places as (..., 2) of (x, y)."""
    return np.stack([places.real, places.imag], axis=-1)


def at_pixels(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The values of the nearest pixels."""
    rows = np.rint(places.imag).astype(np.intp).clip(0, image.shape[0] - 1)
    columns = np.rint(places.real).astype(np.intp).clip(0, image.shape[1] - 1)
    return image[rows, columns]


def sampled(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Values at (n, m) places, interpolated, in the image's own type. The border runs on."""
    if max(image.shape) > REMAP_LIMIT:
        corners = as_rows(places).reshape(-1, 2)
        last = np.subtract(image.shape[::-1], 1)
        left, top = corners.min(axis=0).clip(0, last).astype(int)
        right, bottom = corners.max(axis=0).clip(0, last).astype(int) + 2
        image, places = image[top:bottom, left:right], places - complex(left, top)
    if max(*image.shape, len(places)) > REMAP_LIMIT:
        return np.concatenate([sampled(image, half) for half in np.array_split(places, 2)])
    where = np.ascontiguousarray(places, np.complex64)[..., None].view(np.float32)
    return cv2.remap(image, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
