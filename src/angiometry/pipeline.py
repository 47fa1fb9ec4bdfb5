"""One case, from its run to its result."""

from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from angiometry import quality
from angiometry.arrays import Spacing, as_grey, as_mask, as_spacing
from angiometry.datatypes.analysis import Still
from angiometry.datatypes.run import Run
from angiometry.errors import InputError
from angiometry.io.formats import stem
from angiometry.io.images import read_mask
from angiometry.io.records import describe
from angiometry.measurement.calibration import catheter_spacing
from angiometry.measurement.fractal import fractal_dimension
from angiometry.measurement.tree import measure
from angiometry.result import Result
from angiometry.segmentation.model import load_model
from angiometry.settings import MaskSource, Settings
from angiometry.steps import read, with_dark_vessels
from angiometry.still import make_still, segment_still


def analyze(source: str | PathLike[str] | Run | ArrayLike, **options: Any) -> Result:
    """Segment and measure one run: a file, a folder of frames, a `Run` or an array.

    The options are the fields of `angiometry.Settings`, such as `frame=40` or `spacing_mm=0.2`.
    """
    settings = Settings(**options)
    if isinstance(source, str | PathLike):
        return analyze_run(read(source, vessels=settings.vessels), settings, stem(Path(source)))
    if not isinstance(source, Run):
        pixels = as_grey(source)
        source = with_dark_vessels(Run(pixels.reshape(-1, *pixels.shape[-2:])), settings.vessels)
    return analyze_run(source, settings, "run")


def analyze_run(run: Run, settings: Settings, case: str) -> Result:
    model = load_model(settings.model)
    still = make_still(run, settings)
    region = _region(settings, still.image.shape)
    scope = still.field if region is None else still.field & region
    spacing, spacing_source = _scale(run, still, settings)

    if settings.mask is None:
        found = segment_still(still, settings)
        mask = found.mask
    else:
        found, mask = None, _fitting_mask(settings.mask, "corrected mask", still.image.shape)
        # What someone has drawn counts, also where the field was thought to end.
        scope = scope | (mask if region is None else mask & region)

    fractal = hausdim = tree = None
    measured = mask & scope
    if nothing := quality.why_nothing_to_measure(still, found, measured):
        reasons = [nothing]
    else:
        reasons = quality.doubts_about_mask(still, found) if found else []
        aspect = spacing[0] / spacing[1] if spacing else run.pixel_aspect
        tree = measure(
            measured, image=still.image, spacing_mm=spacing, field=scope, pixel_aspect=aspect
        )
        try:
            fractal = fractal_dimension(measured, pixel_aspect=aspect)
            hausdim = fractal_dimension(_cropped(measured, scope), method="hausdim")
        except InputError as error:
            reasons.append(str(error))
    if still.mosaic:
        reasons += quality.doubts_about_joins(still.mosaic, still.frames[0])
    elif settings.stitch is None and settings.frame is None:
        reasons += quality.doubts_about_table(run.table_mm, still.frames)
    if run.burned_in_text:
        reasons.append("The header warns of identifying text in the pixels: check before sharing.")

    return Result(
        case=case,
        reasons=tuple(reasons),
        still=still,
        mask=mask,
        mask_is_corrected=found is None,
        region=region,
        fractal=fractal,
        hausdim=hausdim,
        tree=tree,
        spacing_mm=spacing,
        spacing_source=spacing_source,
        acquisition=describe(run),
        settings=settings.as_record() | {"threshold": settings.threshold or model.threshold},
        weights_sha256=model.sha256,
    )


def _scale(run: Run, still: Still, settings: Settings) -> tuple[Spacing | None, str | None]:
    if settings.spacing_mm is not None:
        return as_spacing(settings.spacing_mm), "given by the user"
    if settings.catheter is not None:
        x, y, french = settings.catheter
        return catheter_spacing(
            still.image, (x, y), french, run.pixel_aspect
        ), f"{french:g} F catheter"
    return run.spacing_mm, run.spacing_source


def _region(settings: Settings, shape: tuple[int, ...]) -> np.ndarray | None:
    if settings.region is None:
        return None
    if isinstance(settings.region, tuple | list):
        x, y, width, height = settings.region
        row, column = np.ogrid[: shape[0], : shape[1]]
        region = (row >= y) & (row < y + height) & (column >= x) & (column < x + width)
    else:
        region = _fitting_mask(settings.region, "region", shape)
    if not region.any():
        raise InputError(
            f"The region holds no pixel of the image, which is {shape[1]} by {shape[0]} px."
        )
    return region


def _fitting_mask(source: MaskSource, name: str, shape: tuple[int, ...]) -> np.ndarray:
    mask = read_mask(source) if isinstance(source, str | PathLike) else as_mask(source)
    if mask.shape != shape:
        raise InputError(
            f"The {name} is {mask.shape[1]} by {mask.shape[0]} px, but the image is "
            f"{shape[1]} by {shape[0]}. Draw it on the case's image.png."
        )
    return mask


def _cropped(mask: np.ndarray, scope: np.ndarray) -> np.ndarray:
    """The paper crops to the leg before it counts boxes."""
    left, top, width, height = cv2.boundingRect(scope.view(np.uint8))
    return mask[top : top + height, left : left + width]
