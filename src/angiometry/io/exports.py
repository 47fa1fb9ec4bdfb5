"""Masks in the formats that other programs read."""

import gzip
import json
from collections.abc import Collection, Iterable
from pathlib import Path

import cv2
import numpy as np

from angiometry.choices import Export, check_choice
from angiometry.datatypes.analysis import Analysis
from angiometry.errors import needs_extra
from angiometry.io.images import read_mask

_CASE_FILES = {"nifti": ("image.nii.gz", "mask.nii.gz"), "dicom": ("image.dcm", "mask.dcm")}


def check_available(kinds: Collection[str]) -> None:
    for kind in kinds:
        check_choice("export", kind, Export)
    if "dicom" in kinds:
        with needs_extra("export"):
            import highdicom  # noqa: F401


def kinds_among(names: Collection[str]) -> frozenset[str]:
    """The exports that a case has, and that must therefore be kept up to date."""
    return frozenset(kind for kind, files in _CASE_FILES.items() if files[0] in names)


def case_files(kinds: Collection[str], analysis: Analysis, source: Path) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    if "nifti" in kinds:
        arrays = analysis.image, analysis.mask.view(np.uint8)
        files.update(
            zip(_CASE_FILES["nifti"], (_nifti_bytes(one, analysis) for one in arrays), strict=True)
        )
    if "dicom" in kinds:
        with needs_extra("export"):
            from angiometry.io.dicom.segmentation import image_and_segmentation
        files.update(
            zip(_CASE_FILES["dicom"], image_and_segmentation(analysis, source), strict=True)
        )
    return files


def coco_bytes(out: Path, cases: Iterable[str]) -> bytes:
    """One annotation a case, run-length encoded, because polygons cannot hold a tree's loops."""
    images, annotations = [], []
    for number, case in enumerate(cases, 1):
        mask = read_mask(out / case / "mask.png")
        height, width = mask.shape
        images.append(
            {"id": number, "file_name": f"{case}/image.png", "width": width, "height": height}
        )
        if mask.any():
            annotations.append(
                {
                    "id": number,
                    "image_id": number,
                    "category_id": 1,
                    "segmentation": {"size": [height, width], "counts": _run_lengths(mask)},
                    "area": int(mask.sum()),
                    "bbox": cv2.boundingRect(mask.view(np.uint8)),
                    "iscrowd": 0,
                }
            )
    categories = [{"id": 1, "name": "vessel", "supercategory": "vessel"}]
    coco = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    return json.dumps(coco).encode()


def _run_lengths(mask: np.ndarray) -> list[int]:
    """Down the columns, starting with background."""
    changes = np.flatnonzero(np.diff(mask.ravel("F"), prepend=False))
    return np.diff(changes, prepend=0, append=mask.size).tolist()


def _nifti_bytes(pixels: np.ndarray, analysis: Analysis) -> bytes:
    """Axes (column, row, 1). They point left and back, so that viewers show it as the PNG."""
    import nibabel

    row, column = analysis.spacing_mm or (1, 1)
    volume = nibabel.Nifti1Image(pixels.T[..., None], np.diag([-column, -row, 1, 1]))
    volume.header.set_xyzt_units("mm" if analysis.spacing_mm else "unknown")
    return gzip.compress(volume.to_bytes(), compresslevel=3, mtime=0)
