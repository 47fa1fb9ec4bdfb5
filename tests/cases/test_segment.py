import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support import angiogram, cine, dice, drawn_run, picture, write_picture

import angiometry
from angiometry.composition.field import find_field
from angiometry.segmentation.enhancement import exponent_transform


def test_it_finds_a_drawn_tree():
    found = angiometry.segment(angiogram(side=512))
    assert dice(found.mask, drawn_run(0, 512).vessels[4]) > 0.75
    np.testing.assert_array_equal(found.mask, found.probability > 0.5)


@pytest.mark.parametrize(
    "saved",
    [
        lambda image: image / 255,
        lambda image: image.astype(np.uint16) * 4,
        lambda image: image.astype(np.uint16) * 257,
        lambda image: image.astype(np.int64),
        lambda image: np.dstack([image] * 3),
        lambda image: np.asfortranarray(image),
    ],
)
def test_any_type_and_depth_gives_the_same_mask(saved):
    assert (
        dice(angiometry.segment(saved(angiogram())).mask, angiometry.segment(angiogram()).mask)
        > 0.99
    )


def test_a_stack_gives_each_frames_mask():
    np.testing.assert_array_equal(
        angiometry.segment(cine()).mask[4], angiometry.segment(angiogram()).mask
    )


def test_a_long_image_has_no_seams():
    tile = angiogram(side=512)[64:448, 96:416]
    masks = angiometry.segment(np.tile(tile, (7, 1)), frame_side=512).mask.reshape(7, *tile.shape)
    assert min(dice(masks[1], mask) for mask in masks[2:6]) > 0.98


@pytest.mark.parametrize("surround", [0, 12, 255])
@pytest.mark.parametrize("corners", [8, 90])
def test_masks_stay_inside_a_round_or_octagonal_rim(corners, surround):
    angles = (np.arange(corners) + 0.5) * 2 * np.pi / corners
    rim = np.rint(256 + 225 * np.column_stack([np.cos(angles), np.sin(angles)])).astype(np.int32)
    inside = cv2.fillConvexPoly(np.zeros((512, 512), np.uint8), rim, 1) > 0
    found = angiometry.segment(np.where(inside, angiogram(side=512), np.uint8(surround)))
    assert found.mask.any()
    assert not (found.mask & ~inside).any()
    assert dice(found.field, inside) > 0.95


@pytest.mark.parametrize("radius", [240, 254, 257, 262, 280, 330])
def test_a_round_field_that_meets_the_frames_edge_holds_no_surround(radius):
    row, column = np.ogrid[:512, :512]
    lit = np.hypot(row - 255.5, column - 255.5) < radius
    field = find_field(lit * np.uint8(150))
    assert not (field & ~lit).any()
    assert field.sum() > 0.95 * lit.sum()


def test_an_open_frame_is_all_field():
    assert find_field(angiogram()[40:-40, 40:-40]).all()


@pytest.mark.parametrize(
    "bad", [np.zeros(9), np.zeros((8, 8)), np.full((64, 64), np.nan), "a.png", None]
)
def test_bad_arrays_get_our_error(bad):
    with pytest.raises(angiometry.InputError):
        angiometry.segment(bad)


@pytest.mark.parametrize(("name", "stated"), [("ica-nj", 0.898), ("dca1", 0.776), ("dias", 0.800)])
def test_dice_is_as_the_model_card_states(data, name, stated):
    """On validation images, since a gate on the test sets would choose weights by them."""
    scores = [
        dice(
            angiometry.segment(picture(file)).mask,
            picture(file.parents[1] / "masks" / f"{file.stem}.png") > 127,
        )
        for file in (data / name / "val/images").iterdir()
    ]
    assert np.mean(scores) == pytest.approx(stated, abs=0.002)


def test_ciet_follows_its_definition():
    image = angiogram(side=512).astype(np.float32) * np.float32(255 / angiogram(side=512).max())
    blend = 0
    for beta in (0.8, 0.5, 0.2):
        ratio = (image + 1) / (
            cv2.GaussianBlur(image, (0, 0), beta * 255, borderType=cv2.BORDER_REFLECT) + 1
        )
        blend = blend + exponent_transform((ratio - ratio.min()) / np.ptp(ratio)) / 3
    low, high = np.percentile(blend, (0.5, 99.5))
    assert (
        np.abs(angiometry.enhance(image) - np.clip((blend - low) / (high - low), 0, 1)).max() < 0.01
    )
    assert exponent_transform(np.array([0, 1])) == pytest.approx([0, 1])


@given(
    arrays(
        st.sampled_from([np.uint8, np.int16, np.uint16]),
        st.tuples(st.integers(1, 40), st.integers(1, 40)),
    )
)
def test_ciet_stays_between_0_and_1(image):
    enhanced = angiometry.enhance(image)
    assert enhanced.shape == image.shape
    assert 0 <= enhanced.min() <= enhanced.max() <= 1


def test_masks_are_the_same_without_instructions_for_8_bit_sums(tmp_path):
    image = write_picture(tmp_path / "image.png", angiogram(side=512))
    command = [sys.executable, "-m", "angiometry", "segment", image, "-o", tmp_path / "mask.png"]
    subprocess.run(command, env=os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}, check=True)
    assert dice(picture(tmp_path / "mask.png") > 0, angiometry.segment(picture(image)).mask) > 0.995
