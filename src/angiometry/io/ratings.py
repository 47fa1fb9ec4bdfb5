"""Readers' scores, from tables in the wide or the long layout."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from angiometry.datatypes.ratings import Ratings, Scores
from angiometry.errors import InputError
from angiometry.io.tables import Row, Table, read_table

ONLY_VIEW = "all"
_CASE = (
    "case",
    "case id",
    "case name",
    "study code",
    "subject",
    "patient",
    "patient id",
    "target",
    "id",
    "file",
)
_READER = ("reader", "reader id", "rater", "observer", "judge", "reviewer")
_SCORE = ("score", "rating", "grade", "value")
_VIEW = ("view", "modality", "condition")
_VIEW_IN_HEADING = re.compile(
    r"(?<![a-z])(video|cine|mosaic|stitched|mask)s?(?![a-z])", re.IGNORECASE
)
_SUMMARY = re.compile(
    r"(mean|median|average|avg|total|sum|sd|stdev|consensus)( score)?:?", re.IGNORECASE
)
_REMARK = re.compile(
    r"notes?|comments?|remarks?|date|time|column \d+|unnamed.*|index", re.IGNORECASE
)


class _Rating(NamedTuple):
    case: str
    reader: str
    view: str
    score: float | None
    place: str


def read_ratings(
    paths: Iterable[str | PathLike[str]], case_name: Callable[[str], str] = str
) -> Ratings:
    """All files' scores together. `case_name` gives one name to a case that has several."""
    cases, readers, views = _Spellings(), _Spellings(), _Spellings()
    scores: dict[tuple[str, str, str], _Rating] = {}
    left_out: list[str] = []
    for path in paths:
        for rating in _ratings_in(read_table(path), Path(path).stem, left_out):
            key = views[rating.view], cases[case_name(rating.case)], readers[rating.reader]
            earlier = scores.setdefault(key, rating)
            if earlier.score is None:
                scores[key] = rating
            elif rating.score not in (None, earlier.score):
                raise InputError(
                    f'{rating.place}: {rating.reader} gives "{rating.case}" {rating.score:g}, '
                    f"but {earlier.score:g} in {earlier.place}. Keep one, or name their views."
                )
    if all(rating.score is None for rating in scores.values()):
        raise InputError("The ratings hold no scores.")
    all_cases, by_view = list(cases.values()), {}
    for view in views.values():
        given = {
            key[1:]: one.score
            for key, one in scores.items()
            if key[0] == view and one.score is not None
        }
        own = [
            reader
            for reader in readers.values()
            if any((case, reader) in given for case in all_cases)
        ]
        left_out += [
            f'{reader}, who gave no score in the view "{view}"'
            for reader in readers.values()
            if reader not in own
        ]
        table = np.array(
            [[given.get((case, reader), np.nan) for reader in own] for case in all_cases]
        )
        by_view[view] = Scores(all_cases, own, table)
    return Ratings(by_view, left_out)


class _Spellings(dict[str, str]):
    """Gives every name as it was first spelt, whatever its capitals, spaces and full stops."""

    def __getitem__(self, name: str) -> str:
        words = unicodedata.normalize("NFKC", name).casefold().split()
        return self.setdefault(" ".join(word.rstrip(".") for word in words), name)


def _ratings_in(table: Table, file_stem: str, left_out: list[str]) -> Iterator[_Rating]:
    reader, view, score = table.column(*_READER), table.column(*_VIEW), table.column(*_SCORE)
    case = table.column(*_CASE) or _unnamed_case_column(table, (reader, view, score))
    others = [column for column in table.columns if column not in (case, reader, view)]
    scored = (
        [score]
        if score
        else [one for one in others if not (_SUMMARY.fullmatch(one) or _REMARK.fullmatch(one))]
    )
    if not score and (second := [one for one in scored if Table("", [one], []).column(*_CASE)]):
        scored = [one for one in scored if one not in second]
    left_out += [f'the column "{one}" of {table.name}' for one in others if one not in scored]
    for row in table.rows:
        if _SUMMARY.fullmatch(row.cells[case]):
            left_out.append(f'the row "{row.cells[case]}" of {table.name}')
            continue
        for column in scored:
            own_reader, own_view = (
                (file_stem, ONLY_VIEW) if score else _meaning(column, reader, view, file_stem)
            )
            yield _Rating(
                _filled(row, case),
                _filled(row, reader) if reader else own_reader,
                _filled(row, view) if view else own_view,
                row.number(column),
                row.place,
            )


def _unnamed_case_column(table: Table, known: tuple[str | None, ...]) -> str:
    """The first column, unless it could as well be a reader's scores."""
    first = table.columns[0]
    is_text = all(re.search(r"[^\W\d]", row.cells[first]) for row in table.rows)
    if first in known or not (is_text or first == "column 1"):
        raise InputError(
            f'{table.name} needs a column named "case". It has: {", ".join(table.columns)}.'
        )
    return first


def _meaning(heading: str, reader: str | None, view: str | None, file_stem: str) -> tuple[str, str]:
    """The reader and view that a column stands for, as in "Ann", "mask" or "Ann mask"."""
    if reader:
        return "", heading
    if view or not (found := _VIEW_IN_HEADING.search(heading)):
        return heading, ONLY_VIEW
    rest = heading[: found.start()] + heading[found.end() :]
    return re.sub(r"^[\W_]+|[\W_]+$", "", rest) or file_stem, found[1].lower()


def _filled(row: Row, column: str) -> str:
    if not row.cells[column]:
        raise InputError(
            f'{row.place} has nothing under "{column}". Fill it in, or delete the line.'
        )
    return row.cells[column]
