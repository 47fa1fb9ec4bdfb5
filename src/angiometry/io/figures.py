"""A cohort's table, read back to set its figures beside readers' scores."""

import re
from collections import defaultdict
from os import PathLike
from pathlib import Path

from angiometry.errors import InputError
from angiometry.io.formats import known_suffix
from angiometry.io.tables import Row, read_table


class Figures:
    def __init__(self, path: str | PathLike[str]) -> None:
        self._table = table = read_table(Path(path) / "cohort.csv" if Path(path).is_dir() else path)
        if (case := table.column("case")) is None:
            raise InputError(f'{table.name} needs a column named "case".')
        self.rows: dict[str, Row] = {}
        self._spelt_like: dict[str, set[str]] = defaultdict(set)
        for row in table.rows:
            if self.rows.setdefault(name := row.cells[case], row) is not row:
                raise InputError(f'{row.place}: "{name}" is listed twice.')
            for spelling in filter(None, (name, row.cells.get("study_code"))):
                self._spelt_like[_loose(spelling)].add(name)

    def case_name(self, name: str) -> str:
        """The case that a name or a study code stands for; failing that, the name itself."""
        matches = self._spelt_like.get(_loose(name), set())
        return name if name in self.rows or len(matches) != 1 else next(iter(matches))

    def values(self, name: str) -> dict[str, float | None]:
        if (column := self._table.column(name)) is None:
            raise InputError(
                f'{self._table.name} has no column "{name}". '
                f"It has: {', '.join(self._table.columns)}."
            )
        return {case: row.number(column) for case, row in self.rows.items()}


def _loose(name: str) -> str:
    """Spreadsheets drop leading zeros, and people add the file's suffix."""
    bare = name.casefold().removesuffix(known_suffix(Path(name)))
    return re.sub(r"^0*(\d+)(\.0+)?$", r"\1", bare)
