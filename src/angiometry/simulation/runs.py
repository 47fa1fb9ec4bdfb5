"""Whole simulated runs, with the truth that they were drawn from."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from angiometry.arrays import Spacing, as_image
from angiometry.errors import InputError
from angiometry.simulation import anatomy, arteries, table
from angiometry.simulation.imaging import Camera, Shutter
from angiometry.simulation.vessels import Vessel, cast_shadow

LEG_VIEW_MM = 200
HEART_VIEW_MM = 165
IODINE = 0.14
"""Attenuation per millimetre of lumen, at the bolus's peak."""
PULSE = 0.25
"""The share of the time between frames for which the beam is on, which blurs a moving table."""
FRAMES_PER_BEAT = 12


@dataclass(frozen=True, eq=False)
class LegRun:
    """A simulated bolus chase."""

    frames: np.ndarray = field(repr=False)
    vessels: np.ndarray = field(repr=False)
    """(H, W): the true mask of the whole leg, on the grid that `poses` lead to."""
    poses: np.ndarray = field(repr=False)
    """(n, 2, 3): each takes a frame's (x, y, 1) to the (x, y) of `vessels`."""
    spacing_mm: Spacing
    mask_frames: tuple[int, ...] = field(repr=False)
    """The frames before the injection."""


@dataclass(frozen=True, eq=False)
class CoronaryRun:
    """A simulated left coronary injection."""

    frames: np.ndarray = field(repr=False)
    vessels: np.ndarray = field(repr=False)
    """(n, h, w): the whole tree's true mask in each frame, filled or not."""
    spacing_mm: Spacing


def leg_run(
    seed: int = 0,
    *,
    frame_count: int = 60,
    side: int | tuple[int, int] = 512,
    bits: int = 8,
    photons: float = 1500,
    shutter: Shutter = "rectangle",
    course: table.Course = "steady",
    rotation_deg: float = 0.0,
    bolus_lead: float = 0.45,
    stenosis: float = 0.65,
    background: ArrayLike | None = None,
    texture: float = 1.0,
) -> LegRun:
    """A table that follows a bolus from the thigh to the ankle.

    Args:
        side: the frames' size, as one number or as (h, w).
        rotation_deg: the most by which the leg turns against the first frame.
        bolus_lead: how far the bolus runs ahead of the frame's centre, in frame heights.
        stenosis: the share of the femoral artery's diameter that its lesion takes.
        background: a radiograph with dark bones, stretched to replace the drawn leg.
        texture: the strength of the drawn bones' texture; 0 gives a featureless shin.
    """
    rng = np.random.default_rng(seed)
    height, width = shape = _frame_shape(side, frame_count)
    spacing = LEG_VIEW_MM / max(shape)
    margin = round(max(shape) * (table.SWAY + abs(np.radians(rotation_deg)))) + 2
    scene = (round(anatomy.LEG_LENGTH / spacing) + 2 * margin, width + 2 * margin)
    grid = anatomy.Grid(scene, spacing, (scene[1] / 2, margin))
    shadow = cast_shadow(arteries.grow(rng, arteries.LEG, grid, stenosis, twig_mm=48), scene)
    if background is None:
        tissue = anatomy.leg(rng, grid, texture)
    else:
        light = cv2.resize(
            as_image(background).astype(np.float32), scene[::-1], None, 0, 0, cv2.INTER_CUBIC
        )
        tissue = -np.log(np.clip(light / (light.max() or 1), 0.02, 1))
    layers = np.dstack([tissue, IODINE * spacing * shadow.thickness])

    poses = table.poses_along(
        rng, table.progress(rng, course, frame_count), shape, scene, rotation_deg
    )
    tops = poses[:, 1, 2]
    steps = np.gradient(tops) if frame_count > 1 else [0.0]
    # Vessels wind, so the way along them is longer than the way down the leg.
    chased = 1.08 * (tops + (0.5 + bolus_lead) * height) + 30 / spacing
    fronts = table.bolus_front(course, chased, pace=4 * scene[0] / frame_count)
    camera = Camera(
        rng, shape, shutter=shutter, bits=bits, photons=photons, grain=0.012, caption=True
    )
    frames = np.empty((frame_count, *shape), np.uint8 if bits == 8 else np.uint16)
    for index, (pose, front, step) in enumerate(zip(poses, fronts, steps, strict=True)):
        rows = slice(max(int(pose[1, 2]) - 2 * margin, 0), int(pose[1, 2]) + height + 2 * margin)
        behind_mm = (np.float32(front) - shadow.downstream[rows]) * np.float32(spacing)
        filling = _bolus(behind_mm, rise=40, length=260)
        light = np.exp(-layers[rows, :, 0] - layers[rows, :, 1] * filling)
        local = pose - [[0, 0, 0], [0, 0, rows.start]]
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        seen = cv2.warpAffine(light, local, (width, height), None, flags, cv2.BORDER_REPLICATE)
        smear = min(PULSE * abs(step), 0.012 * height) / np.sqrt(12)
        frames[index] = camera.frame(
            cv2.GaussianBlur(seen, (1, 0), 0, sigmaY=smear + 0.01), index + 1
        )
    before = tuple(np.flatnonzero(fronts < 0).tolist())
    return LegRun(frames, shadow.coverage > 0.5, poses, (spacing, spacing), before)


