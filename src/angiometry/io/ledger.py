"""What a results folder remembers from one call to the next: which run each case stands for."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from angiometry.errors import OutputError
from angiometry.io.folders import finish_writing, write_new
from angiometry.io.records import load_record

LEDGER_FORMAT = 1
STATE_FOLDER = ".angiometry"


@dataclass
class Entry:
    case: str
    places: list[str]
    """Codes for the run's first file, and for each folder above it."""
    source: str | None = None
    """The run's path from the input folder on; None for a numbered case."""
    fingerprint: str | None = None
    digest: str | None = None
    """Of the run that the case's folder was made from."""
    problem: tuple[str, str] | None = None
    """The status and reason of a case that was not measured."""
    listed: bool = True
    """False once its file has gone from the input. Its folder and its name are still kept."""


@dataclass
class Ledger:
    entries: dict[str, Entry] = field(default_factory=dict)
    files: dict[str, list[str]] = field(default_factory=dict)
    """The checksums by which the cohort's own files are told from edited ones."""


def load_ledger(out: Path) -> Ledger:
    """With every case that has a result, since a copied folder may lack its hidden files."""
    ledger = Ledger()
    try:
        stored = json.loads(_file(out).read_bytes())
        if stored["format_version"] > LEDGER_FORMAT:
            raise OutputError(f"{out} was written by a later angiometry. Upgrade to use it.")
        ledger = Ledger({one["case"]: Entry(**one) for one in stored["cases"]}, stored["files"])
    except (OSError, ValueError, KeyError, TypeError):
        pass
    for folder in sorted(filter(Path.is_dir, out.glob("[!.]*"))):
        finish_writing(folder)
        record = load_record(folder)
        if record and (origin := record["origin"]) and record["case"] == folder.name:
            found = Entry(folder.name, origin["places"], origin["name"], origin["fingerprint"])
            ledger.entries.setdefault(folder.name, found).digest = origin["run_sha256"]
    return ledger


def save_ledger(out: Path, ledger: Ledger) -> None:
    cases = [asdict(entry) for entry in ledger.entries.values()]
    stored = {"format_version": LEDGER_FORMAT, "files": ledger.files, "cases": cases}
    write_new(_file(out), json.dumps(stored).encode(), overwrite=True)


def _file(out: Path) -> Path:
    return out / STATE_FOLDER / "cases.json"
