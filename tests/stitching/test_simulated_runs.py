import numpy as np
import pytest

from angiometry.composition.chase import poses as rigid
from angiometry.errors import InputError
from angiometry.simulation.runs import coronary_run, leg_run
from angiometry.simulation.scoring import corner_error


@pytest.mark.parametrize("simulate", [leg_run, coronary_run])
def test_a_seed_fixes_the_run(simulate):
    first, again, other = (simulate(seed, side=96, frame_count=5).frames for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


def test_the_poses_lay_the_true_tree_on_the_dark_lines(leg):
    def darkness(shift):
        pose = rigid.moved(leg.poses[20], shift)
        return -leg.frames[20][rigid.into_frame(leg.vessels * 1.0, pose, (384, 384)) > 0.5].mean()

    assert darkness((0, 0)) > max(darkness((2, 0)), darkness((-2, 0)))


def test_the_coronary_tree_fills():
    run = coronary_run(0, side=192)
    assert run.frames[15][run.vessels[15]].mean() < 0.9 * run.frames[3][run.vessels[3]].mean()


def test_corner_error_ignores_the_origin_but_not_one_frame(leg):
    poses = rigid.moved(leg.poses, (30, -7))
    assert corner_error(poses, leg.poses, (384, 384)) == pytest.approx(0, abs=1e-9)
    poses[9, :, 2] += 3, 4
    assert corner_error(poses, leg.poses, (384, 384)) == pytest.approx(5)


@pytest.mark.parametrize("options", [{"side": 8}, {"course": "zigzag"}, {"shutter": "iris"}])
def test_bad_options(options):
    with pytest.raises(InputError):
        leg_run(**{"side": 64, "frame_count": 2, **options})
