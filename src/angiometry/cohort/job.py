"""One case of a cohort, as a worker does it."""

import hashlib
import json
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from angiometry.arrays import as_mask
from angiometry.cohort.codes import Coder
from angiometry.cohort.corrections import check_same_run, with_correction
from angiometry.cohort.planning import file_name
from angiometry.errors import AngiometryError, NotAnAngiogramError, ReadError
from angiometry.io import exports
from angiometry.io.damage import reading
from angiometry.io.formats import read_files
from angiometry.io.images import read_mask
from angiometry.io.ledger import Entry
from angiometry.io.records import Record, digest, load_record, run_digest
from angiometry.pipeline import analyze_run
from angiometry.segmentation.model import load_model
from angiometry.settings import Settings
from angiometry.steps import with_dark_vessels
from angiometry.version import __version__


@dataclass(frozen=True)
class Job:
    entry: Entry
    files: tuple[Path, ...]
    folder: Path
    settings: Settings
    exports: frozenset[str]
    coder: Coder


@dataclass(frozen=True)
class Outcome:
    problem: tuple[str, str] | None = None
    """The status and reason, where the case was not measured."""
    was_current: bool = False
    kept: tuple[Path, ...] = ()
    """The user's files that were in the way, under their new names."""


def do_case(job: Job) -> Outcome:
    try:
        return _measured(job)
    except NotAnAngiogramError as error:
        return Outcome(("skipped", str(error)))
    except AngiometryError as error:
        return Outcome(("failed", str(error)))
    except MemoryError:
        return Outcome(("failed", "There was not enough memory. Try fewer --workers."))
    except Exception as error:
        # The error's own words are left out, since they may quote a header or a path.
        fault = f"A fault of ours ({type(error).__name__}). angiometry.analyze(FILE) shows where."
        return Outcome(("failed", fault))


def _measured(job: Job) -> Outcome:
    earlier = load_record(job.folder)
    settings = with_correction(_with_masks_read(job.settings), job.folder, earlier)
    wanted = job.exports | exports.kinds_among(earlier["files"] if earlier else ())
    stamp = _stamp(job, settings, wanted)
    if earlier and _is_current(earlier, stamp, job.folder):
        return Outcome(was_current=True)

    run = read_files(job.files)
    run_sha256 = run_digest(run)
    if earlier and settings.mask is not None and job.settings.mask is None:
        check_same_run(run_sha256, earlier)
    result = analyze_run(
        with_dark_vessels(run, settings.vessels, in_place=True), settings, job.entry.case
    )
    origin = {
        "patient": job.coder.patient(run.patient_digest),
        "study_code": f"S-{run_sha256[:10]}",
        "name": file_name(job.entry),
        "file_count": len(job.files),
        "run_sha256": run_sha256,
        "fingerprint": job.entry.fingerprint,
        "places": job.entry.places,
        "stamp": stamp,
    }
    more_files = exports.case_files(wanted, result, job.files[0])
    return Outcome(kept=tuple(result.save(job.folder, more_files=more_files, origin=origin)))


def _with_masks_read(settings: Settings) -> Settings:
    for name in ("mask", "region"):
        try:
            if isinstance(given := getattr(settings, name), str | PathLike):
                settings = replace(settings, **{name: read_mask(given)})  # type: ignore[arg-type]
        except ReadError as error:
            raise ReadError(f"The {name} file: {error}") from None
    return settings


def _stamp(job: Job, settings: Settings, wanted: frozenset[str]) -> str:
    """Changes with anything that could change the result."""
    with reading("The file"):
        # A program can set the time of modification back, but not the time of change.
        files = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(Path.stat, job.files)]
    masks = [
        digest(as_mask(one))
        for one in (settings.mask, settings.region)
        if isinstance(one, np.ndarray)
    ]
    model = load_model(settings.model)
    network = model.sha256, model.threshold, model.frame_side, model.preparation, model.tile_side
    parts = (
        __version__,
        job.entry.places[0],
        files,
        settings.as_record(),
        masks,
        network,
        sorted(wanted),
    )
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _is_current(earlier: Record, stamp: str, folder: Path) -> bool:
    is_whole = all((folder / name).is_file() for name in earlier["files"])
    return is_whole and (earlier["origin"] or {}).get("stamp") == stamp
