"""Decodes one compressed frame with imagecodecs, which is faster than pydicom's own plug-ins."""

import struct
from dataclasses import dataclass

import imagecodecs
import numpy as np
from pydicom import uid

from angiometry.arrays import without_colour
from angiometry.errors import ReadError

SYNTAXES = (
    *uid.JPEGTransferSyntaxes,
    *uid.JPEGLSTransferSyntaxes,
    *uid.JPEG2000TransferSyntaxes,
    uid.RLELossless,
)
_END_OF_IMAGE = b"\xff\xd9"
_BASELINE, _EXTENDED, _LOSSLESS, _JPEG_LS = 0xC0, 0xC1, 0xC3, 0xF7
_FRAME_MARKERS = (_BASELINE, _EXTENDED, 0xC2, _LOSSLESS, _JPEG_LS)


@dataclass(frozen=True)
class Layout:
    """What the header says of a frame's pixels."""

    syntax: uid.UID
    shape: tuple[int, int]
    samples: int
    bytes_per_sample: int
    photometric: str


def decode_frame(data: bytes, layout: Layout) -> np.ndarray:
    """One frame's stored values as (h, w); the luminance, where it was saved in colour."""
    if layout.syntax == uid.RLELossless:
        return _decode_rle(data, layout)
    # The JPEG decoders fill in a missing end without a word.
    if _END_OF_IMAGE not in data:
        raise ReadError("The pixel data is damaged: a frame is cut off.")
    if layout.syntax in uid.JPEG2000TransferSyntaxes:
        width, height, left, top = struct.unpack_from(
            ">4I", data, data.index(b"\xff\x4f\xff\x51") + 8
        )
        _check_shape((height - top, width - left), layout)
        pixels = imagecodecs.jpeg2k_decode(data, numthreads=1)
        # The decoder undoes JPEG 2000's own colour transforms, and no others.
        return luminance(pixels, layout.photometric == "YBR_FULL")
    process, shape = _jpeg_frame_header(data)
    _check_shape(shape, layout)
    is_ybr = layout.photometric.startswith("YBR")
    if process == _JPEG_LS:
        pixels = imagecodecs.jpegls_decode(data)
        return luminance(
            pixels if pixels.shape[:2] == shape else np.moveaxis(pixels, 0, -1), is_ybr
        )
    if layout.samples == 1:
        return imagecodecs.jpeg_decode(data)
    # Naming one colour space for both sides gives the samples as they were stored.
    pixels = imagecodecs.jpeg_decode(data, colorspace="RGB", outcolorspace="RGB")
    return luminance(pixels, is_ybr or (process != _LOSSLESS and data[6:10] == b"JFIF"))


def luminance(pixels: np.ndarray, is_ybr: bool) -> np.ndarray:
    if pixels.ndim == 2:
        return pixels
    return pixels[..., 0] if is_ybr else without_colour(pixels)


def _decode_rle(data: bytes, layout: Layout) -> np.ndarray:
    dtype = np.dtype(f"u{layout.bytes_per_sample}")
    planes = np.frombuffer(imagecodecs.dicomrle_decode(data, dtype), dtype).reshape(
        layout.samples, -1
    )
    pixels = planes[:, : np.prod(layout.shape)].T.reshape(*layout.shape, layout.samples)
    return luminance(pixels, layout.photometric.startswith("YBR"))


def _jpeg_frame_header(data: bytes) -> tuple[int, tuple[int, int]]:
    """A JPEG or JPEG-LS stream's coding process and (h, w)."""
    at = 2
    while (marker := data[at + 1]) not in _FRAME_MARKERS:
        at += 1 if marker == 0xFF else 2 + int.from_bytes(data[at + 2 : at + 4])
    return marker, struct.unpack_from(">2H", data, at + 5)


def _check_shape(shape: tuple[int, int], layout: Layout) -> None:
    if shape != layout.shape:
        raise ReadError("The pixel data is damaged: a frame's size is not the one in the header.")
