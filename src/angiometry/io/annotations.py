"""Masks from the files that labelling tools write: COCO and YOLO. Every class counts as vessel."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from angiometry.errors import ReadError
from angiometry.io.damage import reading
from angiometry.io.formats import stem

MaskReader = Callable[[tuple[int, ...]], np.ndarray]
"""Gives the boolean mask for an image of the shape (h, w)."""

_BOXES_ONLY = "It holds boxes, not outlines. Export the labels for segmentation."


def read_coco(path: Path) -> dict[str, MaskReader]:
    """Each listed image's mask, by the stem of its name. Other kinds of JSON give none."""
    with reading(path.name):
        document = json.loads(path.read_bytes())
        if not (isinstance(document, dict) and {"images", "annotations"} <= document.keys()):
            return {}
        # Annotations' own ids are not looked at: published sets repeat them.
        regions = defaultdict(list)
        for annotation in document["annotations"]:
            regions[annotation["image_id"]].append(annotation.get("segmentation"))
        images = document["images"]
        masks: dict[str, MaskReader] = {
            stem(Path(PureWindowsPath(image["file_name"]).name)): partial(
                _coco_mask, regions[image["id"]], (image["height"], image["width"])
            )
            for image in images
        }
        if min(len(masks), len({image["id"] for image in images})) < len(images):
            raise ReadError(f"{path.name} lists two images with the same name or the same id.")
        return masks


def read_yolo(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """Each line is a class, and then a polygon's x and y as shares of the image's sides."""
    with reading("The YOLO file"):
        lines = [line.split()[1:] for line in path.read_text("utf-8-sig").splitlines()]
        if any(len(numbers) == 4 for numbers in lines):
            raise ReadError(_BOXES_ONLY)
        # A prediction's line ends with its confidence.
        polygons = [np.array(line[: len(line) // 2 * 2], float).reshape(-1, 2) for line in lines]
        if not all(np.all(np.abs(polygon) < 2) for polygon in polygons):
            raise ReadError("Its coordinates must lie between 0 and 1, not be pixels.")
        return _filled((polygon * shape[::-1] for polygon in polygons), shape)


def _coco_mask(regions: list[Any], drawn_on: tuple[int, ...], shape: tuple[int, ...]) -> np.ndarray:
    if drawn_on != shape:
        raise ReadError(
            f"It was labelled at {drawn_on[1]} by {drawn_on[0]} px, "
            f"but the image is {shape[1]} by {shape[0]} px."
        )
    if not all(regions):
        raise ReadError(_BOXES_ONLY)
    mask = np.zeros(shape, bool)
    with reading("The COCO annotation"):
        for region in regions:
            if isinstance(region, dict):
                mask |= _from_runs(region["counts"], shape)
            else:
                mask |= _filled((np.reshape(polygon, (-1, 2)) for polygon in region), shape)
    return mask


def _filled(polygons: Iterable[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """The pixels whose centres lie inside. (0, 0) is the first pixel's corner in both formats."""
    # OpenCV also fills every pixel that the outline touches, which widens thin vessels.
    from skimage.draw import polygon as pixels_inside

    mask = np.zeros(shape, bool)
    for polygon in polygons:
        if len(polygon) >= 3:
            # The offset's odd end keeps an edge from passing exactly through pixel centres.
            x, y = polygon.T - 0.49999
            mask[pixels_inside(y, x, shape)] = True
    return mask


def _from_runs(counts: list[int] | str, shape: tuple[int, ...]) -> np.ndarray:
    """Runs of background and vessel in turn, down the columns."""
    runs = _unpacked(counts) if isinstance(counts, str) else counts
    if sum(runs) != shape[0] * shape[1]:
        raise ReadError("Its run lengths do not add up to the image's size.")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(shape, order="F")


def _unpacked(text: str) -> list[int]:
    """COCO packs five bits into a character, with a sixth that says that more follow."""
    runs: list[int] = []
    value = bits = 0
    for code in (ord(character) - 48 for character in text):
        value, bits = value | (code & 0x1F) << bits, bits + 5
        if not code & 0x20:
            signed = value - (1 << bits) if code & 0x10 else value
            runs.append(signed + (runs[-2] if len(runs) > 2 else 0))
            value = bits = 0
    return runs
