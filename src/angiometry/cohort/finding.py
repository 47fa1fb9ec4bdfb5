"""From the paths that the user gave to the runs in them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from angiometry.choices import Grouping
from angiometry.cohort.workers import Crashed, Work
from angiometry.errors import InputError
from angiometry.io.discovery import Source, group_into_runs, natural_order, walk
from angiometry.io.records import is_our_folder
from angiometry.io.survey import Glance, glance_at

Mapper = Callable[[Work, Sequence[Any]], Iterator[tuple[int, Any]]]
# Looking at a file takes about as long as sending it to a worker, so they go in batches.
BATCH = 16


def find_files(roots: Iterable[Path]) -> dict[Path, Path]:
    """Each file, with the root that it was found under. None is listed twice."""
    files: dict[Path, Path] = {}
    # Sorting puts a folder before what lies in it.
    for root in sorted(roots):
        if not root.exists():
            raise InputError(f"{root} does not exist.")
        if root.is_dir() and is_our_folder(root):
            raise InputError(f"{root.name} holds results. Give the files that they came from.")
        for file in walk(root, leave_out=is_our_folder) if root.is_dir() else [root]:
            files.setdefault(file, root)
    return files


def find_runs(files: Iterable[Path], grouping: Grouping, map_on_workers: Mapper) -> list[Source]:
    in_order = sorted(files)
    batches = [in_order[start : start + BATCH] for start in range(0, len(in_order), BATCH)]
    by_folder: dict[Path, list[Glance]] = defaultdict(list)
    for glance in filter(None, _glances(batches, map_on_workers)):
        by_folder[glance.path.parent].append(glance)
    sources = [
        source for glances in by_folder.values() for source in group_into_runs(glances, grouping)
    ]
    return sorted(sources, key=lambda source: (natural_order(source.path), source.path))


def _glances(batches: list[list[Path]], map_on_workers: Mapper) -> Iterator[Glance | None]:
    suspects: list[list[Path]] = []
    for index, glances in map_on_workers(_glance_at_all, batches):
        if not isinstance(glances, Crashed):
            yield from glances
        elif len(batches[index]) > 1:
            suspects += ([file] for file in batches[index])
        else:
            yield Glance(batches[index][0])
    if suspects:
        yield from _glances(suspects, map_on_workers)


def _glance_at_all(files: list[Path]) -> list[Glance | None]:
    return [glance_at(file) for file in files]
