"""What a header says about scale and about the exposed field."""

import cv2
import numpy as np
from pydicom import Dataset

from angiometry.arrays import Spacing
from angiometry.io.dicom.header import number, numbers, text, values


def patient_spacing(header: Dataset) -> tuple[Spacing | None, str | None]:
    """A pixel's size at the patient, and where it came from (10.7, C.8.7.5)."""
    if at_object := _pair(header, "ObjectPixelSpacingInCenterOfBeam"):
        return at_object, "object pixel spacing in centre of beam"
    pixel, imager = _pair(header, "PixelSpacing"), _pair(header, "ImagerPixelSpacing")
    # A copy of the detector's spacing may have been rounded on the way.
    differs = pixel and imager and not np.allclose(pixel, imager, rtol=2e-3, atol=0)
    if pixel and (differs or text(header, "PixelSpacingCalibrationType")):
        return pixel, "calibrated pixel spacing"
    if imager and (factor := _magnification(header)):
        return (imager[0] / factor, imager[1] / factor), "imager pixel spacing over magnification"
    # Millimetres at the detector would overstate a vessel by about a third.
    return None, None


def pixel_aspect(header: Dataset) -> float:
    """A pixel's height over its width."""
    for keyword in ("PixelSpacing", "ImagerPixelSpacing", "PixelAspectRatio"):
        if pair := _pair(header, keyword):
            return pair[0] / pair[1]
    return 1.0


def open_area(header: Dataset) -> np.ndarray | None:
    """The intersection of all shutters (C.7.6.11) and collimators (C.8.7.3), if there are any."""
    openings = [
        _opening(header, device, str(shape))
        for device in ("Shutter", "Collimator")
        for shape in values(header, f"{device}Shape")
    ]
    # Some machines fill the edges with zeros. A shape that hides everything is no real one.
    usable = [opening for opening in openings if opening is not None and opening.mean() > 0.01]
    return np.logical_and.reduce(usable) if usable else None


def _pair(header: Dataset, keyword: str) -> Spacing | None:
    found = numbers(header, keyword)
    return (found[0], found[-1]) if found and min(found) > 0 else None


def _magnification(header: Dataset) -> float | None:
    factor = number(header, "EstimatedRadiographicMagnificationFactor")
    if factor and factor >= 1:
        return factor
    to_detector = number(header, "DistanceSourceToDetector")
    to_patient = number(header, "DistanceSourceToPatient") or number(
        header, "DistanceSourceToIsocenter"
    )
    return (
        to_detector / to_patient
        if to_detector and to_patient and to_detector >= to_patient > 0
        else None
    )


def _opening(header: Dataset, device: str, shape: str) -> np.ndarray | None:
    # The standard counts rows and columns from 1, and gives the row first.
    row, column = np.ogrid[1 : header.Rows + 1, 1 : header.Columns + 1]
    if shape == "RECTANGULAR":
        sides = ("LeftVertical", "RightVertical", "UpperHorizontal", "LowerHorizontal")
        edges = [edge for side in sides for edge in numbers(header, f"{device}{side}Edge")]
        if len(edges) == 4:
            left, right, upper, lower = edges
            return (column >= left) & (column <= right) & (row >= upper) & (row <= lower)
    elif shape == "CIRCULAR":
        centre = numbers(header, f"CenterOfCircular{device}")
        if len(centre) == 2 and (radius := number(header, f"RadiusOfCircular{device}")):
            # The radius is in pixels along a row.
            down = (row - centre[0]) * pixel_aspect(header)
            return down**2 + (column - centre[1]) ** 2 <= radius**2
    elif shape == "POLYGONAL":
        vertices = numbers(header, f"VerticesOfThePolygonal{device}")
        if len(vertices) >= 6 and len(vertices) % 2 == 0:
            corners = (
                np.clip(vertices, -(2**15), 2**15).reshape(-1, 2)[:, ::-1].astype(np.int32) - 1
            )
            blank = np.zeros((header.Rows, header.Columns), np.uint8)
            return cv2.fillPoly(blank, [corners], 1).view(bool)
    return None
