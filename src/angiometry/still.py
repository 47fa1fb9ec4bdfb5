"""Makes the one image that stands for a run: its fullest frame, or its mosaic."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from angiometry.composition import dsa
from angiometry.composition.captions import covered, find_captions
from angiometry.composition.fullest import filling_by_frame
from angiometry.composition.motion import table_moves
from angiometry.datatypes.analysis import Still
from angiometry.datatypes.mosaic import Mosaic
from angiometry.datatypes.run import Run
from angiometry.datatypes.segmentation import Segmentation
from angiometry.errors import InputError, NotAnAngiogramError
from angiometry.settings import Settings
from angiometry.steps import check_large_enough, exposed_field, segment


def make_still(run: Run, settings: Settings) -> Still:
    check_large_enough(run.frames.shape[1:])
    first, last = frame_range(run, settings)
    field = exposed_field(run)
    frame, filling, mosaic = settings.frame, {}, None
    if _wants_stitching(run, settings, field):
        mosaic = stitch_frames(run, settings)
        image, field, subtracted = mosaic.image, mosaic.valid, mosaic.subtracted
    else:
        subtracted = _wants_subtraction(run, settings)
        frame_at = _frame_reader(run, subtracted)
        numbers = range(first, last + 1)
        candidates = [number for number in numbers if number - 1 not in run.mask_frames] or [
            *numbers
        ]
        if frame is None and len(candidates) > 1:
            filling = filling_by_frame(
                candidates,
                lambda number: segment(frame_at(number), model=settings.model, field=field).mask,
            )
        frame = frame or max(candidates, key=lambda number: filling.get(number, 0))
        image = frame_at(frame)
    captions = find_captions(image, field)
    image, field = covered(image, captions), field.copy()
    for area in captions:
        field[area] = False
    if captions and np.mean(image == np.median(image)) > 0.9:
        raise NotAnAngiogramError("It is a page of text, such as a dose report, not an angiogram.")
    frame_side = min(run.frames.shape[1:])
    return Still(
        image, field, frame_side, (first, last), frame, filling, mosaic, subtracted, bool(captions)
    )


def segment_still(still: Still, settings: Settings) -> Segmentation:
    return segment(
        still.image,
        model=settings.model,
        threshold=settings.threshold,
        field=still.field,
        frame_side=still.frame_side,
    )


def frame_range(run: Run, settings: Settings) -> tuple[int, int]:
    """The first and last frame to consider, counted from 1."""
    count = len(run.frames)
    first, last = settings.frames or (1, count)
    if (highest := max(last, settings.frame or 1)) > count:
        raise InputError(f"There is no frame {highest}: the run has frames 1 to {count}.")
    return first, last


def stitch_frames(run: Run, settings: Settings) -> Mosaic:
    from angiometry.composition.stitching import stitch

    first, last = frame_range(run, settings)
    part = replace(
        run,
        frames=run.frames[first - 1 : last],
        frame_times_ms=run.frame_times_ms and run.frame_times_ms[first - 1 : last],
        mask_frames=tuple(
            index - first + 1 for index in run.mask_frames if first <= index + 1 <= last
        ),
        table_mm=None,
    )
    return stitch(
        part, method=settings.stitch_method, subtract=settings.subtract, first_frame=first
    )


def is_bolus_chase(run: Run, field: np.ndarray) -> bool:
    return len(run.frames) > 1 and not run.rotates and bool(table_moves(run.frames, field))


def _wants_stitching(run: Run, settings: Settings, field: np.ndarray) -> bool:
    if settings.stitch is not None:
        return settings.stitch
    first, last = frame_range(run, settings)
    return not settings.frame and is_bolus_chase(
        replace(run, frames=run.frames[first - 1 : last]), field
    )


def _wants_subtraction(run: Run, settings: Settings) -> bool:
    if settings.subtract is None:
        has_both = 0 < len(run.mask_frames) < len(run.frames)
        return run.asks_for_subtraction and has_both and not run.rotates
    if settings.subtract and len(run.frames) == 1:
        raise InputError(
            "Subtraction needs a run that starts without contrast agent, not one frame."
        )
    return settings.subtract


def _frame_reader(run: Run, subtract: bool) -> Callable[[int], np.ndarray]:
    if not subtract:
        return lambda number: run.frames[number - 1]
    masks = run.frames[list(run.mask_frames or (0,))]
    return lambda number: dsa.subtracted(run.frames[number - 1], masks, run.logarithmic)
