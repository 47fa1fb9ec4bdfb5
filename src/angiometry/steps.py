"""The public steps that need more than one stage."""

from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from angiometry.arrays import as_grey, as_mask
from angiometry.choices import Grouping, Polarity, check_choice, check_threshold
from angiometry.composition.field import find_field
from angiometry.composition.polarity import turned_over, vessels_are_bright
from angiometry.datatypes.mosaic import Mosaic
from angiometry.datatypes.run import Run
from angiometry.datatypes.segmentation import Segmentation
from angiometry.errors import InputError, ReadError
from angiometry.segmentation.model import load_model
from angiometry.segmentation.prediction import predict

SMALLEST_SIDE = 32


def read(
    path: str | PathLike[str], *, vessels: Polarity = "auto", folders: Grouping = "auto"
) -> Run:
    """The run in a file, or in a folder of its frames, with the vessels dark.

    `vessels` says how the file shows them. By default that is judged from the pixels.
    `folders="run"` takes a folder's pictures for one run, even if they look unrelated.
    """
    from angiometry.io.discovery import only_run_in
    from angiometry.io.formats import read_files

    check_choice("vessels", vessels, Polarity)
    check_choice("folders", folders, Grouping)
    place = Path(path)
    try:
        run = read_files(only_run_in(place, folders) if place.is_dir() else (place,))
    except ReadError as error:
        raise type(error)(f"{place.name}: {error}") from None
    return with_dark_vessels(run, vessels, in_place=True)


def segment(
    image: ArrayLike | Run | Mosaic,
    *,
    model: str | PathLike[str] | None = None,
    threshold: float | None = None,
    field: ArrayLike | None = None,
    frame_side: int | None = None,
) -> Segmentation:
    """Find the vessels, which must be dark, in an image, a stack, a run or a mosaic.

    Args:
        model: a folder written by `angiometry train`; by default the shipped network.
        threshold: the probability above which a pixel is vessel; by default the model's own.
        field: (h, w), true where vessels may lie; by default the exposed field.
        frame_side: the shorter side of the frames that the image was cut or stitched from.
    """
    if isinstance(image, Mosaic):
        field = image.valid if field is None else field
        frame_side = frame_side or min(image.frame_shape)
        image = image.image
    elif isinstance(image, Run):
        field = exposed_field(image) if field is None else field
        image = image.frames
    pixels = as_grey(image)
    shape = pixels.shape[-2:]
    check_large_enough(shape)
    inside = find_field(pixels) if field is None else as_mask(field)
    if inside.shape != shape:
        raise InputError(f"The field has shape {inside.shape}, but the image has {shape}.")
    loaded = load_model(model)
    threshold = loaded.threshold if threshold is None else threshold
    check_threshold(threshold)

    probability = np.empty(pixels.shape, np.float32)
    for frame, out in zip(pixels.reshape(-1, *shape), probability.reshape(-1, *shape), strict=True):
        np.multiply(predict(frame, loaded, frame_side or min(shape)), inside, out=out)
    return Segmentation(probability > threshold, probability, inside)


def exposed_field(run: Run) -> np.ndarray:
    """Where both the pixels and the header's shutters say that the detector was exposed."""
    found = find_field(run.frames)
    return found if run.shutter is None else found & run.shutter


def with_dark_vessels(run: Run, vessels: Polarity, in_place: bool = False) -> Run:
    if vessels == "bright" or (vessels == "auto" and _shows_bright_vessels(run)):
        return replace(run, frames=turned_over(run.frames, in_place), inverted=True)
    return run


def check_large_enough(shape: tuple[int, ...]) -> None:
    if min(shape) < SMALLEST_SIDE:
        raise InputError(
            f"The image is {shape[1]} by {shape[0]} px, too small to show vessels. "
            f"Each side needs at least {SMALLEST_SIDE} px."
        )


def _shows_bright_vessels(run: Run) -> bool:
    if min(run.frames.shape[1:]) < SMALLEST_SIDE:
        return False
    # The surround may be black or white, and must not count either way.
    field = exposed_field(run) & find_field(turned_over(run.frames[len(run.frames) // 2]))
    return vessels_are_bright(
        run.frames, field, lambda image: segment(image, field=field).probability
    )
