import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from angiometry import AngiometryError
from angiometry.measurement.calibration import catheter_spacing
from angiometry.simulation.phantoms import Tube, radiograph


def catheter(diameter, angle=60, bore=0):
    tube = Tube(diameter, angle_deg=angle, bore=bore)
    return radiograph(np.random.default_rng(1), tube, side=200, contrast=0.5, photons=5000)


@given(st.floats(7, 20), st.floats(0, 180), st.floats(-6, 6), st.sampled_from([0, 0.75]))
def test_a_filled_or_empty_catheter_gives_the_scale(diameter, angle, miss, bore):
    spacing = catheter_spacing(catheter(diameter, angle, bore), (100 + miss, 100 - miss), 6)
    assert spacing == pytest.approx((2 / diameter,) * 2, rel=0.1 if bore else 0.06)


def test_tall_pixels_get_two_spacings():
    image = cv2.resize(catheter(14), None, fx=1, fy=0.5, interpolation=cv2.INTER_AREA)
    spacing = catheter_spacing(image, (100, 50), 7, pixel_aspect=2)
    assert spacing == pytest.approx((1 / 3, 1 / 6), rel=0.03)


@pytest.mark.parametrize(
    ("point", "french", "message"),
    [
        ((25, 160), 6, "No catheter shows"),
        ((250, 10), 6, "outside the image"),
        ((1, 2, 3), 6, "two numbers"),
        ((100, 100), 0, "French"),
        ((100, 100), "six", "French"),
    ],
)
def test_unusable_input_is_named(point, french, message):
    with pytest.raises(AngiometryError, match=message):
        catheter_spacing(catheter(10), point, french)


@pytest.mark.parametrize("image", [np.zeros((99, 99)), np.tri(99), 1 - np.eye(99)])
def test_a_blank_an_edge_and_a_wire_are_no_catheters(image):
    with pytest.raises(AngiometryError, match="No catheter shows"):
        catheter_spacing(image, (50, 50), 6)
