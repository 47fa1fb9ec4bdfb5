"""A quick look at one file: enough to tell which run it belongs to."""

import hashlib
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from angiometry.arrays import resized
from angiometry.errors import NotAnAngiogramError, ReadError
from angiometry.io.damage import reading
from angiometry.io.formats import Format, format_of, read_file

THUMBNAIL_SIDE = 64
# Consecutive frames of one run mostly correlate above this, and unrelated angiograms below it.
LEAST_LIKENESS = 0.42


@dataclass(frozen=True, eq=False)
class Glance:
    path: Path
    format: Format | None = None
    """None for a file that could not even be told apart."""
    is_one_frame: bool = False
    series: tuple[object, ...] = ()
    """What the files of one DICOM run have in common."""
    instance: float | None = None
    shape: tuple[int, ...] | None = None
    fingerprint: str | None = None
    """Of the first frame. Copies of a run share it, but so may others."""
    thumbnail: np.ndarray | None = None
    is_foreign: bool = False
    """It is sound, but no angiogram."""


def glance_at(path: Path) -> Glance | None:
    """None for a stray file, such as a CD's viewer or its DICOMDIR."""
    series: tuple[object, ...] = ()
    kind, instance, is_one_frame = None, None, False
    try:
        if (kind := format_of(path)) is None:
            return None
        if kind is Format.DICOM:
            if (place := _place_in_series(path)) is None:
                return None
            series, instance, is_one_frame = place
        is_one_frame |= kind is Format.PICTURE
        frames = read_file(path, most_frames=1).frames
    except ReadError as error:
        is_foreign = isinstance(error, NotAnAngiogramError)
        return Glance(path, kind, is_one_frame, series, instance, is_foreign=is_foreign)
    is_one_frame &= len(frames) == 1
    fingerprint = hashlib.sha256(frames[0].tobytes()).hexdigest()[:16]
    thumbnail = _thumbnail(frames[0]) if is_one_frame else None
    return Glance(
        path, kind, is_one_frame, series, instance, frames.shape[1:], fingerprint, thumbnail
    )


def look_like_one_run(glances: list[Glance]) -> bool:
    """Whether nearly every picture shows what the one before it showed, perhaps shifted."""
    if len({glance.shape for glance in glances} - {None}) != 1:
        return False
    pictures = [glance.thumbnail for glance in glances if glance.thumbnail is not None]
    pairs = list(pairwise(pictures))
    # A few pictures can resemble each other by chance, so they must do so more.
    alike = [likeness(*pair) > LEAST_LIKENESS * (1 + 1 / len(pairs)) for pair in pairs]
    return bool(alike) and sum(alike) >= 0.7 * len(alike)


def likeness(before: np.ndarray, after: np.ndarray) -> float:
    """The best correlation of one thumbnail's middle with the other.

    Only the middle counts, because unrelated pictures from one machine share their shutters.
    """
    quarter = THUMBNAIL_SIDE // 4
    middle = after[quarter:-quarter, quarter:-quarter]
    return float(cv2.matchTemplate(before, middle, cv2.TM_CCOEFF_NORMED).max())


def _thumbnail(frame: np.ndarray) -> np.ndarray | None:
    """The frame's fine structure; None for a blank one, which says nothing either way."""
    small = resized(frame.astype(np.float32), (THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    detail = cv2.GaussianBlur(small, (0, 0), 0.7) - cv2.GaussianBlur(small, (0, 0), 2)
    typical = np.percentile(np.abs(detail), 75)
    if np.ptp(small) <= 1e-3 * np.abs(small).max():
        return None
    # Clipping keeps one strong edge from deciding alone.
    return np.rint(127.5 + 127.5 * np.tanh(detail / (2 * typical + 1e-3 * np.ptp(small)))).astype(
        np.uint8
    )


def _place_in_series(path: Path) -> tuple[tuple[object, ...], float | None, bool] | None:
    from pydicom.uid import MediaStorageDirectoryStorage

    from angiometry.io.dicom.header import frame_count, number, read_header, storage_class, text
    from angiometry.io.dicom.pixels import transfer_syntax

    with reading("The header"), path.open("rb") as file:
        header = read_header(file)
        if storage_class(header) == MediaStorageDirectoryStorage:
            return None
        shared = (
            "SeriesInstanceUID",
            "SeriesNumber",
            "PatientID",
            "Modality",
            "ImageType",
            "Rows",
            "Columns",
        )
        series = (str(transfer_syntax(header)), *(text(header, keyword) for keyword in shared))
        return series, number(header, "InstanceNumber"), frame_count(header) == 1
