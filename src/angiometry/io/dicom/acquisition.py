"""Joins a DICOM file's frames with what its header says about the acquisition."""

import hashlib
import re
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.valuerep import DT

from angiometry.datatypes.run import Run
from angiometry.io.damage import reading
from angiometry.io.dicom import geometry
from angiometry.io.dicom.header import check_is_angiogram, number, numbers, read_header, text
from angiometry.io.dicom.pixels import read_frames, transfer_syntax

# A positioner at rest still reports angles that differ a little from frame to frame.
LEAST_ROTATION_DEG = 2.0
_PLACEHOLDER = re.compile(r"|0+|anon\D*|unknown|none|removed", re.IGNORECASE)


def read_dicom(path: Path, most_frames: int | None = None) -> Run:
    with reading("The header"), path.open("rb") as file:
        header = read_header(file)
        check_is_angiogram(header)
        with reading("The pixel data"):
            frames = read_frames(file, header, most_frames)
        return _described(frames, header)


def _described(frames: np.ndarray, header: Dataset) -> Run:
    count = len(frames)
    spacing, spacing_source = geometry.patient_spacing(header)
    plane = re.search(
        r"PLANE ([AB])\b", f"{text(header, 'ImageType')} {text(header, 'PlaneIdentification')}"
    )
    return Run(
        frames,
        spacing_mm=spacing,
        spacing_source=spacing_source,
        pixel_aspect=spacing[0] / spacing[1] if spacing else geometry.pixel_aspect(header),
        frame_times_ms=_frame_times(header, count),
        shutter=geometry.open_area(header),
        mask_frames=_mask_frames(header, count),
        asks_for_subtraction=text(header, "RecommendedViewingMode") == "SUB",
        logarithmic=text(header, "PixelIntensityRelationship") == "LOG",
        table_mm=_table_travel(header, count),
        rotates=_rotates(header, count),
        burned_in_text=text(header, "BurnedInAnnotation") == "YES",
        encoding=f"DICOM, {transfer_syntax(header).name}",
        modality=text(header, "Modality") or None,
        machine=f"{text(header, 'Manufacturer')} {text(header, 'ManufacturerModelName')}".strip()
        or None,
        plane=plane[1] if plane else None,
        primary_angle_deg=number(header, "PositionerPrimaryAngle"),
        secondary_angle_deg=number(header, "PositionerSecondaryAngle"),
        patient_digest=_patient_digest(header),
    )


def _frame_times(header: Dataset, count: int) -> tuple[float, ...] | None:
    """Milliseconds since the first frame (C.7.6.5.1)."""
    since_last = numbers(header, "FrameTimeVector")
    if len(since_last) == count:
        return tuple((np.cumsum(since_last) - since_last[0]).tolist())
    if interval := number(header, "FrameTime"):
        return tuple(interval * frame for frame in range(count))
    try:
        groups = header.PerFrameFunctionalGroupsSequence[:count]
        moments = [DT(group.FrameContentSequence[0].FrameReferenceDateTime) for group in groups]
        return tuple(1000 * (moment - moments[0]).total_seconds() for moment in moments)
    except (AttributeError, IndexError, TypeError, ValueError):
        return None


def _mask_frames(header: Dataset, count: int) -> tuple[int, ...]:
    """The header counts from 1 (C.7.6.10)."""
    items = header.get("MaskSubtractionSequence") or []
    named = {int(frame) for item in items for frame in numbers(item, "MaskFrameNumbers")}
    return tuple(sorted(frame - 1 for frame in named if 1 <= frame <= count))


def _table_travel(header: Dataset, count: int) -> np.ndarray | None:
    axes = []
    for axis in ("Longitudinal", "Lateral"):
        travel = numbers(header, f"Table{axis}Increment") or _by_frame(
            header, f"TableTop{axis}Position", count
        )
        axes.append(np.subtract(travel, travel[0]) if len(travel) == count else np.zeros(count))
    return np.column_stack(axes) if np.any(axes) else None


def _rotates(header: Dataset, count: int) -> bool:
    angles = (
        _by_frame(header, f"Positioner{which}Angle", count) for which in ("Primary", "Secondary")
    )
    swings = any(len(angle) and np.ptp(angle) > LEAST_ROTATION_DEG for angle in angles)
    return swings or text(header, "PositionerMotion") == "DYNAMIC"


def _by_frame(header: Dataset, keyword: str, count: int) -> list[float]:
    if "PerFrameFunctionalGroupsSequence" not in header:
        return []
    return [value for frame in range(count) for value in numbers(header, keyword, frame)]


def _patient_digest(header: Dataset) -> bytes | None:
    """From the identifier or, where an anonymiser has blanked that, from the next best thing."""
    for first, second in (
        ("PatientID", "IssuerOfPatientID"),
        ("PatientName", "PatientBirthDate"),
        ("StudyInstanceUID", "StudyID"),
    ):
        if not _PLACEHOLDER.fullmatch(text(header, first)):
            return hashlib.sha256(
                f"{first}\n{text(header, first)}\n{text(header, second)}".encode()
            ).digest()
    return None
