import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from measurement.drawing import image_of, mask_of, vessel

from angiometry import measure, segment
from angiometry.simulation.phantoms import Tube, radiograph


def measured(tube, seed=0, **imaging):
    image = radiograph(np.random.default_rng(seed), tube, **imaging)
    return measure(segment(image).mask, image=image, spacing_mm=0.2)


def test_tubes_are_graded_truly_from_our_own_mask():
    rng = np.random.default_rng(5)
    errors = []
    for seed in range(24):
        width = rng.uniform(2.5, 8)
        least = 0.5 if seed % 4 == 0 else rng.uniform(0.5, 0.7 * width)
        tube = Tube(width / 0.2, least / 0.2, rng.uniform(45, 100), rng.uniform(0, 180))
        tree = measured(tube, seed, contrast=0.5, photons=4000, logarithmic=seed % 3 == 0)
        (stenosis,) = tree.stenoses
        assert not tree.occlusions
        assert np.hypot(stenosis.x - 255.5, stenosis.y - 255.5) < 6
        assert stenosis.percent == pytest.approx(100 * (1 - least / width), abs=3)
        assert stenosis.reference_diameter == pytest.approx(width, rel=0.04)
        assert 0.6 < stenosis.length / (0.2 * tube.lesion_length) < 1.1
        errors.append(stenosis.least_diameter - least)
    assert abs(np.mean(errors)) < 0.05
    assert np.std(errors) < 0.07


@given(st.floats(12.5, 40), st.floats(0, 180), st.integers(0, 99))
def test_a_healthy_tube_has_no_findings(diameter, angle, seed):
    tree = measured(Tube(diameter, angle_deg=angle), seed)
    assert not tree.stenoses + tree.occlusions
    assert tree.branches[0].mean_diameter == pytest.approx(0.2 * diameter, abs=0.08)


def test_a_mask_alone_shows_a_stenosis():
    (stenosis,) = measure(Tube(20, 8, angle_deg=25).mask()).stenoses
    assert stenosis.percent == pytest.approx(60, abs=4)


def test_a_flat_drawn_band_is_graded_too():
    (stenosis,) = measured(Tube(20, 8, angle_deg=70, flat=True)).stenoses
    assert stenosis.percent == pytest.approx(60, abs=3)


def test_the_curve_passes_through_the_stated_figures():
    tree = measured(Tube(24, 9, angle_deg=110))
    (stenosis,) = tree.stenoses
    (at,) = np.flatnonzero(stenosis.distances == 0)
    assert stenosis.diameters[at] == stenosis.least_diameter
    assert stenosis.references[at] == stenosis.reference_diameter
    branch = tree.branches[stenosis.branch - 1]
    assert branch.least_diameter == pytest.approx(stenosis.least_diameter)


def test_a_mask_that_breaks_at_a_tight_stenosis_is_bridged():
    tube = Tube(24, 4, lesion_length=60)
    mask = tube.mask()
    mask[:, 250:262] = False
    tree = measure(mask, image=radiograph(np.random.default_rng(0), tube, contrast=0.5))
    assert (tree.branch_count, tree.occlusions) == (1, ())
    assert tree.stenoses[0].percent == pytest.approx(83.3, abs=4)


def test_a_flaw_in_the_mask_is_no_stenosis():
    image = radiograph(np.random.default_rng(0), Tube(16, angle_deg=15))
    assert not measure(Tube(16, 7, 30, angle_deg=15).mask(), image=image).stenoses


@pytest.mark.parametrize(
    "diameters", [[20, 5], [18, 18, 18, 8, 8, 8], [10, 10, 10, 22, 10, 10, 10]]
)
def test_a_taper_a_step_and_an_aneurysm_are_no_stenoses(diameters):
    tube = vessel(-20 + 40j, 340 + 280j, diameter=diameters)
    assert not measure(mask_of(tube), image=image_of(tube)).stenoses


def test_the_reference_follows_a_taper():
    diameters = np.linspace(22, 10, 25)
    diameters[12] *= 0.4
    tube = vessel(-20 + 40j, 340 + 280j, diameter=np.insert(diameters, 12, diameters[12]))
    (stenosis,) = measure(mask_of(tube), image=image_of(tube)).stenoses
    assert stenosis.reference_diameter == pytest.approx(16, abs=0.8)


def test_two_lesions_far_apart_are_listed_worst_first():
    diameters = np.full(40, 14.0)
    diameters[[8, 9]], diameters[[30, 31]] = 8, 4
    tube = vessel(-20 + 60j, 660 + 100j, diameter=diameters)
    tree = measure(mask_of(tube, shape=(160, 640)), image=image_of(tube, shape=(160, 640)))
    assert [one.percent for one in tree.stenoses] == pytest.approx([71.4, 42.9], abs=4)
