"""One case's `report.html`."""

from typing import Any

import numpy as np
from markupsafe import Markup

from angiometry.datatypes.analysis import Analysis, Still
from angiometry.datatypes.fractal import FractalDimension
from angiometry.datatypes.tree import Stenosis
from angiometry.report import pictures
from angiometry.report.pages import picture_uri, render
from angiometry.report.plots import Axis, Series, plot

# A centre line looks smooth with a point this many pixels apart, and keeps the page small.
LINE_STEP = 3


def case_page(analysis: Analysis, record: dict[str, Any]) -> str:
    still, tree = analysis.still, analysis.tree
    grey = pictures.for_display(still.image, pictures.display_range(still.image, still.field))
    return render(
        "case.html",
        analysis=analysis,
        record=record,
        tree=tree,
        image=picture_uri(grey),
        mask=picture_uri(pictures.mask_layer(analysis.mask)),
        centre_lines=[
            _path(np.vstack([one.points[::LINE_STEP], one.points[-1]])) for one in tree.branches
        ]
        if tree
        else [],
        region=[_path(outline) + "Z" for outline in pictures.outlines(analysis.region)]
        if analysis.region is not None
        else [],
        diameter_plots=[_diameter_plot(stenosis, tree.unit) for stenosis in tree.stenoses]
        if tree
        else [],
        fractal_plot=analysis.fractal and _fractal_plot(analysis.fractal),
        filling_plot=_filling_plot(still) if any(still.filling.values()) else None,
        join_plot=_join_plot(still.mosaic.confidence, still.frames[0]) if still.mosaic else None,
    )


def _path(points: np.ndarray) -> str:
    return "M" + " ".join(f"{x:.1f} {y:.1f}" for x, y in points.tolist())


def _diameter_plot(stenosis: Stenosis, unit: str) -> Markup:
    return plot(
        [
            Series(stenosis.distances, stenosis.references, "dashes", "reference", colour=2),
            Series(stenosis.distances, stenosis.diameters, "line", "measured"),
            Series([0], [stenosis.least_diameter], "dots", "least", colour=1),
        ],
        Axis(f"along the vessel, {unit}"),
        Axis(f"diameter, {unit}", from_zero=True),
    )


def _fractal_plot(fit: FractalDimension) -> Markup:
    ends = fit.scales_px[[0, -1]].astype(float)
    return plot(
        [
            Series(
                ends,
                np.exp(fit.intercept) * ends**-fit.dimension,
                "dashes",
                f"slope {-fit.dimension:.3f}",
                colour=1,
            ),
            Series(fit.scales_px, fit.counts, "dots", "counted"),
        ],
        Axis("box side, px", logarithmic=True),
        Axis("boxes with vessel", logarithmic=True),
    )


def _filling_plot(still: Still) -> Markup:
    percent = 100 * np.array(list(still.filling.values())) / max(still.filling.values())
    return plot(
        [
            Series(list(still.filling), percent, "line", "frames compared"),
            Series([still.frame or 1], [100], "dots", f"frame {still.frame}", colour=1),
        ],
        Axis("frame"),
        Axis("filling, % of the fullest", from_zero=True),
    )


def _join_plot(confidence: np.ndarray, first_frame: int) -> Markup:
    frames = first_frame + 1 + np.arange(len(confidence))
    return plot(
        [Series(frames, confidence, "dots")], Axis("frame"), Axis("confidence", limits=(0, 1))
    )
