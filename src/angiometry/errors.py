"""Everything that the library raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager


class AngiometryError(Exception):
    """Base of all errors. The message is meant for the user."""


class InputError(AngiometryError, ValueError):
    """An array, table or setting that cannot be used."""


class ReadError(AngiometryError):
    """A file that is missing, damaged or too large."""


class NotAnAngiogramError(ReadError):
    """A sound file that holds something else, such as a CT slice or a dose report."""


class StitchError(AngiometryError):
    """Frames that cannot be joined into one image."""


class ModelError(AngiometryError):
    """A model folder that cannot be used."""


class OutputError(AngiometryError):
    """A place where results cannot be written, or not without losing something."""


class MissingExtraError(AngiometryError, ImportError):
    """A feature whose optional packages are not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into the command that mends it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'This needs {error.name}. In angiometry\'s folder, run: pip install ".[{extra}]"'
        ) from error
