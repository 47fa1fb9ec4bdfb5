"""The files that `stitch`, `segment` and `enhance` write."""

from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import numpy as np

from angiometry.datatypes.mosaic import Mosaic
from angiometry.errors import InputError
from angiometry.io.formats import known_suffix
from angiometry.io.images import full_range, png_bytes
from angiometry.io.tables import csv_bytes

_SUFFIXES = (".png", ".tif", ".tiff", ".npy")
_POSE_COLUMNS = ("frame", "left_px", "top_px", "rotation_deg", "confidence")


def is_folder(out: Path) -> bool:
    return out.is_dir() or not known_suffix(out)


def check_output(out: Path) -> None:
    if not is_folder(out) and known_suffix(out) not in _SUFFIXES:
        raise InputError(f"Write to a .png, .tif or .npy file or to a folder, not to {out.name}.")


def picture_files(out: Path, name: str, pictures: Sequence[np.ndarray]) -> dict[Path, bytes]:
    """In a folder, each picture is a PNG named after its run and its frame."""
    if not is_folder(out):
        return {out: _encoded(pictures, out.suffix.lower())}
    if len(pictures) == 1:
        return {out / f"{name}.png": _encoded(pictures, ".png")}
    digits = len(str(len(pictures)))
    return {out / f"{name}-{n:0{digits}}.png": png_bytes(one) for n, one in enumerate(pictures, 1)}


def mosaic_files(out: Path, mosaic: Mosaic, first_frame: int) -> dict[Path, bytes]:
    """The image, which of its pixels are valid, and where each frame's first pixel lies in it."""
    ((image, content),) = picture_files(out, "mosaic", [mosaic.image]).items()
    turns = np.degrees(np.arctan2(mosaic.poses[:, 1, 0], mosaic.poses[:, 0, 0]))
    places = zip(
        mosaic.poses[:, :, 2].tolist(),
        turns.tolist(),
        [None, *mosaic.confidence.tolist()],
        strict=True,
    )
    rows = [
        dict(zip(_POSE_COLUMNS, (frame, *corner, turn, confidence), strict=True))
        for frame, (corner, turn, confidence) in enumerate(places, first_frame)
    ]
    return {
        image: content,
        image.with_name(f"{image.stem}-valid.png"): png_bytes(mosaic.valid),
        image.with_name(f"{image.stem}-poses.csv"): csv_bytes(_POSE_COLUMNS, rows),
    }


def _encoded(pictures: Sequence[np.ndarray], suffix: str) -> bytes:
    pixels, buffer = pictures[0] if len(pictures) == 1 else np.stack(pictures), BytesIO()
    if suffix == ".png":
        return png_bytes(full_range(pixels) if pixels.dtype.kind == "f" else pixels)
    if suffix == ".npy":
        np.save(buffer, pixels)
    else:
        import tifffile

        grey = pixels * np.uint8(255) if pixels.dtype == bool else pixels
        tifffile.imwrite(
            buffer, grey, photometric="minisblack", compression="zlib", compressionargs={"level": 1}
        )
    return buffer.getvalue()
