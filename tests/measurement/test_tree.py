import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from measurement.drawing import image_of, mask_of, vessel

from angiometry import AngiometryError, measure
from angiometry.measurement.skeleton import skeleton_of, without_pinholes

MIDDLE = 160 + 160j


def through_middle(angle_deg, length, diameter):
    half = length / 2 * np.exp(1j * np.radians(angle_deg))
    return vessel(MIDDLE - half, MIDDLE + half, diameter=diameter)


def counts(tree):
    return tree.branch_count, tree.branching_count, tree.crossing_count


@pytest.mark.parametrize("angle", [0, 10, 26.6, 45, 63.4, 90])
@pytest.mark.parametrize("diameter", [1.5, 3, 9, 24])
def test_equal_lines_have_equal_lengths(angle, diameter):
    tree = measure(mask_of(through_middle(angle, 240, diameter)))
    assert counts(tree) == (1, 0, 0)
    assert tree.length == pytest.approx(240, rel=0.015)
    assert tree.branches[0].tortuosity == pytest.approx(1, abs=0.003)
    assert not tree.stenoses


@given(st.floats(0, 180), st.floats(6, 30))
@example(45, 24)
def test_diameters_from_the_image_are_true_to_a_fraction_of_a_pixel(angle, diameter):
    tube = through_middle(angle, 500, diameter)
    (branch,) = measure(mask_of(tube), image=image_of(tube)).branches
    assert branch.mean_diameter == pytest.approx(diameter, abs=0.35)
    assert branch.start.kind == branch.end.kind == "edge"


@pytest.mark.parametrize("error", [-2, 2])
def test_the_image_corrects_a_mask_of_the_wrong_width(error):
    mask, image = (
        mask_of(through_middle(30, 500, 12 + error)),
        image_of(through_middle(30, 500, 12)),
    )
    assert measure(mask).branches[0].mean_diameter == pytest.approx(12 + error, abs=0.2)
    assert measure(mask, image=image).branches[0].mean_diameter == pytest.approx(12, abs=0.2)


@given(st.integers(0, 999))
def test_a_bumpy_tube_is_one_branch(seed):
    rng = np.random.default_rng(seed)
    mask = mask_of(vessel(20 + 160j, 300 + 160j, diameter=14)).astype(np.uint8)
    for x in range(40, 290, 14):
        cv2.circle(mask, (x, int(160 + rng.choice([-7, 7]))), int(rng.integers(1, 4)), 1, -1)
    mask[160, rng.integers(30, 290, 5)] = 0
    tree = measure(mask)
    assert counts(tree) == (1, 0, 0)
    assert not tree.stenoses


def test_a_fork_has_three_branches():
    stem = vessel(160 - 20j, MIDDLE, diameter=12)
    arms = [vessel(MIDDLE, x + 280j, diameter=[8, 3]) for x in (70, 250)]
    tree = measure(mask_of(stem, *arms))
    assert counts(tree) == (3, 1, 0)
    assert sorted(node.kind for node in tree.nodes) == ["branching", "edge", "end", "end"]
    assert tree.length == pytest.approx(160 + 2 * 150, rel=0.02)
    assert 0.2 < tree.thin_share < 0.3
    assert not tree.stenoses + tree.occlusions


@pytest.mark.parametrize("angle", [30, 45, 60, 90])
@pytest.mark.parametrize("diameters", [(8, 8), (14, 5)])
def test_a_crossing_is_no_branching(angle, diameters):
    tubes = through_middle(10, 280, diameters[0]), through_middle(10 + angle, 280, diameters[1])
    tree = measure(mask_of(*tubes), image=image_of(*tubes))
    assert counts(tree) == (2, 0, 1)
    found = sorted((branch.mean_diameter for branch in tree.branches), reverse=True)
    assert found == pytest.approx(diameters, abs=0.5)
    assert not tree.stenoses


def test_two_side_branches_that_face_each_other_are_no_crossing():
    twigs = [vessel(MIDDLE, x + 270j, diameter=5) for x in (60, 260)]
    tree = measure(mask_of(through_middle(90, 280, 10), *twigs))
    assert tree.crossing_count == 0
    assert tree.branching_count >= 1


def test_a_half_circle_has_its_tortuosity():
    arc = MIDDLE + 100 * np.exp(1j * np.linspace(0, np.pi, 200))
    (branch,) = measure(mask_of(vessel(*arc, diameter=6))).branches
    assert branch.tortuosity == pytest.approx(np.pi / 2, rel=0.02)


def test_a_ring_is_one_closed_branch():
    ring = vessel(*MIDDLE + 100 * np.exp(1j * np.linspace(0, 2 * np.pi, 400)), diameter=10)
    tree = measure(mask_of(ring), image=image_of(ring))
    assert counts(tree) == (1, 0, 0)
    assert [node.kind for node in tree.nodes] == ["loop"]
    assert tree.length == pytest.approx(200 * np.pi, rel=0.01)
    assert not tree.stenoses + tree.occlusions


@pytest.mark.parametrize("angle", [0, 40, 90])
def test_pixels_need_not_be_square(angle):
    tube = through_middle(angle, 240, 16)
    mask, image = (
        cv2.resize(one, None, fx=1, fy=0.5, interpolation=cv2.INTER_AREA)
        for one in (mask_of(tube).astype(np.float32), image_of(tube))
    )
    tree = measure(mask, image=image, spacing_mm=(0.4, 0.2))
    (branch,) = tree.branches
    assert tree.unit == "mm"
    assert branch.length == pytest.approx(48, rel=0.02)
    assert branch.mean_diameter == pytest.approx(3.2, abs=0.1)
    assert branch.points.mean(axis=0) == pytest.approx((160, 79.75), abs=1.5)
    unscaled = measure(mask, image=image, pixel_aspect=2)
    assert (unscaled.unit, unscaled.length) == ("px", pytest.approx(tree.length / 0.2))


