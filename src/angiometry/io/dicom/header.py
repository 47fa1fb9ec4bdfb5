"""Opens a DICOM header, and finds its values in the classic and the enhanced layout alike."""

import math
from collections.abc import Sequence
from typing import Any, BinaryIO

import pydicom
from pydicom import Dataset, uid

from angiometry.errors import NotAnAngiogramError, ReadError

_XRAY_CLASSES = (
    uid.XRayAngiographicImageStorage,
    uid.EnhancedXAImageStorage,
    uid.XRayRadiofluoroscopicImageStorage,
    uid.EnhancedXRFImageStorage,
)
# With the retired codes for cine and subtraction, and those that secondary captures use.
_POSSIBLE_MODALITIES = ("XA", "RF", "DS", "CF", "DF", "VF", "OT", "SC", "")
_OTHER_MODALITIES = {
    "CT": "a CT image",
    "MR": "an MR image",
    "US": "an ultrasound image",
    "IVUS": "an ultrasound image",
    "CR": "a plain radiograph",
    "DX": "a plain radiograph",
    "SR": "a structured report, such as a dose report",
    "SEG": "a segmentation",
}


def read_header(file: BinaryIO) -> Dataset:
    """Everything before the pixel data. The file is left at the pixel data's tag."""
    with pydicom.config.disable_value_validation():
        return pydicom.dcmread(file, stop_before_pixels=True, force=True)


def storage_class(header: Dataset) -> uid.UID:
    return uid.UID(
        header.get("SOPClassUID") or header.file_meta.get("MediaStorageSOPClassUID") or ""
    )


def check_is_angiogram(header: Dataset) -> None:
    kind, modality = storage_class(header), text(header, "Modality")
    if modality in _OTHER_MODALITIES:
        raise NotAnAngiogramError(
            f"It is {_OTHER_MODALITIES[modality]} ({modality}), not an angiogram."
        )
    is_foreign = kind.keyword and not (kind in _XRAY_CLASSES or "SecondaryCapture" in kind.keyword)
    if is_foreign and "BiPlane" not in kind.keyword:
        raise NotAnAngiogramError(
            f"It holds {kind.name.removesuffix(' Storage')}, not an angiogram."
        )
    if "Rows" not in header or "Columns" not in header:
        if kind and not kind.startswith("1.2.840.10008."):
            raise NotAnAngiogramError("It holds a manufacturer's private data, not an angiogram.")
        raise ReadError("The header is damaged or cut off: it gives no image size.")
    if modality not in _POSSIBLE_MODALITIES and kind not in _XRAY_CLASSES:
        raise NotAnAngiogramError("Its modality is not X-ray angiography (XA) or fluoroscopy (RF).")


def frame_count(header: Dataset) -> int:
    return int(header.get("NumberOfFrames") or 1)


def find(header: Dataset, keyword: str, frame: int = 0) -> Any:
    """A value from a frame's functional groups, the shared ones, or the top level (C.7.6.16)."""
    own = (header.get("PerFrameFunctionalGroupsSequence") or [])[frame : frame + 1]
    for groups in (*own, *(header.get("SharedFunctionalGroupsSequence") or [])):
        for group in groups:
            if group.VR == "SQ" and group.value and keyword in group.value[0]:
                return group.value[0].get(keyword)
    return header.get(keyword)


def values(header: Dataset, keyword: str, frame: int = 0) -> list[Any]:
    """An attribute's values; none where it is absent or empty."""
    value = find(header, keyword, frame)
    several = isinstance(value, Sequence) and not isinstance(value, str | bytes)
    return [one for one in (value if several else [value]) if one is not None and one != ""]


def numbers(header: Dataset, keyword: str, frame: int = 0) -> list[float]:
    """`values` as numbers. A malformed optional attribute counts as absent."""
    try:
        found = [float(value) for value in values(header, keyword, frame)]
    except (TypeError, ValueError):
        return []
    return found if all(map(math.isfinite, found)) else []


def number(header: Dataset, keyword: str, frame: int = 0) -> float | None:
    return next(iter(numbers(header, keyword, frame)), None)


def text(header: Dataset, keyword: str) -> str:
    """`values` as one line, without the control characters that would steer a terminal."""
    joined = " ".join(map(str, values(header, keyword)))
    return "".join(filter(str.isprintable, joined)).strip()
