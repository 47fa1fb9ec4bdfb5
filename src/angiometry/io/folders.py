"""Writes sets of files whole or not at all, and never over what someone else made."""

import hashlib
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from angiometry.errors import OutputError

# A set is first written here. Once renamed to _READY it is complete, and only waits to be moved.
_PARTIAL, _READY = ".angiometry-partial-", ".angiometry-ready"


def checksums(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}


def is_unchanged(file: Path, checksum: str | None) -> bool:
    return file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == checksum


def write_files(
    folder: Path, files: Mapping[str, bytes], earlier: Mapping[str, str | None]
) -> list[Path]:
    """Put `files` in a folder, in place of the `earlier` ones, which are known by their checksums.

    Any other file in the way is renamed first. Returns the new paths of those.
    """
    with writing(folder):
        finish_writing(folder)
        is_new = not folder.exists()
        with new_folder(folder if is_new else folder / _READY) as staged:
            for name, content in files.items():
                (staged / name).write_bytes(content)
            kept = [] if is_new else _make_room(folder, checksums(files), earlier)
        finish_writing(folder)
        return kept


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A place to fill, which becomes `folder` only once it is complete."""
    with writing(folder):
        if folder.exists() and any(folder.iterdir()):
            raise OutputError(f"{folder} is not empty. Choose a new folder.")
        staged = folder.absolute().parent / f"{_PARTIAL}{uuid.uuid4().hex}"
        staged.mkdir(parents=True)
        try:
            yield staged
            if folder.exists():
                folder.rmdir()
            staged.rename(folder)
        finally:
            shutil.rmtree(staged, ignore_errors=True)


def finish_writing(folder: Path) -> None:
    """Move in the rest of a complete set, whose writer may have been stopped."""
    if (ready := folder / _READY).is_dir():
        for file in ready.iterdir():
            file.replace(folder / file.name)
        ready.rmdir()


def discard_partial_sets(folder: Path) -> None:
    """Only for a folder that nothing else is writing to."""
    for staged in folder.glob(f"{_PARTIAL}*"):
        shutil.rmtree(staged, ignore_errors=True)


def write_all_new(files: Mapping[Path, bytes], overwrite: bool = False) -> None:
    """Writes nothing if any of the files exists with other content."""
    for file, content in files.items():
        with writing(file):
            if file.exists() and not overwrite and file.read_bytes() != content:
                raise OutputError(
                    f"{file} exists already. Choose another name, or pass --overwrite."
                )
    for file, content in files.items():
        with writing(file):
            file.parent.mkdir(parents=True, exist_ok=True)
            staged = file.with_name(f"{_PARTIAL}{uuid.uuid4().hex}")
            try:
                staged.write_bytes(content)
                staged.replace(file)
            finally:
                staged.unlink(missing_ok=True)


def write_new(file: Path, content: bytes, overwrite: bool = False) -> None:
    write_all_new({file: content}, overwrite)


@contextmanager
def locked(file: Path) -> Iterator[None]:
    """The system frees the lock when its holder dies, so a killed run leaves none behind."""
    from filelock import FileLock, Timeout

    folder, lock = file.parent.parent, FileLock(file, blocking=False)
    with writing(folder):
        try:
            lock.acquire()
        except Timeout:
            raise OutputError(f"Another angiometry is writing to {folder.name}.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def writing(place: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{place.name or place} cannot be written: {error.strerror}.") from None


def _make_room(
    folder: Path, new: Mapping[str, str], earlier: Mapping[str, str | None]
) -> list[Path]:
    kept = []
    for file in [file for file in folder.iterdir() if file.name in new or file.name in earlier]:
        is_ours = any(is_unchanged(file, known.get(file.name)) for known in (earlier, new))
        if file.name in new and not is_ours:
            stem, _, suffix = file.name.partition(".")
            names = (folder / f"{stem}.kept-{number}.{suffix}" for number in count(1))
            kept.append(file.rename(next(name for name in names if not name.exists())))
        elif file.name not in new and is_ours:
            file.unlink()
    return kept