def test_the_field_bounds_the_density_and_the_vessels():
    field = np.zeros((320, 320), bool)
    field[:, 60:260] = True
    tree = measure(mask_of(through_middle(0, 400, 11)), field=field)
    assert tree.density == pytest.approx(11 / 320)
    assert tree.length == pytest.approx(200, abs=2)
    assert [node.kind for node in tree.nodes] == ["edge", "edge"]
    assert not tree.occlusions


@pytest.mark.parametrize("mask", [np.zeros((64, 64)), np.pad([[1]], 30), np.ones((1, 1))])
@pytest.mark.parametrize("with_image", [False, True])
def test_a_mask_without_vessels_gives_an_empty_tree(mask, with_image):
    tree = measure(mask, image=1 - mask if with_image else None)
    assert (tree.length, tree.branches, tree.stenoses, tree.occlusions) == (0, (), (), ())


@pytest.mark.parametrize("shape", [(200, 200), (40, 300), (1, 300)])
def test_a_full_mask_has_no_findings(shape):
    tree = measure(np.ones(shape), image=np.zeros(shape))
    assert tree.density == 1
    assert tree.branch_count <= 1
    assert not tree.stenoses + tree.occlusions


@pytest.mark.parametrize("turned", [False, True])
def test_a_very_long_mask_is_measured_whole(turned):
    mask = np.zeros((40_000, 40), bool)
    mask[:, 15:25] = True
    mask = mask.T if turned else mask
    tree = measure(mask, image=cv2.GaussianBlur(~mask * np.uint8(100), (0, 0), 1))
    assert tree.length == pytest.approx(40_000, abs=3)
    assert tree.branches[0].mean_diameter == pytest.approx(10, abs=0.3)


@settings(max_examples=60)
@given(st.integers(0, 9999), st.integers(1, 90), st.floats(0.3, 5), st.floats(0.05, 0.95))
def test_any_blobs_give_a_consistent_tree(seed, height, grain, share):
    noise = np.random.default_rng(seed).random((height, 90), np.float32)
    image = cv2.GaussianBlur(noise, (0, 0), grain)
    tree = measure(image < np.quantile(image, share), image=image if seed % 2 else None)
    assert [branch.number for branch in tree.branches] == [*range(1, tree.branch_count + 1)]
    assert tree.length == pytest.approx(sum(branch.length for branch in tree.branches))
    for branch in tree.branches:
        assert 0 < branch.least_diameter <= branch.mean_diameter + 1e-9
        assert branch.mean_diameter <= branch.greatest_diameter + 1e-9 < np.inf
        assert 1 <= branch.tortuosity < np.inf
        assert {branch.start, branch.end} <= set(tree.nodes)
    for stenosis in tree.stenoses:
        assert 0 < stenosis.percent < 100
        assert 1 <= stenosis.branch <= tree.branch_count


@given(st.integers(0, 9999), st.floats(0.5, 4))
def test_thinning_keeps_pieces_and_holes(seed, grain):
    noise = np.random.default_rng(seed).random((60, 70), np.float32)
    mask = without_pinholes(cv2.GaussianBlur(noise, (0, 0), grain) > 0.5)
    places = skeleton_of(mask).places
    thin = np.zeros_like(mask)
    thin[places.imag.astype(int), places.real.astype(int)] = 1
    assert (thin <= mask).all()
    assert not cv2.erode(thin, np.ones((3, 3))).any()
    for view, connectivity in ((np.asarray, 8), (lambda one: 1 - np.pad(one, 1), 4)):
        before, after = (
            cv2.connectedComponents(view(one), None, connectivity)[0] for one in (mask, thin)
        )
        assert before == after


@pytest.mark.parametrize(
    ("kind", "scale"), [(np.uint16, 200), (np.int32, 3), (np.float64, 1e-3), (np.float32, 1e6)]
)
def test_the_type_of_the_arrays_does_not_matter(kind, scale):
    tube = through_middle(20, 200, 9)
    mask, image = mask_of(tube), image_of(tube)
    other = measure(mask.astype(kind) * 255, image=image.astype(kind) * scale)
    usual = measure(mask, image=image)
    assert other.branches[0].diameters == pytest.approx(usual.branches[0].diameters, abs=0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"image": np.zeros((9, 8))}, "image has shape"),
        ({"image": np.full((8, 8), np.nan)}, "NaN"),
        ({"field": np.ones((9, 8))}, "field has shape"),
        ({"spacing_mm": 0}, "positive"),
        ({"spacing_mm": (0.1, 5)}, "height over its width"),
    ],
)
def test_unusable_input_is_named(options, message):
    with pytest.raises(AngiometryError, match=message):
        measure(np.ones((8, 8)), **options)


def test_measuring_needs_no_heavy_library():
    code = (
        "import sys, numpy, angiometry as a; mask = numpy.eye(99);"
        "a.measure(mask, image=1 - mask); a.fractal_dimension(mask);"
        "sys.exit(any(name in sys.modules for name in ('scipy', 'skimage')))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
