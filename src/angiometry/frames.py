"""One step over the frames of a run, for the commands that do that step alone."""

import numpy as np

from angiometry.composition.captions import covered, find_captions
from angiometry.datatypes.run import Run
from angiometry.segmentation.enhancement import enhance
from angiometry.settings import Settings
from angiometry.steps import exposed_field, segment
from angiometry.still import make_still, segment_still

# Text that comes and goes, such as a frame counter, still keeps its place.
FRAMES_SEARCHED_FOR_TEXT = 3


def masks_of(run: Run, settings: Settings, only_still: bool) -> list[np.ndarray]:
    if only_still or settings.frame or len(run.frames) == 1:
        return [segment_still(make_still(run, settings), settings).mask]
    field = exposed_field(run)
    return [
        segment(frame, model=settings.model, threshold=settings.threshold, field=field).mask
        for frame in run.frames
    ]


def enhanced_images_of(
    run: Run, settings: Settings, only_still: bool, gamma: float
) -> list[np.ndarray]:
    """As 8-bit pictures, or 16-bit ones where the source is deeper."""
    images = (
        [make_still(run, settings).image]
        if only_still or settings.frame
        else frames_without_text(run)
    )
    kind = np.uint8 if run.frames.dtype == np.uint8 else np.uint16
    return [
        np.rint(enhance(image, gamma=gamma) * np.iinfo(kind).max).astype(kind) for image in images
    ]


def frames_without_text(run: Run) -> list[np.ndarray]:
    field = exposed_field(run)
    searched = np.unique(np.linspace(0, len(run.frames) - 1, FRAMES_SEARCHED_FOR_TEXT).astype(int))
    captions = [area for index in searched for area in find_captions(run.frames[index], field)]
    return [covered(frame, captions) if captions else frame for frame in run.frames]
