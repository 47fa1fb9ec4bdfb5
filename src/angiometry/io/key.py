"""The key from numbered cases to their files. It only ever grows."""

from collections.abc import Mapping
from pathlib import Path

from angiometry.errors import InputError
from angiometry.io.folders import write_new
from angiometry.io.tables import Table, csv_bytes, read_table

COLUMNS = ["case", "source"]


def cases_in_key(file: Path) -> dict[str, str]:
    """Each source's case."""
    return {row.cells["source"]: row.cells["case"] for row in _read(file).rows}


def extend_key(file: Path, sources: Mapping[str, Path]) -> None:
    table = _read(file)
    rows = [row.cells for row in table.rows]
    known = {(row["case"], row["source"]) for row in rows}
    pairs = [(case, str(path)) for case, path in sources.items()]
    if new := [dict(zip(COLUMNS, pair, strict=True)) for pair in pairs if pair not in known]:
        write_new(file, csv_bytes(table.columns, rows + new), overwrite=True)


def _read(file: Path) -> Table:
    if file.suffix.lower() != ".csv":
        raise InputError(f"The key is a CSV file, so name it like key.csv, not {file.name}.")
    table = read_table(file) if file.exists() else Table(file.name, COLUMNS, [])
    if not set(COLUMNS) <= set(table.columns):
        raise InputError(f"{file.name} exists, but it is no key. Choose another name.")
    return table
