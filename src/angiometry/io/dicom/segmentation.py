"""A mask as a DICOM Segmentation, with the image that it lies on.

A Segmentation cannot refer to one frame of a run that has no frame of reference, nor to a mosaic.
The measured image is therefore written too, as a Secondary Capture in the source's study.
"""

from io import BytesIO
from pathlib import Path

import highdicom
import numpy as np
from pydicom import Dataset, uid
from pydicom.sr.coding import Code

from angiometry.datatypes.analysis import Analysis
from angiometry.io.damage import reading
from angiometry.io.dicom.header import read_header
from angiometry.io.formats import Format, format_of
from angiometry.io.images import full_range
from angiometry.version import __version__

_PATIENT_AND_STUDY = (
    *("PatientID", "PatientName", "PatientBirthDate", "PatientSex"),
    *("StudyID", "StudyDate", "StudyTime", "AccessionNumber", "ReferringPhysicianName"),
)
_STRUCTURE, _VESSEL = (
    Code("91723000", "SCT", "Anatomical Structure"),
    Code("59820001", "SCT", "Blood vessel"),
)
_NETWORK = Code("123110", "DCM", "Artificial Intelligence")


def image_and_segmentation(analysis: Analysis, source: Path) -> tuple[bytes, bytes]:
    # highdicom warns of names that lack a caret, and quotes them.
    with reading("The header"):
        image = _derived_image(analysis, _source_header(source))
        return _file_bytes(image), _file_bytes(_segmentation(analysis, image))


def _source_header(source: Path) -> Dataset:
    if format_of(source) is not Format.DICOM:
        return Dataset()
    with source.open("rb") as file:
        return read_header(file)


def _derived_image(analysis: Analysis, header: Dataset) -> Dataset:
    pixels = analysis.image if analysis.image.dtype.kind == "u" else full_range(analysis.image)
    image = highdicom.sc.SCImage(
        pixel_array=pixels,
        photometric_interpretation="MONOCHROME2",
        bits_allocated=8 * pixels.itemsize,
        coordinate_system="PATIENT",
        patient_orientation=("L", "F"),
        study_instance_uid=header.get("StudyInstanceUID") or uid.generate_uid(None),
        series_instance_uid=uid.generate_uid(None),
        series_number=9001,
        sop_instance_uid=uid.generate_uid(None),
        instance_number=1,
        manufacturer="angiometry",
    )
    image.SpecificCharacterSet = "ISO_IR 192"
    for keyword in _PATIENT_AND_STUDY:
        setattr(image, keyword, str(header.get(keyword) or ""))
    # highdicom insists on an orientation, which the standard lets be empty where it is unknown.
    image.PatientOrientation = header.get("PatientOrientation")
    image.SeriesDescription = "Measured image"
    if analysis.spacing_mm:
        image.PixelSpacing = [f"{step:.8g}" for step in analysis.spacing_mm]
        image.PixelSpacingCalibrationType = "GEOMETRY"
        image.PixelSpacingCalibrationDescription = analysis.spacing_source
    return image


def _segmentation(analysis: Analysis, image: Dataset) -> Dataset:
    vessels = highdicom.seg.SegmentDescription(
        segment_number=1,
        segment_label="Vessels",
        segmented_property_category=_STRUCTURE,
        segmented_property_type=_VESSEL,
        algorithm_type="SEMIAUTOMATIC" if analysis.mask_is_corrected else "AUTOMATIC",
        algorithm_identification=highdicom.AlgorithmIdentificationSequence(
            "angiometry", _NETWORK, __version__
        ),
    )
    return highdicom.seg.Segmentation(
        source_images=[image],
        pixel_array=analysis.mask.view(np.uint8),
        segmentation_type="BINARY",
        segment_descriptions=[vessels],
        series_instance_uid=uid.generate_uid(None),
        series_number=9002,
        sop_instance_uid=uid.generate_uid(None),
        instance_number=1,
        manufacturer="angiometry",
        manufacturer_model_name="angiometry",
        software_versions=__version__,
        device_serial_number=analysis.weights_sha256[:12],
        omit_empty_frames=False,
        pixel_measures=_pixel_measures(image),
        specific_character_set="ISO_IR 192",
    )


def _pixel_measures(image: Dataset) -> highdicom.PixelMeasuresSequence | None:
    """A projection has no thickness, but highdicom reads no file that leaves the attribute out."""
    if "PixelSpacing" not in image:
        return None
    measures = highdicom.PixelMeasuresSequence(image.PixelSpacing, slice_thickness=None)
    measures[0].SliceThickness = None
    return measures


def _file_bytes(dataset: Dataset) -> bytes:
    buffer = BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()
