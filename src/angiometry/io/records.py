"""What `result.json` holds."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from angiometry.datatypes.analysis import Analysis, Still
from angiometry.datatypes.fractal import FractalDimension
from angiometry.datatypes.run import Run
from angiometry.datatypes.tree import Tree
from angiometry.errors import OutputError
from angiometry.version import __version__

RESULT_FORMAT = 1
STUDY_MARKER = ".angiometry-study"
Record = dict[str, Any]

# Each table's columns, with "{}" where the unit stands.
BRANCH_COLUMNS = (
    *("branch", "start_x_px", "start_y_px", "end_x_px", "end_y_px", "length_{}"),
    *("mean_diameter_{}", "least_diameter_{}", "greatest_diameter_{}", "tortuosity"),
)
STENOSIS_COLUMNS = (
    *("stenosis", "branch", "x_px", "y_px", "percent"),
    *("least_diameter_{}", "reference_diameter_{}", "length_{}"),
)
OCCLUSION_COLUMNS = ("occlusion", "branch", "x_px", "y_px", "diameter_{}", "gap_length_{}")


def describe(run: Run) -> Record:
    """The facts of an acquisition that identify no one."""
    count, height, width = run.frames.shape
    times = run.frame_times_ms
    return {
        "encoding": run.encoding,
        "modality": run.modality,
        "machine": run.machine,
        "plane": run.plane,
        "primary_angle_deg": run.primary_angle_deg,
        "secondary_angle_deg": run.secondary_angle_deg,
        "rotates": run.rotates,
        "frame_count": count,
        "frame_width_px": width,
        "frame_height_px": height,
        "frames_per_second": 1000 * (len(times) - 1) / times[-1]
        if times and times[-1] > 0
        else None,
        "mask_frames": [index + 1 for index in run.mask_frames],
        "inverted": run.inverted,
    }


def to_record(analysis: Analysis) -> Record:
    still = analysis.still
    unit = "mm" if analysis.spacing_mm else "px"
    return {
        "format_version": RESULT_FORMAT,
        "angiometry_version": __version__,
        "weights_sha256": analysis.weights_sha256,
        "case": analysis.case,
        "status": analysis.status,
        "reason": analysis.reason,
        "fractal_dimension": analysis.fractal_dimension,
        "hausdim": analysis.hausdim and analysis.hausdim.dimension,
        "lacunarity": analysis.fractal and analysis.fractal.lacunarity,
        **_tree_figures(analysis.tree, unit),
        "unit": unit,
        "spacing_mm": analysis.spacing_mm,
        "spacing_source": analysis.spacing_source,
        "image_source": "mosaic" if still.mosaic else "frame",
        "frame": still.frame,
        "frames": still.frames,
        "subtracted": still.subtracted,
        "text_covered": still.covers_text,
        "mask_source": "corrected" if analysis.mask_is_corrected else "network",
        "mask_sha256": digest(analysis.mask),
        "acquisition": analysis.acquisition,
        "settings": analysis.settings,
        "fractal_fit": _fit(analysis.fractal),
        "hausdim_fit": _fit(analysis.hausdim),
        **_tree_tables(analysis.tree, unit),
        "mosaic": _mosaic(still),
    }


def load_record(folder: Path) -> Record | None:
    """A case folder's record; None where the folder is not one of ours."""
    try:
        record = json.loads((folder / "result.json").read_bytes())
    except (OSError, ValueError):
        return None
    if (
        not isinstance(record, dict)
        or not {"angiometry_version", "format_version"} <= record.keys()
    ):
        return None
    if record["format_version"] > RESULT_FORMAT:
        raise OutputError(f"{folder.name} was written by a later angiometry. Upgrade to use it.")
    return record


def is_our_folder(folder: Path) -> bool:
    """Whether it holds a case's or a study's pictures, which must not be taken for new runs."""
    return load_record(folder) is not None or os.path.isfile(folder / STUDY_MARKER)  # noqa: PTH113


def digest(pixels: np.ndarray) -> str:
    """Names an array's shape and values."""
    hashed = hashlib.sha256(str(pixels.shape).encode())
    hashed.update(np.ascontiguousarray(pixels).data)
    return hashed.hexdigest()


def run_digest(run: Run) -> str:
    """Equal for lossless copies of a run. UIDs are no help: anonymisers reuse them."""
    return hashlib.sha256(f"{digest(run.frames)} {run.spacing_mm} {run.plane}".encode()).hexdigest()


def with_unit(columns: tuple[str, ...], unit: str) -> list[str]:
    return [column.format(unit) for column in columns]


def _tree_figures(tree: Tree | None, unit: str) -> Record:
    return {
        f"length_{unit}": tree and tree.length,
        "density": tree and tree.density,
        "branch_count": tree and tree.branch_count,
        "branching_count": tree and tree.branching_count,
        "crossing_count": tree and tree.crossing_count,
        "thin_share": tree and tree.thin_share,
        f"thin_below_{unit}": tree and tree.thin_below,
        "stenosis_count": tree and len(tree.stenoses),
        "worst_stenosis_percent": tree.stenoses[0].percent if tree and tree.stenoses else None,
        "occlusion_count": tree and len(tree.occlusions),
    }


def _tree_tables(tree: Tree | None, unit: str) -> Record:
    branches = [
        (
            *(one.number, one.start.x, one.start.y, one.end.x, one.end.y, one.length),
            *(one.mean_diameter, one.least_diameter, one.greatest_diameter, one.tortuosity),
        )
        for one in (tree.branches if tree else ())
    ]
    stenoses = [
        (
            number,
            one.branch,
            one.x,
            one.y,
            one.percent,
            one.least_diameter,
            one.reference_diameter,
            one.length,
        )
        for number, one in enumerate(tree.stenoses if tree else (), 1)
    ]
    occlusions = [
        (number, one.branch, one.x, one.y, one.diameter, one.gap_length)
        for number, one in enumerate(tree.occlusions if tree else (), 1)
    ]
    return {
        "stenoses": _rows(STENOSIS_COLUMNS, unit, stenoses),
        "occlusions": _rows(OCCLUSION_COLUMNS, unit, occlusions),
        "branches": _rows(BRANCH_COLUMNS, unit, branches),
    }


def _rows(columns: tuple[str, ...], unit: str, rows: list[Any]) -> list[Record]:
    return [dict(zip(with_unit(columns, unit), row, strict=True)) for row in rows]


def _fit(fit: FractalDimension | None) -> Record | None:
    if fit is None:
        return None
    return {
        "method": fit.method,
        "scales_px": fit.scales_px.tolist(),
        "counts": fit.counts.tolist(),
        "intercept": fit.intercept,
        "r_squared": fit.r_squared,
    }


def _mosaic(still: Still) -> Record | None:
    if still.mosaic is None:
        return None
    return {
        "method": still.mosaic.method,
        "join_confidence": still.mosaic.confidence.astype(float).round(3).tolist(),
        "poses": still.mosaic.poses.astype(float).round(6).tolist(),
    }
