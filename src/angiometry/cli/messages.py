"""What the commands show while they work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer


def say(line: str) -> None:
    typer.echo(_printable(line, sys.stdout.encoding))


def complain(line: str) -> None:
    typer.echo(_printable(line, sys.stderr.encoding), err=True)


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A function that takes a stage's name, how much is done, and the total."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich import progress
    from rich.console import Console

    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


def _printable(line: str, encoding: str) -> str:
    """Names can hold letters that the terminal lacks, and control characters that steer it."""
    plain = "".join(letter if letter.isprintable() else "?" for letter in line)
    return plain.encode(encoding, "replace").decode(encoding)
