"""Brings an image of any size to the network's scale, and its probabilities back."""

from itertools import product

import cv2
import numpy as np

from angiometry.arrays import resized
from angiometry.segmentation.model import Model
from angiometry.segmentation.preparation import PREPARATIONS, SIDE_MULTIPLE, to_unit

# Longer images are cut into overlapping tiles, which bounds the network's memory.
LONGEST_WHOLE = 1024
OVERLAP = 192
# Frames up to this many times the model's side are not shrunk: training zooms about as far, and
# shrinking loses the thinnest vessels.
KEPT_UP_TO = 1.6


def predict(image: np.ndarray, model: Model, frame_side: int) -> np.ndarray:
    """Vessel probabilities on the image's own grid.

    `frame_side` is the shorter side of the frames that the image came from: a mosaic is scaled
    like its frames, never by its length.
    """
    height, width = working_shape(image.shape, frame_side, model.frame_side)
    working = to_unit(resized(image, (height, width)))
    if height % SIDE_MULTIPLE or width % SIDE_MULTIPLE:
        below, right = -height % SIDE_MULTIPLE, -width % SIDE_MULTIPLE
        working = cv2.copyMakeBorder(working, 0, below, 0, right, cv2.BORDER_REFLECT_101)
    prepared = PREPARATIONS[model.preparation](working)
    return resized(_blend_tiles(prepared, model)[:height, :width], image.shape)


def working_shape(shape: tuple[int, ...], frame_side: int, model_side: int) -> tuple[int, ...]:
    """The size at which a network that was made for frames of `model_side` sees an image."""
    if model_side <= frame_side <= KEPT_UP_TO * model_side:
        return shape
    return tuple(max(1, round(side * model_side / frame_side)) for side in shape)


def _blend_tiles(prepared: np.ndarray, model: Model) -> np.ndarray:
    shape = prepared.shape[1:]
    side = model.tile_side or LONGEST_WHOLE
    if max(shape) <= side:
        return model.network.probability(prepared)
    overlap = min(OVERLAP, side // 2)
    tile = [min(side, length) for length in shape]
    weight = np.outer(*(_fade(length, overlap) for length in tile))
    total, weights = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    starts = ([*range(0, length - side, side - overlap), max(length - side, 0)] for length in shape)
    for top, left in product(*starts):
        rows, columns = slice(top, top + tile[0]), slice(left, left + tile[1])
        piece = np.ascontiguousarray(prepared[:, rows, columns])
        total[rows, columns] += weight * model.network.probability(piece)
        weights[rows, columns] += weight
    return np.clip(total / weights, 0, 1)


def _fade(length: int, overlap: int) -> np.ndarray:
    """Weights that vanish towards a tile's ends, where the network sees only half the scene."""
    from_end = np.minimum(np.arange(length), np.arange(length)[::-1]) + 1
    return np.minimum(from_end / overlap, 1).astype(np.float32) ** 2
