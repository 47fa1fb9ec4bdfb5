import numpy as np
import pytest

from angiometry import stitch
from angiometry.datatypes.run import Run
from angiometry.errors import InputError, StitchError


@pytest.mark.parametrize("method", ["correlation", "features"])
def test_a_gap_is_named(leg, method):
    with pytest.raises(StitchError, match=r"Frames 4 and 5 do not overlap.*--frames 1-4\."):
        stitch(leg.frames[[14, 15, 16, 17, 33, 34]], method=method)


@pytest.mark.parametrize("last", range(5, 24, 3))
def test_no_gap_along_the_leg_passes_for_a_join(leg, last):
    with pytest.raises(StitchError, match=f"Frames {last} and {last + 1} "):
        stitch(np.delete(leg.frames, np.s_[last : last + 14], axis=0))


def test_frames_keep_their_numbers_in_a_part_of_a_run(leg):
    with pytest.raises(StitchError, match=r"Frames 22 and 23 .*--frames 23-27\."):
        stitch(leg.frames[[10, 11, 30, 31, 32, 33, 34]], first_frame=21)


def test_shuffled_frames(leg):
    with pytest.raises(StitchError, match=r"Frames \d+ and \d+ do not overlap"):
        stitch(np.random.default_rng(0).permutation(leg.frames))


def test_noise():
    with pytest.raises(StitchError, match="Frames 1 and 2"):
        stitch(np.random.default_rng(0).normal(100, 10, (6, 128, 128)))


def test_blank_frames_are_passed_over_only_at_the_ends(leg):
    frames = leg.frames[10:20].copy()
    frames[[0, -1]] = 0
    np.testing.assert_array_equal(stitch(frames).image, stitch(frames[1:-1]).image)
    frames[4] = 0
    with pytest.raises(StitchError, match="Frame 5 is blank"):
        stitch(frames)
    with pytest.raises(StitchError, match="Every frame is blank"):
        stitch(np.zeros_like(frames))


def test_a_rotation(leg):
    with pytest.raises(StitchError, match="rotates"):
        stitch(Run(leg.frames, rotates=True))


@pytest.mark.parametrize(
    ("frames", "options", "words"),
    [
        ("leg.dcm", {}, "angiometry.read"),
        ([], {}, "shape"),
        ([np.ones((80, 80)), np.ones((90, 80))], {}, "differ in size"),
        (np.ones((5, 20, 20)), {}, "at least 64 px"),
        (np.full((5, 80, 80), np.nan), {}, "NaN"),
        (np.ones((5, 80, 80)), {"method": "sift"}, "'features'"),
        (np.ones((5, 80, 80)), {"field": np.ones((9, 9))}, "field has shape"),
    ],
)
def test_bad_input(frames, options, words):
    with pytest.raises(InputError, match=words):
        stitch(frames, **options)
