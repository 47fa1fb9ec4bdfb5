import cv2
import numpy as np
import pytest

from angiometry import segment, stitch
from angiometry.composition import dsa
from angiometry.composition.chase import poses as rigid
from angiometry.datatypes.run import Run
from angiometry.simulation.runs import leg_run
from angiometry.simulation.scoring import corner_error, on_mosaic


def drawn(run, mosaic):
    return (
        on_mosaic(run.vessels, mosaic.poses, run.poses, mosaic.image.shape) > 0.5
    ) & mosaic.valid


def dice(run, mosaic):
    found, true = segment(mosaic).mask, drawn(run, mosaic)
    return 2 * (found & true).sum() / (found.sum() + true.sum())


def ground(run, mosaic):
    """Places that are far from both vessels and the rim."""
    other = (drawn(run, mosaic) | ~mosaic.valid).view(np.uint8)
    return cv2.dilate(other, np.ones((15, 15)), borderValue=1) == 0


def relative_detail(image, width):
    image = image.astype(np.float32) + 1
    return image / cv2.GaussianBlur(image, (0, 0), width) - 1


def test_the_mosaic_shows_the_drawn_tree(leg, mosaic):
    assert dice(leg, mosaic) > 0.85
    assert not mosaic.subtracted


def test_vessels_are_as_full_as_in_their_best_frame(leg, mosaic):
    def depth(image):
        closed = cv2.morphologyEx(image, cv2.MORPH_CLOSE, np.ones((21, 21)))
        return 1 - image / (closed + 1e-6)

    placed = (
        rigid.into_scene(depth(cv2.blur(frame, (3, 3))), pose, mosaic.image.shape)
        for frame, pose in zip(leg.frames, mosaic.poses, strict=True)
    )
    core = cv2.erode(drawn(leg, mosaic).view(np.uint8), np.ones((3, 3))).view(bool)
    best = np.max([one[core] for one in placed], axis=0)
    assert np.median(depth(cv2.blur(mosaic.image, (3, 3)))[core] / best) > 0.85


def test_noise_is_averaged_and_not_collected(leg, mosaic):
    in_frame = relative_detail(leg.frames[0], 2)[100:-50, 50:-50].std()
    assert relative_detail(mosaic.image, 2)[ground(leg, mosaic)].std() < in_frame / 3


def test_changing_exposure_leaves_no_seams(leg, mosaic):
    gains = np.random.default_rng(0).uniform(0.6, 1.4, (len(leg.frames), 1, 1))
    other = stitch(leg.frames * gains)
    shape, inside = mosaic.image.shape, ground(leg, mosaic)
    ratio = (on_mosaic(other.image, mosaic.poses, other.poses, shape) + 1) / (mosaic.image + 1.0)
    steps = cv2.Sobel(cv2.blur(np.log(ratio), (9, 3)), -1, 0, 1, ksize=1)
    assert np.percentile(np.abs(steps[inside]), 99.9) < 0.015


@pytest.mark.parametrize("ink", [0, 255])
@pytest.mark.parametrize("chosen", [np.s_[:], np.s_[::4], np.s_[18:20]], ids=str)
def test_captions_do_not_survive(leg, ink, chosen):
    frames = leg.frames[chosen].copy()
    for number, frame in enumerate(frames):
        cv2.putText(frame, f"DOE JANE {number}", (130, 330), cv2.FONT_HERSHEY_SIMPLEX, 0.5, ink)
    written, plain = stitch(frames), stitch(leg.frames[chosen])
    shape = written.image.shape
    both = (on_mosaic(plain.valid, written.poses, plain.poses, shape) > 0.99) & written.valid
    change = written.image - on_mosaic(plain.image, written.poses, plain.poses, shape)
    assert np.count_nonzero(np.abs(change[both]) > 30) < 5


def test_valid_is_what_the_fields_cover(leg, mosaic):
    shape = mosaic.image.shape
    lit = [
        rigid.into_scene((frame > 0).astype(np.float32), pose, shape) > 0.5
        for frame, pose in zip(leg.frames, mosaic.poses, strict=True)
    ]
    covered = np.any(lit, axis=0)
    assert not (mosaic.valid & ~covered).any()
    assert mosaic.valid.sum() > 0.95 * covered.sum()
    assert mosaic.image[mosaic.valid].min() > 15


@pytest.mark.parametrize(
    "convert",
    [
        lambda frames: frames.astype(np.uint16) * 257,
        lambda frames: frames.astype(np.int16) * 8 - 1000,
        lambda frames: frames.astype(np.float32) / 255,
        lambda frames: frames * 1e-6,
        lambda frames: np.stack([frames] * 3, axis=-1),
    ],
    ids=["uint16", "signed", "unit", "tiny", "colour"],
)
def test_the_type_and_range_are_kept(leg, convert):
    frames = convert(leg.frames[10:20])
    before = frames.copy()
    mosaic = stitch(frames)
    assert mosaic.image.dtype == frames.dtype
    assert abs(np.median(mosaic.image[mosaic.valid]) - np.median(frames)) < 0.1 * np.ptp(frames)
    assert corner_error(mosaic.poses, leg.poses[10:20], mosaic.frame_shape) < 1
    np.testing.assert_array_equal(frames, before)


def test_one_frame_is_its_own_mosaic():
    frame = leg_run(1, side=128, frame_count=1).frames[0, 24:-8, 8:-8]
    mosaic = stitch(frame)
    assert mosaic.valid.all()
    np.testing.assert_allclose(mosaic.image, frame, atol=1)


@pytest.fixture(scope="module")
def there_and_back():
    return leg_run(104, side=384, frame_count=64, course="mask-first")


@pytest.mark.parametrize("named", [False, True])
def test_bones_are_subtracted_where_bare_frames_cover_the_leg(there_and_back, named):
    run = there_and_back
    mosaic = stitch(Run(run.frames, mask_frames=run.mask_frames if named else ()))
    plain = stitch(run.frames, subtract=False)
    assert mosaic.subtracted and not plain.subtracted
    assert mosaic.image[ground(run, mosaic)].std() < plain.image[ground(run, plain)].std() / 8
    assert dice(run, mosaic) > 0.85


def test_subtraction_on_request_keeps_the_vessels(leg):
    mosaic = stitch(leg.frames, subtract=True)
    assert mosaic.subtracted
    assert dice(leg, mosaic) > 0.8


@pytest.mark.parametrize("logarithmic", [False, True])
def test_a_vessel_is_as_dark_behind_a_bone_as_beside_it(logarithmic):
    attenuation = np.array([[[0, 1, 0, 1]], [[0, 1, 0.5, 1.5]]])
    mask, frame = 3000 - 1000 * attenuation if logarithmic else 3000 * np.exp(-attenuation)
    flat = dsa.subtracted(frame.astype(np.uint16), mask[None], logarithmic)[0]
    assert flat.dtype == np.uint16
    np.testing.assert_allclose(flat[::2], flat[1::2], rtol=0.03)
    assert flat[2] < 0.85 * flat[0]


def test_the_same_frames_give_the_same_pixels_wherever_they_lie_in_memory(leg):
    kept = [(np.empty(37 * turn), stitch(leg.frames[10:20]).image) for turn in range(12)]
    assert len({image.tobytes() for _, image in kept}) == 1
