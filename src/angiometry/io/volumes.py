"""NIfTI and NumPy files."""

from pathlib import Path
from typing import Any

import numpy as np

from angiometry.arrays import as_grey
from angiometry.errors import ReadError
from angiometry.io.damage import reading
from angiometry.io.limits import check_size


def read_npy(path: Path) -> np.ndarray:
    with reading("The array"):
        stored = np.load(path, mmap_mode="r", allow_pickle=False)
        is_colour = stored.ndim > 2 and stored.shape[-1] in (1, 3, 4)
        _check_shape(
            stored.shape[:-1] if is_colour else stored.shape, stored.itemsize * (1 + 3 * is_colour)
        )
        return _as_stack(np.array(stored))


def read_nifti(path: Path) -> np.ndarray:
    """The frames of a file whose axes are (column, row, frame)."""
    import nibabel

    with reading("The NIfTI file"):
        volume: Any = nibabel.load(path, mmap=False)
        shape = [side for side in volume.shape[::-1] if side != 1]
        _check_shape(tuple(shape), 8)
        return _as_stack(np.asanyarray(volume.dataobj).T.reshape(shape))


def _check_shape(shape: tuple[int, ...], bytes_per_pixel: int) -> None:
    if len(shape) not in (2, 3):
        raise ReadError(f"It has {len(shape)} axes. An image has two, and a run three.")
    check_size(shape[0] if len(shape) == 3 else 1, shape[-2], shape[-1], bytes_per_pixel)


def _as_stack(pixels: np.ndarray) -> np.ndarray:
    grey = as_grey(pixels)
    return grey.reshape(-1, *grey.shape[-2:])
