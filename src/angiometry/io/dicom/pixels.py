"""A DICOM file's pixel data to frames, one at a time, so that memory holds the run only once."""

import os
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from itertools import islice
from typing import BinaryIO, Literal

import numpy as np
from pydicom import Dataset, uid
from pydicom.encaps import generate_fragments, generate_frames, parse_basic_offsets
from pydicom.pixels import apply_color_lut, as_pixel_options, get_decoder
from pydicom.pixels.utils import get_expected_length

from angiometry.errors import ReadError
from angiometry.io.dicom import codecs
from angiometry.io.dicom.header import frame_count
from angiometry.io.limits import check_size
from angiometry.threads import on_all_cores


def transfer_syntax(header: Dataset) -> uid.UID:
    """The stated encoding, or the one that pydicom found in a file with no meta header."""
    if stated := header.file_meta.get("TransferSyntaxUID"):
        return stated
    implicit, little_endian = header.original_encoding
    if implicit:
        return uid.ImplicitVRLittleEndian
    return uid.ExplicitVRLittleEndian if little_endian else uid.ExplicitVRBigEndian


def read_frames(file: BinaryIO, header: Dataset, most: int | None = None) -> np.ndarray:
    """Unsigned (n, h, w) frames with bright shown high, from a file left at its pixel data.

    No lookup table is applied: in XA a Modality LUT leads back to beam intensity, and is not
    meant for display (C.8.7.1.1.2).
    """
    syntax, stated = transfer_syntax(header), frame_count(header)
    if header.BitsAllocated not in (8, 16):
        raise ReadError(f"It has {header.BitsAllocated} bits a pixel, where 8 or 16 can be read.")
    check_size(stated, header.Rows, header.Columns, header.BitsAllocated // 8)
    stream = (
        getattr(header, "buffer", None) if syntax == uid.DeflatedExplicitVRLittleEndian else file
    )
    assert stream is not None
    _enter_pixel_data(stream, header)

    count = min(stated, most or stated)
    frames = np.empty((count, header.Rows, header.Columns), f"u{header.BitsAllocated // 8}")
    decoded = 0
    for decoded, frame in enumerate(islice(_decoded(stream, header, most), count), 1):
        frames[decoded - 1] = frame
    if decoded < count:
        raise ReadError(
            f"The pixel data is cut off: it holds {decoded} of the header's {stated} frames."
        )
    return _as_displayed(frames, header)


def _enter_pixel_data(stream: BinaryIO, header: Dataset) -> None:
    """Step over the element's tag and length, and check that the file holds what they promise."""
    implicit, little_endian = header.original_encoding
    order: Literal["little", "big"] = "little" if little_endian else "big"
    start = stream.read(8 if implicit else 12)
    if start[:4] != (0x7FE0).to_bytes(2, order) + (0x0010).to_bytes(2, order):
        icon = "IconImageSequence" in header
        raise ReadError(
            "It has no pixel data" + (", only an icon." if icon else ": it may be cut off.")
        )
    if transfer_syntax(header) in uid.UncompressedTransferSyntaxes:
        here = stream.tell()
        held = min(int.from_bytes(start[-4:], order), stream.seek(0, os.SEEK_END) - here)
        stream.seek(here)
        if held < (needed := get_expected_length(header)):
            whole, stated = held * frame_count(header) // needed, frame_count(header)
            raise ReadError(
                f"The pixel data is cut off: it holds {whole} of the header's {stated} frames."
            )


def _decoded(stream: BinaryIO, header: Dataset, most: int | None) -> Iterator[np.ndarray]:
    syntax, photometric = transfer_syntax(header), header.PhotometricInterpretation
    if syntax in uid.UncompressedTransferSyntaxes:
        options = as_pixel_options(header, pixel_keyword="PixelData", pixel_vr="OB")
        for pixels, _ in get_decoder(syntax).iter_array(stream, raw=True, **options):
            yield codecs.luminance(pixels, photometric.startswith("YBR"))
    elif syntax in uid.MPEGTransferSyntaxes:
        from angiometry.io.video import read_video

        parse_basic_offsets(stream)
        yield from read_video(BytesIO(b"".join(generate_fragments(stream))), most).frames
    elif syntax in codecs.SYNTAXES:
        shape = header.Rows, header.Columns
        layout = codecs.Layout(
            syntax, shape, header.SamplesPerPixel, header.BitsAllocated // 8, photometric
        )
        encoded = islice(_encoded_frames(stream, frame_count(header)), most)
        yield from on_all_cores(partial(codecs.decode_frame, layout=layout), encoded)
    else:
        name = syntax.name if syntax.keyword else "private"
        raise ReadError(f"Its encoding ({name}) cannot be read. Export it uncompressed.")


def _encoded_frames(stream: BinaryIO, stated: int) -> Iterator[bytes]:
    try:
        yield from generate_frames(stream, number_of_frames=stated)
    except ValueError:
        raise ReadError(
            f"The pixel data is cut off: it holds fewer than the header's {stated} frames."
        ) from None


def _as_displayed(frames: np.ndarray, header: Dataset) -> np.ndarray:
    """Works in place, since a run may fill much of the memory."""
    bits = min(header.get("BitsStored") or 16, header.BitsAllocated)
    top = 2**bits - 1
    if bits < header.BitsAllocated:
        # The spare bits may hold overlays, and lossy codecs overshoot the top.
        if transfer_syntax(header) == uid.JPEGExtended12Bit:
            np.minimum(frames, top, out=frames)
        frames &= top
    if header.PhotometricInterpretation == "PALETTE COLOR":
        return np.stack(
            [codecs.luminance(apply_color_lut(frame, header), False) for frame in frames]
        )
    if header.get("PixelRepresentation") == 1:
        sign = 2 ** (bits - 1)
        frames ^= sign
        frames -= min(frames.min(), sign)
    # INVERSE restates MONOCHROME1, and does not undo it (C.8.11.3.1.2).
    if (
        header.PhotometricInterpretation == "MONOCHROME1"
        or header.get("PresentationLUTShape") == "INVERSE"
    ):
        np.subtract(top, frames, out=frames)
    return frames
