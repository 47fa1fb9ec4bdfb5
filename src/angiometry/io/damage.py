"""Keeps the decoders' many kinds of failure, and their warnings, away from the user."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from angiometry.errors import AngiometryError, InputError, ReadError

# These filters belong to the whole process, so only one thread may swap them at a time.
_filters_lock = threading.RLock()


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Any failure inside becomes a `ReadError` that says `what` is damaged.

    The libraries' own messages, warnings and logs are dropped, because they quote header values.
    """
    with _filters_lock, warnings.catch_warnings(action="ignore"):
        hosts_level = logging.root.manager.disable
        logging.disable()
        try:
            yield
        except InputError as error:
            raise ReadError(str(error)) from None
        except AngiometryError:
            raise
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise ReadError(f"It cannot be opened: {error.strerror}.") from None
        except MemoryError:
            raise ReadError("There is not enough memory to decode it.") from None
        except Exception as error:
            raise ReadError(f"{what} is damaged or cut off ({type(error).__name__}).") from None
        finally:
            logging.disable(hosts_level)