def coronary_run(
    seed: int = 0,
    *,
    frame_count: int = 30,
    side: int | tuple[int, int] = 512,
    bits: int = 8,
    photons: float = 1500,
    shutter: Shutter = "rectangle",
    stenosis: float = 0.65,
) -> CoronaryRun:
    """A beating tree that fills and begins to empty, with a lesion in the anterior descending."""
    rng = np.random.default_rng(seed)
    shape = _frame_shape(side, frame_count)
    spacing = HEART_VIEW_MM / min(shape)
    grid = anatomy.Grid(shape, spacing, (shape[1] / 2, shape[0] / 2))
    tree = arteries.grow(rng, arteries.LEFT_CORONARY, grid, stenosis, twig_mm=22)
    still = anatomy.chest(rng, grid)
    squeezes = np.sin(np.pi * np.arange(FRAMES_PER_BEAT) / FRAMES_PER_BEAT) ** 2
    shadows = [
        cast_shadow([_squeezed(vessel, grid, squeeze) for vessel in tree], shape)
        for squeeze in squeezes[:frame_count]
    ]
    camera = Camera(
        rng, shape, shutter=shutter, bits=bits, photons=photons, grain=0.005, caption=False
    )
    frames, masks = [], []
    for index in range(frame_count):
        time, phase = (index + 1) / frame_count, index % FRAMES_PER_BEAT
        shadow = shadows[phase]
        filling = _bolus(520 * (time - 0.12) - shadow.downstream * spacing, rise=45, length=330)
        soft = anatomy.heart_and_diaphragm(grid, squeezes[phase], 3 * np.sin(index / 9))
        total = still + soft + 1.25 * IODINE * spacing * shadow.thickness * filling
        frames.append(camera.frame(np.exp(-total, dtype=np.float32), index + 1))
        masks.append(shadow.coverage > 0.5)
    return CoronaryRun(np.stack(frames), np.stack(masks), (spacing, spacing))


def _frame_shape(side: int | tuple[int, int], frame_count: int) -> tuple[int, int]:
    height, width = np.broadcast_to(side, 2).tolist()
    if min(height, width) < 64 or frame_count < 1:
        raise InputError(
            f"A run needs at least one frame of 64 px a side, not {frame_count} of {side}."
        )
    return height, width


def _bolus(behind_mm: np.ndarray, rise: float, length: float) -> np.ndarray:
    """The concentration, in 0..1, at a distance behind the bolus's front."""
    return np.clip(behind_mm / rise, 0, 1) * np.clip(2 - behind_mm / length, 0.1, 1)


def _squeezed(vessel: Vessel, grid: anatomy.Grid, squeeze: float) -> Vessel:
    """The vessel as the ventricle shortens and twists."""
    apex = np.add(grid.origin, np.divide((25, 20), grid.spacing_mm))
    motion = cv2.getRotationMatrix2D(tuple(apex), 4 * squeeze, 1 - 0.09 * squeeze)
    return replace(vessel, points=vessel.points @ motion[:, :2].T + motion[:, 2])
