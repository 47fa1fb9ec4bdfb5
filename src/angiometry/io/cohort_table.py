"""What `cohort.csv` holds."""

from typing import Any

from angiometry.io.records import Record

CohortRow = dict[str, Any]

COLUMNS = (
    *("case", "status", "reason", "fractal_dimension", "hausdim", "lacunarity"),
    *("length_mm", "length_px", "density", "branch_count", "branching_count", "crossing_count"),
    *("thin_share", "stenosis_count", "worst_stenosis_percent", "occlusion_count"),
    *("image_source", "frame", "frame_count", "file_count", "mask_source"),
    *("row_spacing_mm", "column_spacing_mm", "patient", "primary_angle_deg", "secondary_angle_deg"),
    *("plane", "machine", "study_code", "source"),
)


def measured_row(record: Record) -> CohortRow:
    row_spacing, column_spacing = record["spacing_mm"] or (None, None)
    facts = record["acquisition"] | (record["origin"] or {}) | record
    facts |= {"row_spacing_mm": row_spacing, "column_spacing_mm": column_spacing}
    return {column: facts.get(column) for column in COLUMNS}


def unmeasured_row(case: str, status: str, reason: str) -> CohortRow:
    return dict.fromkeys(COLUMNS) | {"case": case, "status": status, "reason": reason}
