"""An evaluation's files: two tables and its page."""

import math
from dataclasses import asdict
from pathlib import Path

from angiometry.datatypes.evaluation import SCORES, Evaluation
from angiometry.io.tables import csv_bytes

FILES = ("scores.csv", "summary.csv", "report.html")


def evaluation_files(folder: Path, evaluation: Evaluation, page: str) -> dict[Path, bytes]:
    contents = _scores_csv(evaluation), _summary_csv(evaluation), page.encode()
    return dict(zip((folder / name for name in FILES), contents, strict=True))


def _scores_csv(evaluation: Evaluation) -> bytes:
    rows = (
        {
            name: value
            for name, value in row.items()
            if isinstance(value, str) or not math.isnan(value)
        }
        for row in evaluation.rows
    )
    return csv_bytes(["image", "patient", "group", "method", *SCORES], rows)


def _summary_csv(evaluation: Evaluation) -> bytes:
    rows = []
    for summary in evaluation.summaries:
        for name, estimate in summary.scores.items():
            row = asdict(estimate)
            row |= {"method": summary.method, "group": summary.group, "score": name}
            if gain := summary.gains.get(name):
                row |= {"gain": gain.mean, "gain_low": gain.low, "gain_high": gain.high}
            rows.append(row)
    columns = ["method", "group", "score", "images", "mean", "low", "high"]
    return csv_bytes([*columns, "gain", "gain_low", "gain_high"], rows)
