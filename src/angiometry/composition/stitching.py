"""Stitches a moving-table run into one image."""

from collections.abc import Iterable
from typing import get_args

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from angiometry.arrays import as_image, as_mask
from angiometry.choices import StitchMethod
from angiometry.composition import dsa
from angiometry.composition.chase import poses as rigid
from angiometry.composition.chase import subtraction
from angiometry.composition.chase.adjustment import adjust
from angiometry.composition.chase.blending import FULLEST, blend
from angiometry.composition.chase.features import track_features
from angiometry.composition.chase.footage import Footage, footage_of, reduced, sampled
from angiometry.composition.chase.levelling import Levels
from angiometry.composition.chase.pattern import remove_pattern
from angiometry.composition.chase.tracking import Join, track
from angiometry.composition.chase.views import Views, details_of
from angiometry.composition.field import find_field
from angiometry.datatypes.mosaic import Mosaic
from angiometry.datatypes.run import Run
from angiometry.errors import InputError, StitchError

METHODS = get_args(StitchMethod)
WEAK_JOIN = 0.5
"""The confidence under which a join deserves a look."""
# In the fine views' pixels: the standard error that makes a join weak.
DOUBTFUL_ERROR = 0.4
SMALLEST_SIDE = 64
# Of the usual frame's brightness: below it, the tube had not yet started or had already stopped.
UNEXPOSED = 0.2


# The matrices are small, and idle BLAS threads would spin on the cores that the frames need.
@ThreadpoolController().wrap(limits=1, user_api="blas")
def stitch(
    frames: ArrayLike | Run,
    *,
    method: str = "correlation",
    field: ArrayLike | None = None,
    subtract: bool | None = None,
    first_frame: int = 1,
) -> Mosaic:
    """Join the frames (n, h, w) of a moving-table run, with vessels dark, into one image.

    Args:
        method: "correlation", or "features" for the leg paper's.
        field: (h, w), true where the frames show the patient; by default the exposed field.
        subtract: whether to take the background away; by default only if frames without contrast
            agent cover the whole leg.
        first_frame: the number that error messages give to the first of these frames.

    Raises:
        StitchError: if two frames in a row do not overlap, or the run is a rotation.
    """
    if method not in METHODS:
        raise InputError(f"The method is {' or '.join(map(repr, METHODS))}, not {method!r}.")
    run = frames if isinstance(frames, Run) else None
    if run and run.rotates:
        raise StitchError(
            "The positioner rotates during this run, so its frames show different views and "
            "cannot be joined. Analyse one frame of it instead."
        )
    stack = _as_stack(frames.frames if isinstance(frames, Run) else frames)
    exposed = _field(stack, field, run.shutter if run else None)
    used = _exposed_frames(stack, exposed, first_frame)
    footage = footage_of(stack[used.start : used.stop], exposed)
    numbers = range(first_frame, first_frame + len(stack))
    poses, confidence, logs = _register(footage, method, numbers, used.start)

    points = rigid.corners(rigid.of_uncropped(poses, footage.corner), exposed.shape).reshape(-1, 2)
    origin = np.floor(points.min(axis=0) + 0.5)
    width, height = (np.floor(points.max(axis=0) + 0.5) - origin + 1).astype(int).tolist()
    poses = rigid.moved(poses, -origin)
    levels = Levels(logs, poses, footage.field.shape)
    light, valid = blend(footage, poses, levels, levels.all, FULLEST)
    named = [index - used.start for index in run.mask_frames if index in used] if run else []
    masks = [] if subtract is False else _mask_frames(levels, named)
    if subtract is None:
        subtract = subtraction.covers_leg(levels, masks)
    if subtract:
        behind = subtraction.background(footage, poses, levels, masks)
        top = footage.white - footage.zero
        light = dsa.flattened(light, behind, top, logarithmic=bool(run and run.logarithmic))
    image, valid = (_fitted(array, height, width) for array in (light, valid))

    skipped = (used.start, len(stack) - used.stop)
    return Mosaic(
        image=_as_stored(image, valid, footage),
        valid=valid,
        poses=np.pad(rigid.of_uncropped(poses, footage.corner), [skipped, (0, 0), (0, 0)], "edge"),
        confidence=np.pad(confidence, skipped, constant_values=1),
        frame_shape=(exposed.shape[0], exposed.shape[1]),
        method=method,
        subtracted=subtract,
    )


