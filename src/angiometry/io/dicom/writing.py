"""Frames as a plain X-ray angiography file, for runs that were drawn."""

from io import BytesIO

import numpy as np
from pydicom import Dataset, uid

from angiometry.arrays import Spacing
from angiometry.io.records import digest


def dicom_bytes(frames: np.ndarray, spacing_mm: Spacing, frame_time_ms: float) -> bytes:
    """The same frames always give the same file."""
    header = Dataset()
    header.SOPClassUID, header.Modality = uid.XRayAngiographicImageStorage, "XA"
    header.Manufacturer, header.ManufacturerModelName = "angiometry", "simulation"
    header.set_pixel_data(frames, "MONOCHROME2", 8 * frames.itemsize)
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
        setattr(header, keyword, uid.generate_uid(entropy_srcs=[keyword, digest(frames)]))
    header.FrameTime = f"{frame_time_ms:.6g}"
    header.PixelSpacing = [f"{step:.8g}" for step in spacing_mm]
    header.PixelSpacingCalibrationType = "GEOMETRY"
    buffer = BytesIO()
    header.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()
