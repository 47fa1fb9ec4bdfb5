"""Pictures and masks, from files and to files."""

from collections.abc import Iterator
from io import BytesIO
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, ImageSequence

from angiometry.arrays import as_grey, as_mask
from angiometry.errors import ReadError
from angiometry.io.damage import reading
from angiometry.io.limits import check_size

PICTURE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".bmp", ".pgm", ".ppm", ".pnm", ".gif", ".tif", ".tiff", ".webp"}
)
# Pillow would otherwise try every format it knows, and hand some to outside programs.
_FORMATS = ("PNG", "JPEG", "BMP", "PPM", "GIF", "TIFF", "WEBP")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def read_pages(path: str | PathLike[str]) -> np.ndarray:
    """Every page or frame of a picture file, as grey (n, h, w)."""
    with reading("The picture"):
        pages = [as_grey(page) for page in _pages(Path(path))]
        if len({page.shape for page in pages}) > 1:
            raise ReadError("Its pages differ in size, so they are not the frames of one run.")
        return np.stack(pages)


def read_image(path: str | PathLike[str]) -> np.ndarray:
    """A picture file's one grey image, (h, w)."""
    with reading("The picture"):
        return as_grey(_only_page(Path(path)))


def read_mask(path: str | PathLike[str]) -> np.ndarray:
    """A boolean (h, w) mask, however it was saved. Black or transparent is background."""
    with reading("The mask"):
        pixels = _only_page(Path(path))
        if pixels.ndim == 2 or pixels.shape[-1] == 3 or np.ptp(pixels[..., 3]) == 0:
            return as_mask(pixels)
        painted = pixels[..., 3] > pixels[..., 3].max() / 2
        coloured = as_mask(pixels) & painted
        return coloured if coloured.any() else painted


def png_bytes(image: np.ndarray) -> bytes:
    """A PNG of a boolean mask, an 8- or 16-bit grey image, or 8-bit RGB or RGBA."""
    if image.dtype == bool:
        image = image.view(np.uint8) * np.uint8(255)
    elif image.ndim == 3:
        image = image[..., [2, 1, 0, 3][: image.shape[-1]]]
    return cv2.imencode(".png", image)[1].tobytes()


def full_range(image: np.ndarray) -> np.ndarray:
    """A grey image that PNG can hold and viewers can show: 10 bits in 16 would look black."""
    if image.dtype == np.uint8:
        return image
    if image.dtype == np.uint16:
        return image * np.uint16(65535 // max(int(image.max()), 1))
    return cv2.normalize(image, np.empty(0), 0, 65535, cv2.NORM_MINMAX, cv2.CV_16U)


def _only_page(path: Path) -> np.ndarray:
    first, *others = _pages(path)
    if others:
        raise ReadError(f"It has {len(others) + 1} pages, where one picture was expected.")
    return first


def _pages(path: Path) -> Iterator[np.ndarray]:
    with path.open("rb") as file:
        is_tiff = file.read(4) in _TIFF_SIGNATURES
    return _tiff_pages(path) if is_tiff else _pillow_pages(path)


def _pillow_pages(path: Path) -> Iterator[np.ndarray]:
    try:
        picture = Image.open(BytesIO(path.read_bytes()), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise ReadError("The picture has more pixels than the limit allows.") from None
    # A camera's JPEG may carry previews, which are no frames.
    count = 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)
    check_size(count, picture.height, picture.width, 4)
    for _, frame in zip(range(count), ImageSequence.Iterator(picture), strict=False):
        page = ImageOps.exif_transpose(frame)
        is_grey = page.mode in ("L", "F") or page.mode.startswith("I")
        pixels = np.asarray(page if is_grey else page.convert("RGBA"))
        yield pixels.astype(np.uint16) if page.mode.startswith("I") else pixels


def _tiff_pages(path: Path) -> Iterator[np.ndarray]:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        series = tiff.series[0]
        page = series.keyframe
        # Some writers store each page as a series of its own.
        alike = [other for other in tiff.series if other.keyframe.shape == page.shape]
        count = sum(other.size for other in alike) // page.size
        check_size(
            count,
            page.imagelength,
            page.imagewidth,
            2 * page.samplesperpixel * series.dtype.itemsize,
        )
        for pixels in (one for other in alike for one in other.asarray().reshape(-1, *page.shape)):
            if page.photometric == tifffile.PHOTOMETRIC.PALETTE and page.colormap is not None:
                yield (page.colormap.T[pixels] >> 8).astype(np.uint8)
            elif page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and pixels.dtype.kind == "u":
                yield 2**page.bitspersample - 1 - pixels
            elif page.axes == "SYX":
                # Three or four grey frames are often saved as the planes of a colour picture.
                yield from pixels
            else:
                yield pixels[..., 0] if pixels.shape[2:] == (2,) else pixels
