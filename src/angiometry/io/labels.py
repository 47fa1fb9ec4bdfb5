"""Finds the images in a labelled folder, and each one's mask, however the labels were saved."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from angiometry.arrays import as_mask
from angiometry.errors import InputError, ReadError
from angiometry.io.annotations import MaskReader, read_coco, read_yolo
from angiometry.io.formats import known_suffix, read_file, stem
from angiometry.io.images import PICTURE_SUFFIXES, read_mask

LABEL_FOLDERS = ("masks", "labels", "annotations")
PART_NAMES = {"train": ("train",), "val": ("val", "valid", "validation"), "test": ("test",)}
_MASK_ENDING = re.compile(r"[_ .-](mask|gt|seg|label)$", re.IGNORECASE)
LARGEST_VESSEL_SHARE = 0.6


@dataclass(frozen=True)
class Case:
    name: str
    file: Path
    mask: MaskReader

    def read(self) -> tuple[np.ndarray, np.ndarray]:
        """The image, with its vessels dark, and its boolean mask."""
        with naming(self.file.name):
            image = read_frame(self.file)
        with naming(f"The label of {self.file.name}"):
            mask = self.mask(image.shape)
            if mask.mean() > LARGEST_VESSEL_SHARE:
                raise ReadError(
                    f"It marks {mask.mean():.0%} of the image. Vessels must be white, on black."
                )
        return (image.max() - image if _shows_bright(image, mask) else image), mask


def find_cases(folder: Path, labels: Path | None = None) -> list[Case]:
    """The images in `folder/images` or in `folder` itself. Each must have a label."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    images = folder / "images" if (folder / "images").is_dir() else folder
    files = _by_stem([file for file in _files(images) if not _MASK_ENDING.search(stem(file))])
    if not files:
        hint = ", or name one of its parts, such as test" if find_parts(folder) else ""
        raise InputError(f"{folder} holds no images. Put them in {folder / 'images'}{hint}.")
    masks = find_masks(labels) if labels else _masks_near(folder, images)
    require(list(files), set(masks), "label")
    return [Case(name, file, masks[name]) for name, file in files.items()]


def find_parts(folder: Path) -> dict[str, Path]:
    """The folders for "train", "val" and "test", in a set that comes already split."""
    return {
        part: place
        for part, names in PART_NAMES.items()
        for name in names
        for place in (folder / "images" / name, folder / name)
        if place.is_dir()
    }


def find_masks(place: Path) -> dict[str, MaskReader]:
    """By image name: the masks in a COCO file, or in a folder of pictures, YOLO or COCO files."""
    if not place.exists():
        raise InputError(f"{place} does not exist.")
    if place.is_file():
        return read_coco(place)
    return _outlines_in(place) | _pictures(_files(place))


def find_files(folder: Path) -> dict[str, Path]:
    """Another tool's pictures or arrays, by the name of the image that each belongs to."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    return _by_stem(_files(folder))


def read_frame(file: Path, shape: tuple[int, ...] | None = None) -> np.ndarray:
    frames = read_file(file).frames
    if len(frames) > 1:
        raise ReadError(f"It has {len(frames)} frames. Save the labelled one as a picture.")
    return _checked(frames[0], shape or frames.shape[1:])


def require(names: Sequence[str], present: set[str], what: str) -> None:
    if missing := [name for name in names if name not in present]:
        shown = ", ".join(missing[:5]) + (" and more" if len(missing) > 5 else "")
        raise InputError(
            f"{len(missing)} of {len(names)} images have no {what}: {shown}. "
            f"Each {what} must be named like its image."
        )


@contextmanager
def naming(what: str) -> Iterator[None]:
    try:
        yield
    except ReadError as error:
        raise ReadError(f"{what}: {error}") from None


def _masks_near(folder: Path, images: Path) -> dict[str, MaskReader]:
    places = [folder / name for name in LABEL_FOLDERS]
    if images.parent.name == "images":  # YOLO's layout: images/train beside labels/train
        places += [images.parent.with_name(name) / images.name for name in LABEL_FOLDERS]
    for place in places:
        if place.is_dir() and (masks := find_masks(place)):
            return masks
    beside = [file for file in _files(images) if _MASK_ENDING.search(stem(file))]
    return _outlines_in(folder) | _pictures(beside)


def _outlines_in(folder: Path) -> dict[str, MaskReader]:
    masks: dict[str, MaskReader] = {
        file.stem: partial(read_yolo, file) for file in folder.glob("*.txt")
    }
    for file in sorted(folder.glob("[!.]*.json")):
        listed = read_coco(file)
        if twice := listed.keys() & masks.keys():
            raise InputError(f"{folder} labels {min(twice)} twice. Name the one file to use.")
        masks |= listed
    return masks


def _pictures(files: list[Path]) -> dict[str, MaskReader]:
    return {name: partial(_read_picture, file) for name, file in _by_stem(files).items()}


def _read_picture(file: Path, shape: tuple[int, ...]) -> np.ndarray:
    if known_suffix(file) in PICTURE_SUFFIXES:
        return _checked(read_mask(file), shape)
    return as_mask(read_frame(file, shape))


def _checked(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if pixels.shape != shape:
        raise ReadError(
            f"It is {pixels.shape[1]} by {pixels.shape[0]} px, "
            f"but the image is {shape[1]} by {shape[0]} px."
        )
    return pixels


def _files(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.glob("[!.]*")) if known_suffix(file) and file.is_file()]


def _by_stem(files: list[Path]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    for file in files:
        first = found.setdefault(_MASK_ENDING.sub("", stem(file)), file)
        if first != file:
            raise InputError(f"{first.name} and {file.name} have the same name. Remove one.")
    return found


def _shows_bright(image: np.ndarray, mask: np.ndarray) -> bool:
    around = cv2.dilate(mask.view(np.uint8), np.ones((9, 9), np.uint8)).view(bool) & ~mask
    return bool(around.any() and image[mask].mean() > image[around].mean())
