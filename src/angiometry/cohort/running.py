"""Runs a cohort, or resumes one."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from angiometry.choices import Grouping, check_choice
from angiometry.cohort import overview, planning
from angiometry.cohort.case_settings import read_case_settings
from angiometry.cohort.codes import users_coder
from angiometry.cohort.finding import find_files, find_runs
from angiometry.cohort.job import Job, Outcome, do_case
from angiometry.cohort.workers import Crashed, Work, Workers, open_workers
from angiometry.errors import InputError, OutputError, ReadError
from angiometry.io import exports
from angiometry.io.cohort_table import CohortRow
from angiometry.io.discovery import Source
from angiometry.io.folders import discard_partial_sets, finish_writing, locked
from angiometry.io.key import extend_key
from angiometry.io.ledger import STATE_FOLDER, Ledger, load_ledger, save_ledger
from angiometry.segmentation.model import load_model
from angiometry.settings import Settings

AnyPath = str | PathLike[str]
Progress = Callable[[str, int, int], None]
"""Takes the stage's name, how much of it is done, and its total."""

UNFINISHED = ("failed", "The run was stopped before this case. The same command resumes it.")
CRASHED = Outcome(("failed", "Its worker crashed, on a damaged file or for lack of memory."))


@dataclass(frozen=True)
class Cohort:
    rows: list[CohortRow] = field(repr=False)
    """The rows of cohort.csv, which include the cases of earlier calls."""
    sources: dict[str, Source] = field(repr=False)
    """This call's cases."""
    copies: dict[str, str] = field(repr=False)
    """For each case that was skipped as a copy, its original."""
    current: int
    """How many results were up to date already."""
    kept: list[Path]
    """The user's files that were in the way, under their new names."""


def analyze_cohort(
    inputs: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    settings: Settings | None = None,
    *,
    case_settings: AnyPath | None = None,
    folders: Grouping = "auto",
    numbered: AnyPath | None = None,
    export: Collection[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = lambda *_: None,
) -> Cohort:
    """Analyse every run in files and folders, as `angiometry analyze` does with its options."""
    roots = [
        _absolute(path) for path in ([inputs] if isinstance(inputs, str | PathLike) else inputs)
    ]
    out, key = _absolute(out), None if numbered is None else _absolute(numbered)
    settings = _for_any_machine(settings or Settings())
    check_choice("folders", folders, Grouping)
    exports.check_available(export)
    if key and key.resolve().is_relative_to(out.resolve()):
        raise InputError(
            "The key names the patients' files, so keep it outside the results folder."
        )
    files, coder = find_files(roots), users_coder()

    with open_workers(len(files), workers, scheduler) as pool:
        stage = partial(_with_progress, pool, progress)
        if not (sources := find_runs(files, folders, partial(stage, "Looking at files"))):
            raise ReadError("No run was found: no DICOM file, picture, video, NIfTI or .npy file.")
        if settings.mask is not None and len(sources) > 1:
            raise InputError(
                f"A mask belongs to one run, but {len(sources)} were found. Give its file alone."
            )
        with _opened(out, numbered=key is not None) as ledger:
            found = planning.describe_sources(sources, files, coder, numbered=key is not None)
            planning.compare_lookalikes(found, ledger, partial(stage, "Comparing copies"))
            taken = {*overview.FILES, *(path.name for path in out.iterdir())}
            planning.assign_cases(
                found, ledger, {coder.places(root)[0] for root in roots}, taken, key
            )
            own = (
                read_case_settings(_absolute(case_settings), settings, ledger.entries)
                if case_settings
                else {}
            )
            # A copy with settings of its own was made on purpose.
            copies = planning.find_copies(
                [one for one in found if one.entry.case not in own], ledger
            )
            if key:
                extend_key(key, {one.entry.case: one.source.path for one in found})

            jobs = []
            for one in found:
                case = one.entry.case
                if case in copies and settings.mask is None:
                    one.entry.problem = "skipped", f"It is a copy of {copies[case]}."
                else:
                    one.entry.problem = UNFINISHED
                    chosen = own.get(case, settings)
                    jobs.append(
                        Job(
                            one.entry,
                            one.source.files,
                            out / case,
                            chosen,
                            frozenset(export),
                            coder,
                        )
                    )
            save_ledger(out, ledger)
            current, kept = 0, list[Path]()
            try:
                for index, result in stage("Analysing", do_case, jobs):
                    outcome = CRASHED if isinstance(result, Crashed) else result
                    jobs[index].entry.problem = outcome.problem
                    current += outcome.was_current
                    kept += outcome.kept
            finally:
                rows = overview.cohort_rows(out, ledger)
                kept += overview.write_overview(out, ledger, rows, "coco" in export)
    return Cohort(rows, {one.entry.case: one.source for one in found}, copies, current, kept)


@contextmanager
def _opened(out: Path, numbered: bool) -> Iterator[Ledger]:
    """The folder's ledger, while no other call may write there."""
    if (out / "result.json").exists():
        raise OutputError(f"{out.name} is one case's folder. Write to the folder above it.")
    with locked(out / STATE_FOLDER / "lock"):
        finish_writing(out)
        ledger = load_ledger(out)
        for folder in (out, *(out / case for case in ledger.entries)):
            discard_partial_sets(folder)
        if any((entry.source is None) != numbered for entry in ledger.entries.values()):
            have, advice = (
                ("named after their files", "Use a new folder")
                if numbered
                else ("numbered", "Pass --numbered with its key")
            )
            raise InputError(f"The cases in {out.name} are {have}. {advice}.")
        yield ledger


def _with_progress(
    pool: Workers, progress: Progress, stage: str, work: Work, items: Sequence[Any]
) -> Iterator[tuple[int, Any]]:
    if items:
        progress(stage, 0, len(items))
        for done, result in enumerate(pool.map(work, items), 1):
            yield result
            progress(stage, done, len(items))


def _for_any_machine(settings: Settings) -> Settings:
    """Workers elsewhere have another working folder. A bad model stops the call, not each case."""
    load_model(settings.model)
    given = {name: getattr(settings, name) for name in ("model", "mask", "region")}
    paths: dict[str, Any] = {
        name: _absolute(path) for name, path in given.items() if isinstance(path, str | PathLike)
    }
    for name, path in paths.items():
        if not path.exists():
            raise InputError(f"The {name} file {given[name]} does not exist.")
    return replace(settings, **paths)


def _absolute(path: AnyPath) -> Path:
    # Resolving links would rename a case after the link's target.
    return Path(os.path.abspath(path))  # noqa: PTH100
