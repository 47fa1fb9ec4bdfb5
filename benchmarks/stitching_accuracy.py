"""How true the mosaics are, all in simulation: python -m benchmarks.stitching_accuracy [PART...]"""

import sys
from contextlib import suppress

import cv2
import numpy as np

from angiometry import StitchError, read, segment, stitch
from angiometry.composition.stitching import WEAK_JOIN
from angiometry.datatypes.mosaic import Mosaic
from angiometry.io.images import read_image, read_mask
from angiometry.simulation.runs import leg_run
from angiometry.simulation.scoring import corner_error, on_mosaic
from angiometry.statistics.overlap import overlap
from benchmarks.timing import data_folder

# Settings were chosen on lower seeds.
SEEDS = range(2000, 2004)
KINDS = {
    "Steady": {},
    "Pauses, round field": {"course": "pauses", "shutter": "round"},
    "Going back, 12 bits": {"course": "return", "bits": 12, "frame_count": 80},
    "Turning by 2°": {"rotation_deg": 2, "shutter": "octagon"},
    "Featureless shin": {"texture": 0},
    "A third of the dose": {"photons": 500},
    "Bare on the way up": {"course": "mask-first", "frame_count": 120},
    "1024 px": {"side": 1024},
}
REAL_FRAMES, WINDOW_PX = 24, 256


def samples() -> None:
    print("| Run | Error, px | Every fourth frame | There and back | Dice | The paper's, px |")
    for name in ("leg", "hip"):
        frames, poses, vessels = sample_run(name)
        back = np.r_[: len(frames), len(frames) - 2 : -1 : -1]
        mosaic = stitch(frames)
        print(
            f"| {name} | {_error(frames, poses):.2f} | {_error(frames[::4], poses[::4]):.2f} "
            f"| {_error(frames[back], poses[back]):.2f} | {_dice(mosaic, vessels, poses):.3f} "
            f"| {_error(frames, poses, method='features'):.1f} |"
        )


def drawn() -> None:
    print("| Runs | Worst error, px | Every fourth frame | Mean Dice | Least Dice |")
    for name, options in KINDS.items():
        figures = []
        for run in (leg_run(seed, **options) for seed in SEEDS):
            mosaic = stitch(run.frames)
            error = corner_error(mosaic.poses, run.poses, mosaic.frame_shape)
            sparse = _error(run.frames[::4], run.poses[::4])
            figures.append((error, sparse, _dice(mosaic, run.vessels, run.poses)))
        error, sparse, dice = np.transpose(figures)
        print(
            f"| {name} | {error.max():.2f} | {sparse.max():.2f} "
            f"| {dice.mean():.3f} | {dice.min():.3f} |"
        )


def real_frames() -> None:
    """Real angiograms and radiographs, each moved under a window with new noise and exposure."""
    for name in ("ica-nj/test/images", "no-contrast/val"):
        files = sorted((data_folder() / name).iterdir())[:REAL_FRAMES]
        errors, silent = [], 0
        for seed, file in enumerate(files):
            frames, poses = _under_window(np.random.default_rng(seed), read_image(file))
            try:
                mosaic = stitch(frames)
            except StitchError:
                continue
            errors.append(corner_error(mosaic.poses, poses, mosaic.frame_shape))
            silent += errors[-1] > 1 and mosaic.confidence.min() >= WEAK_JOIN
        print(
            f"{name}: {len(errors)} of {len(files)} stitched, {np.sum(np.less(errors, 1))} within "
            f"1 px, {silent} beyond it with no weak join; median {np.median(errors):.2f} px, "
            f"worst {max(errors):.2f} px"
        )


def subtraction() -> None:
    print("| Bare frames | Bones | Runs stitched | Dice, plain | Dice, subtracted |")
    files = sorted((data_folder() / "no-contrast/val").iterdir())[::3]
    grounds = {"Drawn": [None] * len(files), "Radiographs": [*map(read_image, files)]}
    for course, where in (("steady", "At the start"), ("mask-first", "Over the whole leg")):
        for bones, backgrounds in grounds.items():
            dice = []
            for seed, background in enumerate(backgrounds, SEEDS[0]):
                run = leg_run(seed, course=course, frame_count=100, background=background)
                with suppress(StitchError):
                    both = [stitch(run.frames, subtract=how) for how in (False, True)]
                    dice.append([_dice(mosaic, run.vessels, run.poses) for mosaic in both])
            means = " | ".join(f"{mean:.3f}" for mean in np.mean(dice, axis=0))
            print(f"| {where} | {bones} | {len(dice)} of {len(files)} | {means} |")


def sample_run(name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frames, their true poses and the drawn tree."""
    folder = data_folder() / "samples/bolus-chase"
    corners = np.loadtxt(folder / f"{name}-positions.csv", delimiter=",", skiprows=1)
    frames = read(folder / f"{name}.dcm").frames
    return frames, _upright(corners), read_mask(folder / f"{name}-vessels.png")


def _under_window(rng: np.random.Generator, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scale = max(1, 2 * WINDOW_PX / min(image.shape))
    scene = cv2.resize(image.astype(np.float32), None, fx=scale, fy=scale)
    way = rng.uniform(0.5, 1.5, (len(scene) - WINDOW_PX) // 16).cumsum()
    tops = 4 + (way - way[0]) / np.ptp(way) * (len(scene) - WINDOW_PX - 8)
    poses = _upright(
        np.column_stack([(scene.shape[1] - WINDOW_PX) / 2 + 6 * np.sin(way / 5), tops])
    )
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    frames = np.stack(
        [cv2.warpAffine(scene, pose, (WINDOW_PX,) * 2, flags=flags) for pose in poses]
    )
    frames *= rng.normal(1, 0.01, frames.shape[1:]) * rng.uniform(0.8, 1, (len(frames), 1, 1))
    return (frames + rng.normal(0, 2, frames.shape)).clip(0, 255).astype(np.uint8), poses


def _upright(corners: np.ndarray) -> np.ndarray:
    return np.stack([np.column_stack([np.eye(2), corner]) for corner in corners])


def _error(frames: np.ndarray, poses: np.ndarray, **options: str) -> float:
    """Infinite for a run that is refused."""
    try:
        return corner_error(stitch(frames, **options).poses, poses, frames.shape[1:])
    except StitchError:
        return np.inf


def _dice(mosaic: Mosaic, vessels: np.ndarray, poses: np.ndarray) -> float:
    truth = on_mosaic(vessels, mosaic.poses, poses, mosaic.image.shape) > 0.5
    return overlap(segment(mosaic).mask, truth & mosaic.valid)["dice"]


PARTS = {part.__name__: part for part in (samples, drawn, real_frames, subtraction)}

if __name__ == "__main__":
    for chosen in sys.argv[1:] or PARTS:
        print(f"\n## {chosen}")
        PARTS[chosen]()
