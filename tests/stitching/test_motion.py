import cv2
import numpy as np
import pytest

from angiometry import read
from angiometry.composition.field import find_field
from angiometry.composition.motion import table_moves
from angiometry.simulation.runs import coronary_run, leg_run


def moves(frames):
    return table_moves(frames, find_field(frames))


@pytest.fixture(scope="module")
def heart():
    return coronary_run(3, side=320, shutter="none").frames


def test_a_leg_run_in_any_direction(leg):
    for frames in (leg.frames, leg.frames[::-4], leg.frames.swapaxes(1, 2), leg.frames / 255):
        assert moves(frames)


@pytest.mark.parametrize("course", ["pauses", "return", "mask-first"])
def test_other_courses(course):
    assert moves(leg_run(5, side=192, frame_count=100, course=course, shutter="round").frames)


def test_a_table_that_comes_back_to_its_start(leg):
    assert moves(np.concatenate([leg.frames[:20], leg.frames[20::-1]]))


def test_a_beating_heart(heart):
    assert not moves(heart)


def test_a_small_pan(heart):
    assert not moves(np.stack([frame[2 * k : 2 * k + 256, :256] for k, frame in enumerate(heart)]))


def test_a_turning_image(heart):
    turns = (cv2.getRotationMatrix2D((160, 160), 2 * k, 1.4) for k in range(30))
    assert not moves(np.stack([cv2.warpAffine(heart[15], turn, (320, 320)) for turn in turns]))


@pytest.mark.parametrize("shape", [(1, 256, 256), (9, 256, 256), (9, 20, 20), (9, 8, 900)])
def test_blank_and_tiny_runs(shape):
    assert not moves(np.zeros(shape, np.uint8))
    assert not moves(np.random.default_rng(0).integers(0, 255, shape, np.uint8))


def test_the_samples(data):
    samples = data / "samples"
    for path in [*samples.glob("dicom/*.dcm"), samples / "frames"]:
        assert not moves(read(path, vessels="dark").frames), path.name
    for path in samples.glob("bolus-chase/*.dcm"):
        assert moves(read(path, vessels="dark").frames), path.name
