"""Says whose each labelled image is, from the file names or from a table."""

import re
from collections.abc import Sequence
from pathlib import Path

from angiometry.errors import InputError
from angiometry.io.formats import stem
from angiometry.io.labels import require
from angiometry.io.tables import Table, read_table

NAME_COLUMNS = ("image", "file", "file name", "name", "case")
_WORD = re.compile(r"[^_\s-]+")


def find_patients(names: Sequence[str], table: Path | None = None) -> list[str]:
    """Each image's patient, by the table's `patient` column if it has one, or else by its name."""
    if table:
        rows = read_table(table)
        if rows.column("patient", "patient id"):
            return _column(rows, names, "patient", "patient id")
    return patients_in_names(names)


def find_groups(names: Sequence[str], table: Path | None, column: str) -> list[str]:
    """Each image's value in a column of the table, such as its machine."""
    if column == "patient":
        return find_patients(names, table)
    if table is None:
        raise InputError(
            f'To group by "{column}", pass --table with the columns image and {column}.'
        )
    return _column(read_table(table), names, column)


def patients_in_names(names: Sequence[str]) -> list[str]:
    """A name up to the first word in which the names differ: `nj_12` of `nj_12_3_LAO`."""
    words = [_WORD.findall(name) for name in names]
    columns = zip(*words, strict=False)
    shared = next((at for at, column in enumerate(columns) if len(set(column)) > 1), None)
    length = min(map(len, words)) if shared is None else shared + 1
    return ["_".join(name[:length]) for name in words]


def _column(table: Table, names: Sequence[str], *titles: str) -> list[str]:
    key, column = table.column(*NAME_COLUMNS), table.column(*titles)
    if key is None or column is None:
        raise InputError(
            f'{table.name} needs the columns "image" and "{titles[0]}". '
            f"It has {', '.join(table.columns)}."
        )
    values: dict[str, str] = {}
    for row in table.rows:
        name, value = stem(Path(row.cells[key])), row.cells[column]
        if value and values.setdefault(name, value) != value:
            raise InputError(f"{row.place} gives {name} a second {column}.")
    require(names, set(values), f"{column} in {table.name}")
    return [values[name] for name in names]
