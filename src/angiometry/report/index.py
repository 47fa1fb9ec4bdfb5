"""A cohort's `index.html`. Its script draws the rows, a page at a time."""

from typing import Any

from angiometry.report.pages import render

# Each figure's column in cohort.csv, its heading, and its decimals.
FIGURES = (
    ("fractal_dimension", "Fractal dimension", 3),
    ("hausdim", "hausDim", 3),
    ("length_mm", "Length, mm", 0),
    ("length_px", "Length, px", 0),
    ("density", "Density", 3),
    ("branch_count", "Branches", 0),
    ("worst_stenosis_percent", "Worst stenosis, %", 0),
    ("occlusion_count", "Possible occlusions", 0),
)
TEXTS = ("case", "status", "reason", "patient", "machine", "mask_source")


def index_page(rows: list[dict[str, Any]]) -> str:
    figures = [one for one in FIGURES if any(row[one[0]] is not None for row in rows)]
    shown = [
        {name: row[name] for name in TEXTS} | {name: row[name] for name, _, _ in figures}
        for row in rows
    ]
    return render("index.html", rows=shown, figures=figures)
