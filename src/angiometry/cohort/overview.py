"""The files that stand for the whole cohort: its table, its page and the COCO export."""

from pathlib import Path

from angiometry.io import exports
from angiometry.io.cohort_table import COLUMNS, CohortRow, measured_row, unmeasured_row
from angiometry.io.discovery import natural_order
from angiometry.io.folders import checksums, is_unchanged, write_files
from angiometry.io.ledger import Entry, Ledger, save_ledger
from angiometry.io.records import load_record
from angiometry.io.tables import csv_bytes
from angiometry.report.index import index_page

FILES = TABLE, PAGE, COCO = "cohort.csv", "index.html", "coco.json"


def cohort_rows(out: Path, ledger: Ledger) -> list[CohortRow]:
    entries = sorted(
        ledger.entries.values(), key=lambda entry: (natural_order(Path(entry.case)), entry.case)
    )
    rows = (_row(out, entry) for entry in entries if entry.listed)
    return [row for row in rows if row]


def write_overview(out: Path, ledger: Ledger, rows: list[CohortRow], with_coco: bool) -> list[Path]:
    """Returns the new paths of files that the user had changed."""
    files = {TABLE: csv_bytes(COLUMNS, rows), PAGE: index_page(rows).encode(errors="replace")}
    if with_coco or COCO in ledger.files:
        files[COCO] = exports.coco_bytes(out, [row["case"] for row in rows if row["mask_source"]])
    ours = {
        name: next((one for one in known if is_unchanged(out / name, one)), None)
        for name, known in ledger.files.items()
    }
    # Both versions are noted first, so that being stopped in between makes neither look edited.
    ledger.files = {name: [new, ours.get(name) or new] for name, new in checksums(files).items()}
    save_ledger(out, ledger)
    return write_files(out, files, ours)


def _row(out: Path, entry: Entry) -> CohortRow | None:
    """None for a case whose folder the user has removed."""
    if entry.problem:
        status, reason = entry.problem
        if (out / entry.case).exists():
            reason += " Its folder still holds an earlier result."
        row = unmeasured_row(entry.case, status, reason)
    elif record := load_record(out / entry.case):
        row = measured_row(record)
    else:
        return None
    return row | {"source": entry.source}
