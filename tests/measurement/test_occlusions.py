import numpy as np
import pytest
from measurement.drawing import image_of, mask_of, vessel

from angiometry import measure, segment
from angiometry.simulation.phantoms import Tube, radiograph

STUMP = vessel(160 - 20j, 160 + 150j, diameter=16)


@pytest.mark.parametrize("gap", [12, 20, 60, 200])
@pytest.mark.parametrize("angle", [0, 33, 90])
def test_a_gap_is_flagged_once_with_its_length(gap, angle):
    image = radiograph(np.random.default_rng(gap), Tube(22, 0, gap, angle))
    tree = measure(segment(image).mask, image=image, spacing_mm=0.2)
    (occlusion,) = tree.occlusions
    assert occlusion.gap_length == pytest.approx(0.2 * gap, abs=1)
    assert occlusion.diameter == pytest.approx(4.4, abs=0.3)
    assert not tree.stenoses


@pytest.mark.parametrize("with_image", [False, True])
def test_a_stump_is_flagged_at_its_tip(with_image):
    tree = measure(mask_of(STUMP), image=image_of(STUMP) if with_image else None)
    (occlusion,) = tree.occlusions
    assert (occlusion.x, occlusion.y) == pytest.approx((160, 158), abs=2)
    assert occlusion.gap_length is occlusion.resumes_at is None


def test_a_vessel_that_a_collateral_fills_again():
    beyond = vessel(165 + 240j, 170 + 340j, diameter=12)
    collateral = vessel(160 + 70j, 220 + 130j, 225 + 230j, 167 + 285j, diameter=4)
    vessels = STUMP, beyond, collateral
    (occlusion,) = measure(mask_of(*vessels), image=image_of(*vessels)).occlusions
    assert occlusion.y < occlusion.resumes_at[1]
    assert occlusion.gap_length == pytest.approx(76, abs=3)


def test_a_vessel_that_tapers_away_is_not_occluded():
    tube = vessel(160 - 20j, 160 + 290j, diameter=[16, 2])
    assert not measure(mask_of(tube), image=image_of(tube)).occlusions


def test_a_mask_that_stops_where_the_vessel_goes_on_is_no_occlusion():
    whole = vessel(160 - 20j, 160 + 340j, diameter=16)
    assert not measure(mask_of(STUMP), image=image_of(whole)).occlusions


def test_the_place_of_injection_is_no_occlusion():
    tube = vessel(160 + 60j, 160 + 290j, diameter=[16, 14, 8, 2])
    assert not measure(mask_of(tube), image=image_of(tube)).occlusions
