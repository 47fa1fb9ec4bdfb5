"""A table that sets the frame, scale, region or mask case by case."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

from angiometry.errors import InputError
from angiometry.io.tables import Row, read_table
from angiometry.settings import Settings, parse_catheter, parse_frames, parse_region, parse_spacing

_TEXTS: dict[str, Callable[[str], Any]] = {
    "frames": parse_frames,
    "region": parse_region,
    "catheter": parse_catheter,
    "mask": str,
    "vessels": str.casefold,
}
SETTINGS = ("frame", "spacing_mm", *_TEXTS)
_OTHER_NAMES = {"spacing_mm": ("spacing", "scale"), "region": ("roi",)}


def read_case_settings(file: Path, shared: Settings, cases: Collection[str]) -> dict[str, Settings]:
    """Each listed case's settings. An empty cell leaves the shared one."""
    table = read_table(file)
    case_column = table.column("case")
    columns = {table.column(name, *_OTHER_NAMES.get(name, ())): name for name in SETTINGS}
    known = {*columns, case_column, table.column("note", "notes", "comment")}
    if case_column is None:
        raise InputError(f'{table.name} needs a column named "case".')
    if unknown := [column for column in table.columns if column not in known]:
        raise InputError(
            f'{table.name} has a column "{unknown[0]}", which sets nothing. '
            f"It may have: case, {', '.join(SETTINGS)}, note."
        )
    found: dict[str, Settings] = {}
    for row in table.rows:
        case = row.cells[case_column]
        try:
            if case not in cases:
                raise InputError(f'There is no case "{case}". Use the names in cohort.csv.')
            if case in found:
                raise InputError(f'"{case}" is listed twice.')
            own = {
                name: _value(row, column, name, file.parent)
                for column, name in columns.items()
                if column and row.cells[column]
            }
            # A case's own scale replaces the shared one, whichever way that was given.
            unscaled = {"spacing_mm": None, "catheter": None}
            found[case] = replace(shared, **(unscaled | own if own.keys() & unscaled else own))
        except InputError as error:
            raise InputError(f"{row.place}: {str(error).removeprefix(f'{row.place}: ')}") from None
    return found


def _value(row: Row, column: str, name: str, folder: Path) -> Any:
    text = row.cells[column]
    if name == "frame":
        number = row.number(column)
        return int(number) if number is not None and number.is_integer() else number
    if name == "spacing_mm":
        is_pair = text.count(".") > 1 or len(text.split()) > 1
        return parse_spacing(text) if is_pair else row.number(column)
    value = _TEXTS[name](text)
    return folder / value if name in ("mask", "region") and isinstance(value, str) else value
