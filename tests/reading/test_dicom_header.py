import numpy as np
import pytest
from pydicom import uid
from support import cine, item, write_dicom

import angiometry

IMAGER = {"ImagerPixelSpacing": [0.3, 0.6]}
MAGNIFIED = IMAGER | {"EstimatedRadiographicMagnificationFactor": 1.5}
AT_OBJECT = item(
    ProjectionPixelCalibrationSequence=[item(ObjectPixelSpacingInCenterOfBeam=[0.125, 0.25])]
)


@pytest.fixture
def run_with(tmp_path):
    return lambda **tags: angiometry.read(
        write_dicom(tmp_path / "run.dcm", cine(), **tags), vessels="dark"
    )


@pytest.mark.parametrize(
    ("tags", "spacing"),
    [
        (MAGNIFIED | {"SharedFunctionalGroupsSequence": [AT_OBJECT]}, (0.125, 0.25)),
        (MAGNIFIED | {"PerFrameFunctionalGroupsSequence": [AT_OBJECT] * 8}, (0.125, 0.25)),
        (MAGNIFIED | {"PixelSpacing": [0.22, 0.44]}, (0.22, 0.44)),
        ({"PixelSpacing": [0.3, 0.6], "PixelSpacingCalibrationType": "FIDUCIAL"}, (0.3, 0.6)),
        (MAGNIFIED | {"PixelSpacing": [0.3, 0.6]}, (0.2, 0.4)),
        (IMAGER | {"DistanceSourceToDetector": 1200, "DistanceSourceToPatient": 800}, (0.2, 0.4)),
        (IMAGER, None),
        (IMAGER | {"PixelSpacing": [0.3, 0.6]}, None),
        (MAGNIFIED | {"ImagerPixelSpacing": [0, 0]}, None),
        ({}, None),
    ],
)
def test_the_scale_is_the_one_at_the_patient(run_with, tags, spacing):
    run = run_with(**tags)
    assert run.spacing_mm == (spacing and pytest.approx(spacing))
    assert bool(run.spacing_source) == bool(spacing)


def test_shutters_and_collimators_intersect_and_count_from_one(run_with):
    edges = {
        "LeftVertical": 11,
        "RightVertical": 200,
        "UpperHorizontal": 21,
        "LowerHorizontal": 256,
    }
    run = run_with(
        ShutterShape=["RECTANGULAR", "CIRCULAR"],
        **{f"Shutter{side}Edge": edge for side, edge in edges.items()},
        CenterOfCircularShutter=[101, 121],
        RadiusOfCircularShutter=125,
        CollimatorShape="POLYGONAL",
        VerticesOfThePolygonalCollimator=[1, 1, 1, 256, 180, 256, 180, 1],
    )
    row, column = np.ogrid[:256, :256]
    expected = (column >= 10) & (column < 200) & (row >= 20) & (row < 180)
    expected &= (row - 100) ** 2 + (column - 120) ** 2 <= 125**2
    np.testing.assert_array_equal(run.shutter, expected)
    assert not (angiometry.segment(run).mask & ~expected).any()


def test_mask_frames_count_from_one_and_nothing_is_subtracted_yet(run_with):
    masks = [item(MaskOperation="AVG_SUB", MaskFrameNumbers=[1, 2])]
    run = run_with(MaskSubtractionSequence=masks, RecommendedViewingMode="SUB")
    assert run.mask_frames == (0, 1)
    assert run.asks_for_subtraction
    np.testing.assert_array_equal(run.frames, cine())


def test_frame_times(run_with):
    assert run_with(FrameTime=40).frame_times_ms == tuple(range(0, 320, 40))
    uneven = run_with(FrameTimeVector=[0, 10, 10, 10, 50, 50, 50, 50])
    assert uneven.frame_times_ms == (0, 10, 20, 30, 80, 130, 180, 230)
    assert run_with().frame_times_ms is None


def test_table_increments_are_only_a_hint(run_with):
    run = run_with(TableMotion="DYNAMIC", TableLateralIncrement=list(range(0, 400, 50)))
    assert run.table_mm[-1].tolist() == [0, 350]
    assert angiometry.analyze(run).still.mosaic is None
    assert run_with(TableLateralIncrement=None).table_mm is None


def test_angles_machine_and_plane(run_with):
    run = run_with(
        PositionerPrimaryAngle=-30,
        PositionerSecondaryAngle=20.5,
        Manufacturer="Acme",
        ManufacturerModelName="Beam 2",
        ImageType=["ORIGINAL", "PRIMARY", "BIPLANE B"],
    )
    assert (run.primary_angle_deg, run.secondary_angle_deg) == (-30, 20.5)
    assert (run.machine, run.plane) == ("Acme Beam 2", "B")


@pytest.mark.parametrize(
    ("kind", "modality", "named"),
    [
        (uid.CTImageStorage, "CT", "CT"),
        (uid.MRImageStorage, "MR", "MR"),
        (uid.UltrasoundMultiFrameImageStorage, "US", "ultrasound"),
        (uid.XRayRadiationDoseSRStorage, "SR", "dose report"),
        (uid.SecondaryCaptureImageStorage, "CT", "CT"),
    ],
)
def test_other_modalities_are_named(run_with, kind, modality, named):
    with pytest.raises(angiometry.NotAnAngiogramError, match=named):
        run_with(SOPClassUID=kind, Modality=modality)
