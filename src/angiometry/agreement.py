"""The statistics of a reader study."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from angiometry.datatypes.ratings import Ratings, Scores
from angiometry.errors import InputError
from angiometry.io.figures import Figures
from angiometry.io.folders import write_all_new
from angiometry.io.ratings import read_ratings
from angiometry.io.records import Record
from angiometry.report.agreement import agreement_page
from angiometry.statistics.icc import agreement_difference, icc
from angiometry.version import __version__

AGREEMENT_FORMAT = 1


def agreement(
    ratings: Iterable[str | PathLike[str]],
    cohort: str | PathLike[str] | None = None,
    columns: Sequence[str] = ("fractal_dimension",),
) -> Record:
    """What `agreement.json` holds. Whatever could not be used is named under "notes"."""
    figures = None if cohort is None else Figures(cohort)
    rated = read_ratings(ratings, figures.case_name if figures else str)
    notes = [f"Not read as scores: {'; '.join(rated.left_out)}."] if rated.left_out else []
    views = [_view(name, scores, notes) for name, scores in rated.views.items()]
    measured = [view["view"] for view in views if view["icc"]]
    differences = [_difference(rated, *pair, notes) for pair in combinations(measured, 2)]
    correlations = _correlations(rated, figures, columns, notes) if figures else []
    if not (measured or correlations):
        raise InputError(" ".join(notes))
    return {
        "format_version": AGREEMENT_FORMAT,
        "angiometry_version": __version__,
        "views": views,
        "differences": [one for one in differences if one],
        "correlations": correlations,
        "notes": notes,
    }


def save_agreement(record: Record, folder: Path, overwrite: bool = False) -> Path:
    page, content = folder / "agreement.html", json.dumps(_finite(record), indent=2).encode()
    write_all_new(
        {page: agreement_page(record).encode(), folder / "agreement.json": content}, overwrite
    )
    return page


def _view(name: str, scores: Scores, notes: list[str]) -> Record:
    missing = [
        {"case": scores.cases[case], "reader": scores.readers[reader]}
        for case, reader in np.argwhere(np.isnan(scores.table))
    ]
    if missing:
        listed = ", ".join(f"{one['case']} ({one['reader']})" for one in missing)
        notes.append(
            f'Scores are missing in the view "{name}", whose ICC leaves these cases out: {listed}.'
        )
    forms = None
    try:
        forms = {
            form: asdict(estimate) for form, estimate in icc(scores.table[scores.complete]).items()
        }
    except InputError as error:
        notes.append(f'The view "{name}" has no ICC. {error}')
    return {
        "view": name,
        "readers": scores.readers,
        "case_count": int(scores.complete.sum()),
        "icc": forms,
        "missing": missing,
        "scores": dict(zip(scores.cases, scores.table.tolist(), strict=True)),
    }


def _difference(rated: Ratings, first: str, second: str, notes: list[str]) -> Record | None:
    one, other = rated.views[first], rated.views[second]
    both = one.complete & other.complete
    try:
        estimate, p_value = agreement_difference(other.table[both], one.table[both])
    except InputError as error:
        notes.append(f'The views "{first}" and "{second}" cannot be compared. {error}')
        return None
    return {
        "view": second,
        "against": first,
        "case_count": int(both.sum()),
        **asdict(estimate),
        "p_value": p_value,
    }


def _correlations(
    rated: Ratings, figures: Figures, columns: Sequence[str], notes: list[str]
) -> list[Record]:
    from angiometry.statistics.correlation import correlate

    cases = dict.fromkeys(next(iter(rated.views.values())).cases)
    _note(
        notes, "Scored, but not in the cohort", [case for case in cases if case not in figures.rows]
    )
    statuses = {case: row.cells.get("status") for case, row in figures.rows.items()}
    _note(notes, "In the cohort, but not scored", [case for case in statuses if case not in cases])
    _note(
        notes,
        "Marked for review, and included",
        [case for case in cases if statuses.get(case) == "review"],
    )
    found = []
    for column in columns:
        values = figures.values(column)
        _note(
            notes,
            f"Scored, but without {column}",
            [case for case in cases if values.get(case, 0) is None],
        )
        for name, scores in rated.views.items():
            points = {
                case: (values[case], float(np.nanmedian(given)))
                for case, given in zip(scores.cases, scores.table, strict=True)
                if values.get(case) is not None and np.isfinite(given).any()
            }
            try:
                correlation = correlate(*np.reshape(list(points.values()), (-1, 2)).T)
            except InputError as error:
                notes.append(f'{column} cannot be set against the view "{name}". {error}')
                continue
            found.append(
                {
                    "view": name,
                    "column": column,
                    "case_count": len(points),
                    **asdict(correlation),
                    "points": points,
                }
            )
    return found


def _note(notes: list[str], what: str, cases: list[str]) -> None:
    if cases:
        notes.append(f"{what}: {', '.join(cases)}.")


def _finite(value: Any) -> Any:
    """JSON has neither NaN, for a missing score, nor infinity, for an interval without a bound."""
    if isinstance(value, dict):
        return {key: _finite(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(one) for one in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
