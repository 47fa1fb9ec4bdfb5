import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from angiometry import AngiometryError, fractal_dimension
from angiometry.simulation.fractals import TRIANGLE, known_fractals, koch_curve, nested

SHAPES = known_fractals()
KOCH = koch_curve(243)


@pytest.mark.parametrize("name", SHAPES)
def test_known_shapes_have_their_true_dimension(name):
    mask, truth = SHAPES[name]
    assert fractal_dimension(mask).dimension == pytest.approx(truth, abs=0.05)


@given(st.lists(st.integers(0, 300), min_size=4, max_size=4))
def test_padding_changes_nothing(widths):
    plain, padded = map(fractal_dimension, (KOCH, np.pad(KOCH, np.reshape(widths, (2, 2)))))
    assert (padded.dimension, padded.lacunarity) == (plain.dimension, plain.lacunarity)


def test_a_far_speck_changes_nothing():
    mask = np.pad(KOCH, 200)
    mask[:2, :2] = True
    assert fractal_dimension(mask).dimension == fractal_dimension(KOCH).dimension


def test_real_masks_bear_turning_and_doubling(data):
    moves = []
    for path in sorted((data / "ica-nj/val/masks").iterdir())[::5]:
        mask = np.pad(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), 110)
        turned = cv2.warpAffine(mask, cv2.getRotationMatrix2D((366, 366), 30, 1), mask.shape)
        doubled = cv2.resize(mask, None, fx=2, fy=2)
        plain, *others = (fractal_dimension(m > 127).dimension for m in (mask, turned, doubled))
        moves.append(np.abs(np.subtract(others, plain)))
    assert (np.mean(moves, axis=0) < (0.01, 0.02)).all()


def test_the_result_holds_its_own_fit():
    fit = fractal_dimension(KOCH)
    line = np.exp(fit.intercept) * fit.scales_px**-fit.dimension
    np.testing.assert_allclose(fit.counts, line, rtol=0.05)
    assert 0.99 < fit.r_squared <= 1


def test_hausdim_gives_the_papers_values():
    square = fractal_dimension(np.ones((513, 513)), method="hausdim")
    assert square.dimension == pytest.approx(1.7926, abs=5e-5)
    triangle = fractal_dimension(nested(TRIANGLE, 256), method="hausdim")
    assert triangle.dimension == pytest.approx(np.log2(3))


@given(st.integers(2, 70), st.integers(1, 70), st.integers(0, 99))
def test_hausdim_counts_as_a_plain_loop_does(height, width, seed):
    mask = np.random.default_rng(seed).random((height, width)) < 0.05
    mask[-1, -1] = True
    fit = fractal_dimension(mask, method="hausdim")
    plain = [len(np.unique(np.argwhere(mask) // side, axis=0)) for side in fit.scales_px]
    assert fit.counts.tolist() == plain
    assert fit.scales_px[-1] / 2 < max(height, width) <= fit.scales_px[-1]


def test_a_region_leaves_the_rest_out():
    mask = np.hstack([KOCH, np.ones_like(KOCH)])
    region = np.hstack([np.ones_like(KOCH), np.zeros_like(KOCH)])
    for method in ("sliding", "hausdim"):
        within = fractal_dimension(mask, region=region, method=method)
        assert within.dimension == fractal_dimension(KOCH, method=method).dimension


def test_tall_pixels_are_made_square():
    mask = cv2.dilate(np.pad(koch_curve(729), 5).astype(np.uint8), np.ones((5, 5), np.uint8))
    squashed = fractal_dimension(mask[::2], pixel_aspect=2)
    assert squashed.dimension == pytest.approx(fractal_dimension(mask).dimension, abs=0.015)


def test_gaps_raise_the_lacunarity():
    solid, holed = (fractal_dimension(SHAPES[n][0]) for n in ("filled square", "Vicsek fractal"))
    assert 1 <= solid.lacunarity < holed.lacunarity


@pytest.mark.parametrize(
    ("mask", "options", "message"),
    [
        (np.zeros((99, 99)), {}, "holds no vessel"),
        (np.pad([[1]], 99), {}, "at least 48 px"),
        (np.ones((1, 1)), {"method": "hausdim"}, "single pixel"),
        (KOCH, {"method": "boxes"}, "'sliding' or 'hausdim'"),
        (KOCH, {"region": np.zeros_like(KOCH)}, "region holds no vessel"),
        (KOCH, {"region": np.ones((5, 5))}, "region has shape"),
        (KOCH, {"pixel_aspect": 0}, "height over its width"),
    ],
)
def test_unusable_input_is_named(mask, options, message):
    with pytest.raises(AngiometryError, match=message):
        fractal_dimension(mask, **options)
