import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from angiometry import stitch
from angiometry.composition.chase import poses as rigid
from angiometry.composition.chase.features import detect, prepared
from angiometry.composition.stitching import WEAK_JOIN
from angiometry.simulation.runs import leg_run
from angiometry.simulation.scoring import corner_error


def error(frames, truth, **options):
    return corner_error(stitch(frames, **options).poses, truth, frames.shape[1:3])


def test_every_corner_is_within_a_pixel(leg, mosaic):
    assert corner_error(mosaic.poses, leg.poses, mosaic.frame_shape) < 0.5
    assert mosaic.confidence.shape == (len(leg.frames) - 1,)
    assert WEAK_JOIN < mosaic.confidence.min() <= mosaic.confidence.max() <= 1


@pytest.mark.parametrize(
    "options",
    [
        {"course": "pauses", "shutter": "round"},
        {"course": "return", "shutter": "octagon", "bits": 12, "frame_count": 72},
        {"rotation_deg": 2, "shutter": "none"},
        {"texture": 0},
        {"side": (320, 448), "photons": 600},
    ],
    ids=str,
)
def test_other_runs_and_every_fourth_frame(options):
    run = leg_run(102, **{"side": 384, "frame_count": 56, **options})
    assert error(run.frames, run.poses) < 1
    assert error(run.frames[::4], run.poses[::4]) < 1


def test_upward_travel(leg):
    assert error(leg.frames[::-1], leg.poses[::-1]) < 1


def test_sideways_travel(leg):
    assert error(leg.frames.swapaxes(1, 2), leg.poses[:, ::-1][:, :, [1, 0, 2]]) < 1


@pytest.mark.parametrize("chosen", [[20, 22], [20, 21, 22], np.arange(10, 30).repeat(2)], ids=len)
def test_few_and_duplicated_frames(leg, chosen):
    assert error(leg.frames[chosen], leg.poses[chosen]) < 0.5


def test_a_still_table(leg):
    assert error(leg.frames[:4], leg.poses[:4]) < 0.1
    assert error(leg.frames[[20] * 8], leg.poses[[20] * 8]) < 0.1


def test_a_long_slow_run_is_solved_by_its_key_frames():
    run = leg_run(103, side=160, frame_count=300, course="return")
    assert error(run.frames, run.poses) < 1


@pytest.mark.parametrize(("strength", "width"), [(0.08, 0.1), (0.03, 2)])
def test_strong_grain_does_not_hold_the_frames_back(leg, strength, width):
    noise = np.random.default_rng(0).normal(size=leg.frames.shape[1:])
    grain = cv2.GaussianBlur(noise, (0, 0), width)
    assert error(leg.frames * (1 + strength * grain / grain.std()), leg.poses) < 1


@given(st.floats(-45, 45), st.floats(-45, 45))
def test_any_step_over_a_texture(across, down):
    scene = cv2.GaussianBlur(np.random.default_rng(1).random((330, 330), np.float32), (0, 0), 2)
    truth = rigid.moved(np.eye(2, 3)[None].repeat(3, 0), 100 + np.outer([0, 1, 2], [across, down]))
    frames = np.stack([rigid.into_frame(scene, pose, (128, 128)) for pose in truth])
    assert error(frames, truth) < 0.3


@given(st.floats(-0.2, 0.2), st.floats(-500, 500), st.integers(1, 8))
def test_rescaling_a_pose_keeps_pixels_on_each_other(angle, shift, factor):
    small = rigid.nudged(np.eye(2, 3), np.array([shift, -shift, angle]), (40, 60))
    point = np.array([[7.0, 11.0]])
    large = rigid.applied(rigid.rescaled(small, factor), factor * (point + 0.5) - 0.5)
    np.testing.assert_allclose(large, factor * (rigid.applied(small, point) + 0.5) - 0.5, atol=1e-9)


def test_the_papers_method(leg):
    mosaic = stitch(leg.frames[14:22], method="features")
    assert mosaic.method == "features"
    assert corner_error(mosaic.poses, leg.poses[14:22], mosaic.frame_shape) < 4


def test_the_papers_method_marks_the_joins_that_it_has_no_points_for():
    run = leg_run(2, side=384, frame_count=70, photons=700, texture=0)
    mosaic = stitch(run.frames[:6], method="features")
    assert 0 < mosaic.confidence[0] < WEAK_JOIN


def test_each_of_the_papers_detectors_finds_points(leg):
    frame = leg.frames[20, 80:-20, 20:-20].astype(np.float32)
    everywhere = np.ones(frame.shape, bool)
    found = detect(prepared(frame, everywhere), everywhere.view(np.uint8))
    assert {name for name, points in found.items() if points} == {"sift", "mser", "harris"}


@pytest.mark.parametrize("name", ["leg", "hip"])
def test_the_sample_runs(data, name):
    from angiometry import read

    folder = data / "samples" / "bolus-chase"
    frames = read(folder / f"{name}.dcm").frames
    places = np.loadtxt(folder / f"{name}-positions.csv", delimiter=",", skiprows=1)
    truth = rigid.moved(np.eye(2, 3)[None].repeat(len(places), 0), places)
    assert error(frames, truth) < 1
    assert error(frames[::4], truth[::4]) < 1
