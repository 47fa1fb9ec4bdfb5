"""Names each case after its file, with more of the path where two would clash."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, count
from pathlib import Path

from angiometry.io.formats import stem

LONGEST_NAME_BYTES = 160
# What Windows forbids in a name, and the starts that hide a folder or make a spreadsheet's formula.
_UNSAFE = re.compile(r'[<>:"/\\|?*]|^[\s.=+@-]|[\s.]$|(?i:^(?=(con|prn|aux|nul|com\d|lpt\d)$))')


class Names:
    """Hands out names that differ even where capitals and the spelling of accents are ignored."""

    def __init__(self, paths: Iterable[Path], taken: Iterable[str]) -> None:
        paths = list(paths)
        self._stems = Counter((path.parent, _folded(stem(path))) for path in paths)
        self._wishes = Counter(_folded(name) for path in paths for name in self._longer(path))
        self._taken = set(map(_folded, taken))
        self._numbers = (f"case-{number:04}" for number in count(1))

    def after(self, path: Path) -> str:
        unique = (name for name in self._longer(path) if self._wishes[_folded(name)] == 1)
        shortest = next(self._longer(path))
        return self._first_free(chain(unique, [shortest], (f"{shortest}-{n}" for n in count(2))))

    def next_number(self) -> str:
        return self._first_free(self._numbers)

    def _longer(self, path: Path) -> Iterator[str]:
        name = stem(path)
        if self._stems[path.parent, _folded(name)] > 1:
            name = path.name.replace(".", "_")
        yield _safe(name)
        for folder in path.parents[:-1]:
            name = f"{folder.name}_{name}"
            yield _safe(name)

    def _first_free(self, names: Iterator[str]) -> str:
        name = next(name for name in names if _folded(name) not in self._taken)
        self._taken.add(_folded(name))
        return name


def _safe(name: str) -> str:
    printable = "".join(letter if letter.isprintable() else "_" for letter in name)
    return _UNSAFE.sub("_", printable.encode()[-LONGEST_NAME_BYTES:].decode(errors="ignore")) or "_"


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
