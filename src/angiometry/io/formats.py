"""Tells what kind of file a path is, and reads it."""

from dataclasses import replace
from enum import Enum
from pathlib import Path

import numpy as np

from angiometry.datatypes.run import Run
from angiometry.errors import ReadError
from angiometry.io.damage import reading
from angiometry.io.images import PICTURE_SUFFIXES, read_pages
from angiometry.io.limits import check_size
from angiometry.io.volumes import read_nifti, read_npy


class Format(Enum):
    DICOM = "DICOM"
    PICTURE = "picture"
    VIDEO = "video"
    NIFTI = "NIfTI"
    NUMPY = "NumPy array"


SUFFIXES = {
    **dict.fromkeys((".dcm", ".dicom", ".ima"), Format.DICOM),
    **dict.fromkeys(PICTURE_SUFFIXES, Format.PICTURE),
    **dict.fromkeys(
        (".mp4", ".m4v", ".avi", ".mov", ".mkv", ".mpg", ".mpeg", ".wmv", ".webm"), Format.VIDEO
    ),
    **dict.fromkeys((".nii", ".nii.gz"), Format.NIFTI),
    ".npy": Format.NUMPY,
}
# With no preamble, a file starts with a low element of group 2 or 8, in either byte order.
_BARE_DICOM_STARTS = tuple(
    group.to_bytes(2, order) + element.to_bytes(2, order)
    for group in (0x2, 0x8)
    for element in range(0x21)
    for order in ("little", "big")
)


def known_suffix(path: Path) -> str:
    return next((suffix for suffix in SUFFIXES if path.name.lower().endswith(suffix)), "")


def stem(path: Path) -> str:
    """The name without its suffix. The dots of a name like 1.2.840.7 start no suffix."""
    name = path.absolute().name
    return name[: len(name) - len(known_suffix(path))] or name


def format_of(path: Path) -> Format | None:
    """DICOM is known by its content, since it often has no suffix; the others by their suffix."""
    with reading("The file"), path.open("rb") as file:
        start = file.read(132)
    by_suffix = SUFFIXES.get(known_suffix(path))
    if start[128:] == b"DICM" or (by_suffix is None and start.startswith(_BARE_DICOM_STARTS)):
        return Format.DICOM
    if by_suffix and not start:
        raise ReadError("The file is empty.")
    if by_suffix is Format.DICOM and not start.startswith(_BARE_DICOM_STARTS):
        raise ReadError("It is named like a DICOM file, but it is damaged or something else.")
    return by_suffix


def read_file(path: Path, most_frames: int | None = None) -> Run:
    """One file's run, as stored. `most_frames` lets the slower formats stop early."""
    match kind := format_of(path):
        case Format.DICOM:
            from angiometry.io.dicom.acquisition import read_dicom

            return read_dicom(path, most_frames)
        case Format.VIDEO:
            from angiometry.io.video import read_video

            with path.open("rb") as file:
                return read_video(file, most_frames)
        case None:
            raise ReadError("It is not DICOM, a picture, a video, NIfTI or a NumPy array.")
    reader = {Format.PICTURE: read_pages, Format.NIFTI: read_nifti, Format.NUMPY: read_npy}[kind]
    return Run(reader(path), encoding=kind.value)


def read_files(paths: tuple[Path, ...]) -> Run:
    """A run that is one file, or one file a frame, in order."""
    if len(paths) == 1:
        return read_file(paths[0])
    first = _read_frame(paths, 0)
    _, height, width = first.frames.shape
    check_size(len(paths), height, width, first.frames.itemsize)
    frames = np.empty((len(paths), *first.frames.shape[1:]), first.frames.dtype)
    for index in range(len(paths)):
        frame = (_read_frame(paths, index) if index else first).frames
        if (frame.shape, frame.dtype) != ((1, *frames.shape[1:]), frames.dtype):
            raise ReadError(f"Frame {index + 1} differs in size or depth from the first.")
        frames[index] = frame[0]
    return replace(first, frames=frames, frame_times_ms=None, mask_frames=())


def _read_frame(paths: tuple[Path, ...], index: int) -> Run:
    try:
        return read_file(paths[index])
    except ReadError as error:
        raise type(error)(f"Frame {index + 1} of {len(paths)}: {error}") from None
