"""Tables as people keep them, and CSV that spreadsheets open safely."""

import csv
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from os import PathLike
from pathlib import Path

from angiometry.errors import InputError, ReadError
from angiometry.io.damage import reading

# A spreadsheet runs a cell that starts with one of these.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "?"})


@dataclass(frozen=True)
class Row:
    place: str
    """The file's name and the line, for messages."""
    cells: dict[str, str]

    def number(self, column: str) -> float | None:
        """A cell's value, with a decimal point or comma, or None where it is missing."""
        text = self.cells.get(column, "").replace("\N{MINUS SIGN}", "-")
        if text.casefold() in _MISSING:
            return None
        if _NUMBER.fullmatch(text) and not _THOUSANDS_OR_DECIMALS.fullmatch(text):
            value = float(text.replace(",", "."))
            if math.isfinite(value):
                return value
        raise InputError(
            f'{self.place}: "{text}" under "{column}" is not plainly a number. '
            "Write it like 7 or 7.5, or leave the cell empty."
        )


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: list[Row]

    def column(self, *names: str) -> str | None:
        """The first column with one of these names, in any case and with any punctuation."""
        found = {_plain(column): column for column in reversed(self.columns)}
        return next((found[_plain(name)] for name in names if _plain(name) in found), None)


def read_table(path: str | PathLike[str]) -> Table:
    """A CSV file or a one-sheet workbook, without its title lines and empty rows."""
    file = Path(path)
    try:
        with reading("The table"):
            lines = (
                _sheet_lines(file)
                if file.suffix.lower() in (".xlsx", ".xlsm")
                else _csv_lines(file)
            )
    except ReadError as error:
        raise InputError(f"{file.name}: {error}") from None
    numbered = [(number, [_text(cell) for cell in line]) for number, line in enumerate(lines, 1)]
    filled = [(number, cells) for number, cells in numbered if any(cells)]
    start = next((at for at, (_, cells) in enumerate(filled) if sum(map(bool, cells)) > 1), None)
    if start is None:
        raise InputError(f"{file.name} has no header line with two columns or more.")
    header, body = filled[start][1], filled[start + 1 :]
    used = sorted({at for _, cells in filled[start:] for at, cell in enumerate(cells) if cell})
    names = {at: (header[at] if at < len(header) else "") or f"column {at + 1}" for at in used}
    columns = list(names.values())
    if repeated := [name for name in columns if columns.count(name) > 1]:
        raise InputError(f'{file.name} has two columns named "{repeated[0]}". Rename one.')
    rows = []
    for number, cells in body:
        if any(cells[len(header) :]):
            raise InputError(
                f"{file.name}, line {number} has more cells than the header has names."
            )
        if cells != header:
            values = {name: cells[at] if at < len(cells) else "" for at, name in names.items()}
            rows.append(Row(f"{file.name}, line {number}", values))
    return Table(file.name, columns, rows)


def csv_bytes(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    """CSV in which text stays text: what looks like a formula gets a leading apostrophe."""
    buffer = StringIO()
    writer = csv.writer(buffer)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    text = buffer.getvalue()
    # Excel needs the byte order mark to show accents, but it trips some other readers.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "backslashreplace")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6g}"
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _text(cell: object) -> str:
    text = "" if cell is None else str(cell).strip()
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _csv_lines(file: Path) -> list[list[str]]:
    try:
        text = file.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ReadError('It is not UTF-8 text. Save it as "CSV UTF-8" or as xlsx.') from None
    text = re.sub(r"\Asep=.\n", "\n", text)
    # Decimal commas can outnumber the semicolons in a line, but they are not in every line.
    delimiter = max("\t;,|", key=lambda mark: sum(mark in line for line in text.splitlines()))
    return list(csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True))


def _sheet_lines(file: Path) -> list[Sequence[object]]:
    import openpyxl

    sheets = [list(sheet.values) for sheet in openpyxl.load_workbook(file, data_only=True)]
    filled = [lines for lines in sheets if any(cell is not None for line in lines for cell in line)]
    if len(filled) > 1:
        raise ReadError("It has several sheets with data. Save the one to be read on its own.")
    return filled[0] if filled else []
