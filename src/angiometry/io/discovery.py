"""Finds the runs in a tree of folders."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from angiometry.choices import Grouping
from angiometry.errors import InputError, ReadError
from angiometry.io.formats import Format, stem
from angiometry.io.records import is_our_folder
from angiometry.io.survey import Glance, glance_at, look_like_one_run


@dataclass(frozen=True)
class Source:
    """The file or files of one run."""

    files: tuple[Path, ...]
    path: Path
    """What stands for the run: its file, or the folder that holds nothing but its frames."""
    fingerprint: str | None = None
    among_numbered: bool = False
    """It was one of several numbered pictures that were taken as separate cases."""


def natural_order(path: Path) -> list[list[str | int]]:
    """A sort key that puts 2 before 10."""
    return [
        [
            int(piece) if index % 2 else piece
            for index, piece in enumerate(re.split(r"(\d+)", part.casefold()))
        ]
        for part in path.parts
    ]


def walk(root: Path, leave_out: Callable[[Path], bool] = lambda _: False) -> Iterator[Path]:
    """Every visible file below a folder. Links are followed, but no folder is entered twice."""
    entered = set()
    # A folder that cannot be listed is passed on like a file, so that it fails in plain sight.
    unreadable: list[OSError] = []
    for folder, subfolders, names in os.walk(root, onerror=unreadable.append, followlinks=True):
        here = Path(folder)
        if here.resolve() in entered or (here != root and leave_out(here)):
            subfolders.clear()
            continue
        entered.add(here.resolve())
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        paths = (here / name for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if path.is_file() or not path.exists())
    yield from (Path(error.filename) for error in unreadable)


def group_into_runs(glances: Iterable[Glance], grouping: Grouping = "auto") -> list[Source]:
    """The runs among the files of one folder."""
    files = sorted(glances, key=lambda glance: natural_order(glance.path))
    sources = [_alone(glance) for glance in files if not glance.is_one_frame]
    for frames in _sequences([glance for glance in files if glance.is_one_frame], grouping):
        # A CT series is one thing to skip, and not a row for every slice.
        together = grouping == "run" or all(glance.is_foreign for glance in frames)
        if len(frames) > 1 and (together or (grouping == "auto" and look_like_one_run(frames))):
            path = frames[0].path.parent if len(frames) == len(files) else frames[0].path
            sources.append(
                Source(tuple(glance.path for glance in frames), path, frames[0].fingerprint)
            )
        else:
            sources += [_alone(glance, among_numbered=len(frames) > 1) for glance in frames]
    return sources


def runs_at(place: Path, grouping: Grouping = "auto") -> list[Source]:
    """The run that a file holds, or those below a folder."""
    if not place.exists():
        raise InputError(f"{place} does not exist.")
    if not place.is_dir():
        return [Source((place,), place)]
    glances = filter(None, map(glance_at, walk(place, leave_out=is_our_folder)))
    by_folder = groupby(glances, key=lambda glance: glance.path.parent)
    return [
        source for _, neighbours in by_folder for source in group_into_runs(neighbours, grouping)
    ]


def only_run_in(folder: Path, grouping: Grouping = "auto") -> tuple[Path, ...]:
    """The files of a folder that holds one run."""
    sources = runs_at(folder, grouping)
    if len(sources) != 1:
        advice = (
            ' Name one file or, if they are one run\'s frames, set folders to "run".'
            if sources
            else ""
        )
        raise ReadError(f"The folder holds {len(sources)} runs or unrelated pictures.{advice}")
    return sources[0].files


def _alone(glance: Glance, among_numbered: bool = False) -> Source:
    return Source((glance.path,), glance.path, glance.fingerprint, among_numbered)


def _sequences(frames: list[Glance], grouping: Grouping) -> Iterator[list[Glance]]:
    """Sets of files that might be one run each, in their order."""
    families = defaultdict(list)
    for glance in frames:
        if glance.format is Format.DICOM:
            families[glance.series].append(glance)
        else:
            pattern = "" if grouping == "run" else re.sub(r"\d+", "#", glance.path.name.casefold())
            families[(pattern,)].append(glance)
    for family in families.values():
        if family[0].format is Format.DICOM:
            yield from _by_instance_number(family)
        else:
            yield from [family] if grouping == "run" else _by_frame_number(family)


def _by_instance_number(series: list[Glance]) -> Iterable[list[Glance]]:
    if len({glance.instance for glance in series}) == 1:
        return [series]
    # A number that comes again belongs to another run, or to a copy of this one.
    seen: Counter[float | None] = Counter()
    runs = defaultdict(list)
    for glance in sorted(series, key=lambda glance: glance.instance or 0):
        runs[seen[glance.instance]].append(glance)
        seen[glance.instance] += 1
    return runs.values()


def _by_frame_number(pictures: list[Glance]) -> Iterable[list[Glance]]:
    """The last number that changes counts the frames, and those before it name the run."""
    numbers = [re.findall(r"\d+", stem(glance.path)) for glance in pictures]
    changing = [at for at, column in enumerate(zip(*numbers, strict=False)) if len(set(column)) > 1]
    runs = defaultdict(list)
    for glance, own in zip(pictures, numbers, strict=True):
        runs[tuple(own[: max(changing, default=0)])].append(glance)
    return runs.values()
