import highdicom
import nibabel
import numpy as np
import pydicom
import pytest
from pycocotools.coco import COCO
from support import IDENTIFIERS, cine, picture, statuses, write_dicom, write_picture

from angiometry import Settings, analyze_cohort


@pytest.fixture
def exported(drive, out):
    """Asked for once, and then kept up to date through a call with other settings."""
    write_dicom(drive / "run.dcm", cine()[:, :, 3:].astype(np.uint16) * 4, **IDENTIFIERS)
    write_picture(drive / "blank.png", np.zeros((64, 64), np.uint8))
    analyze_cohort(drive, out, export=["coco", "nifti", "dicom"])
    analyze_cohort(drive, out, Settings(threshold=0.3, spacing_mm=(0.25, 0.5)))
    assert "failed" not in statuses(out).values()
    return {case: picture(out / case / "mask.png") > 0 for case in statuses(out)}


def test_coco_is_read_by_pycocotools(exported, out):
    coco = COCO(out / "coco.json")
    assert len(coco.imgs) == 4
    assert len(coco.anns) == 3
    for annotation in coco.anns.values():
        case = coco.imgs[annotation["image_id"]]["file_name"].split("/")[0]
        np.testing.assert_array_equal(coco.annToMask(annotation), exported[case])


def test_nifti_is_read_by_itk(exported, out):
    itk = pytest.importorskip("SimpleITK")
    mask = itk.ReadImage(out / "run/mask.nii.gz")
    np.testing.assert_array_equal(itk.GetArrayFromImage(mask)[0], exported["run"])
    assert mask.GetSpacing()[:2] == (0.5, 0.25)
    assert mask.GetDirection() == (1, 0, 0, 0, 1, 0, 0, 0, 1)
    assert nibabel.load(out / "run/image.nii.gz").shape == (253, 256, 1)


def test_dicom_names_its_patient_and_its_image(exported, out):
    for case, mask in exported.items():
        np.testing.assert_array_equal(pydicom.dcmread(out / case / "mask.dcm").pixel_array, mask)
    image = pydicom.dcmread(out / "run/image.dcm")
    segmentation = highdicom.seg.segread(out / "run/mask.dcm")
    found = segmentation.get_pixels_by_source_instance([image.SOPInstanceUID])
    np.testing.assert_array_equal(found[0, ..., 0], exported["run"])
    assert (segmentation.PatientID, segmentation.StudyInstanceUID) == ("ZQ99817", "1.2.3.4.1")
    assert image.PixelSpacing == [0.25, 0.5]