def _as_stack(frames: ArrayLike) -> np.ndarray:
    """(n, h, w), or (n, h, w, channels), without a copy."""
    try:
        stack = np.asarray(frames)
    except ValueError as error:
        raise InputError("The frames differ in size. Stitch each run alone.") from error
    if stack.ndim == 2 or (stack.ndim == 3 and stack.shape[-1] in (1, 3, 4)):
        stack = stack[None]
    if stack.ndim < 3 or not stack.size:
        as_image(stack)  # It says what is wrong.
    as_image(stack[0])
    return stack


def _field(stack: np.ndarray, given: ArrayLike | None, shutter: np.ndarray | None) -> np.ndarray:
    field = find_field(sampled(stack)) if given is None else as_mask(given)
    if field.shape != stack.shape[1:3]:
        raise InputError(f"The field has shape {field.shape}, but a frame has {stack.shape[1:3]}.")
    if given is None and shutter is not None:
        field = field & shutter
    height, width = field.sum(axis=0).max(), field.sum(axis=1).max()
    if min(height, width) < SMALLEST_SIDE:
        raise InputError(
            f"The frames' field is {width} by {height} px, too small to stitch. "
            f"Each side needs at least {SMALLEST_SIDE} px."
        )
    return field


def _exposed_frames(stack: np.ndarray, field: np.ndarray, first_frame: int) -> range:
    """The frames between any blank ones at the run's start and end."""
    step = max(1, min(field.shape) // 32)
    pixels = np.stack([as_image(frame[::step, ::step])[field[::step, ::step]] for frame in stack])
    low, high = np.percentile(pixels, (2, 98), axis=1) - min(0, float(pixels.min()))
    lit = (high > low) & (high >= UNEXPOSED * np.median(high))
    if not lit.any():
        raise StitchError("Every frame is blank, so there is nothing to stitch.")
    first, last = np.flatnonzero(lit)[[0, -1]].tolist()
    if not lit[first:last].all():
        blank = first_frame + first + int(lit[first:last].argmin())
        raise StitchError(
            f"Frame {blank} is blank, so frames {blank - 1} and {blank} do not overlap. "
            f"Stitch each part alone, for example with --frames {first_frame}-{blank - 1}."
        )
    return range(first, last + 1)


def _register(
    footage: Footage, method: str, numbers: range, skipped: int
) -> tuple[np.ndarray, np.ndarray, Views]:
    """The poses, the joins' confidence and the coarse logarithms. The larger views end here."""
    fine, logs = reduced(footage)
    coarse = details_of(logs)
    remove_pattern(coarse)
    poses, confidence = _chained(track(coarse), numbers, skipped)
    if method == "features":
        poses, confidence = _chained(track_features(footage, poses), numbers, skipped)
    elif len(poses) > 1:
        remove_pattern(fine)
        poses, errors = adjust(coarse, fine, poses)
        confidence = np.minimum(confidence, 1 / (1 + (errors / fine.factor / DOUBTFUL_ERROR) ** 2))
    return poses, confidence, logs


def _chained(joins: Iterable[Join], numbers: range, skipped: int) -> tuple[np.ndarray, np.ndarray]:
    poses, confidence = [np.eye(2, 3)], []
    for after, join in enumerate(joins, numbers[skipped] + 1):
        if join.confidence <= 0:
            early = after - numbers[0] < len(numbers) / 2
            part = f"{after}-{numbers[-1]}" if early else f"{numbers[0]}-{after - 1}"
            raise StitchError(
                f"Frames {after - 1} and {after} do not overlap. "
                f"Stitch each part alone, for example with --frames {part}."
            )
        poses.append(join.pose)
        confidence.append(min(join.confidence, 1))
    return np.array(poses), np.array(confidence)


def _mask_frames(levels: Levels, named: list[int]) -> list[int]:
    """The header often names only the first of the frames that are free of contrast agent."""
    if named and subtraction.covers_leg(levels, named):
        return named
    return sorted({*named, *subtraction.frames_before_contrast(levels)})


def _fitted(array: np.ndarray, height: int, width: int) -> np.ndarray:
    """Cropped or padded, below and to the right."""
    array = array[:height, :width]
    return np.pad(array, [(0, height - array.shape[0]), (0, width - array.shape[1])])


def _as_stored(light: np.ndarray, valid: np.ndarray, footage: Footage) -> np.ndarray:
    """The mosaic in the frames' own type and range, and black where it is not valid."""
    black = footage.black
    light += footage.zero
    np.clip(light, black, footage.white, out=light)
    light[~valid] = black
    if footage.stack.dtype.kind in "iu":
        np.rint(light, out=light)
    return light.astype(footage.stack.dtype, copy=False)
