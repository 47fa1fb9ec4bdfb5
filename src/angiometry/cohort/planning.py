"""Gives each run its case: the one that it had before, or a new one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from angiometry.cohort.codes import Coder
from angiometry.cohort.finding import Mapper
from angiometry.cohort.naming import Names
from angiometry.errors import ReadError
from angiometry.io.discovery import Source
from angiometry.io.formats import read_files
from angiometry.io.key import cases_in_key
from angiometry.io.ledger import Entry, Ledger
from angiometry.io.records import run_digest


@dataclass(eq=False)
class Found:
    """A run among this call's inputs. Its entry has no case until `assign_cases`."""

    source: Source
    entry: Entry
    digest: str | None = None
    """Known only where another run starts with the same frame."""


def describe_sources(
    sources: list[Source], roots: Mapping[Path, Path], coder: Coder, numbered: bool
) -> list[Found]:
    found = []
    for source in sources:
        above = min(roots[source.files[0]], source.path).parent
        shown = None if numbered else source.path.relative_to(above).as_posix()
        found.append(
            Found(source, Entry("", coder.places(source.files[0]), shown, source.fingerprint))
        )
    return found


def compare_lookalikes(found: list[Found], ledger: Ledger, map_on_workers: Mapper) -> None:
    """Read in full the runs that might be copies of each other or of an earlier case."""
    entries = [*ledger.entries.values(), *(one.entry for one in found)]
    starts = Counter(
        fingerprint for fingerprint, _ in {(e.fingerprint, e.places[0]) for e in entries}
    )
    alike = [one for one in found if one.entry.fingerprint and starts[one.entry.fingerprint] > 1]
    for index, digest in map_on_workers(_digest, [one.source.files for one in alike]):
        alike[index].digest = digest if isinstance(digest, str) else None


def assign_cases(
    found: list[Found],
    ledger: Ledger,
    root_codes: set[str],
    taken: Collection[str],
    key: Path | None,
) -> None:
    """Enter the runs in the ledger. Cases whose files have left these roots are unlisted."""
    earlier = dict(ledger.entries)
    for entry in earlier.values():
        entry.listed &= root_codes.isdisjoint(entry.places)
    for identity in (_same_place, _moved, _replaced):
        known = {identity(entry, entry.digest): entry for entry in earlier.values()}
        known.pop(None, None)
        for one in found:
            if not one.entry.case and (match := known.pop(identity(one.entry, one.digest), None)):
                if identity is _replaced and match.listed:
                    continue
                one.entry.case, one.entry.digest = match.case, match.digest
                del earlier[match.case]

    in_key = cases_in_key(key) if key else {}
    names = Names((one.source.path for one in found), [*taken, *ledger.entries, *in_key.values()])
    for one in found:
        keyed = in_key.get(str(one.source.path))
        if not one.entry.case and keyed and keyed not in taken and keyed not in ledger.entries:
            one.entry.case = keyed
        elif not one.entry.case:
            one.entry.case = names.next_number() if key else names.after(one.source.path)
        ledger.entries[one.entry.case] = one.entry


def find_copies(found: list[Found], ledger: Ledger) -> dict[str, str]:
    """Each copy's original. A case that has been measured stays the original."""
    digests = {
        case: entry.digest
        for case, entry in ledger.entries.items()
        if entry.listed and not entry.problem
    }
    digests |= {one.entry.case: one.digest for one in found}
    alike = defaultdict(list)
    for case, digest in digests.items():
        alike[digest].append(case)
    copies = {}
    for one in filter(lambda one: one.digest, found):
        original = min(
            alike[one.digest], key=lambda case: ledger.entries[case].digest != one.digest
        )
        if original != one.entry.case:
            copies[one.entry.case] = original
    return copies


def file_name(entry: Entry) -> str | None:
    return entry.source and PurePosixPath(entry.source).name


def _same_place(entry: Entry, _digest: str | None) -> object:
    return entry.places[0], file_name(entry)


def _moved(entry: Entry, digest: str | None) -> object:
    return digest and (digest, file_name(entry))


def _replaced(entry: Entry, _digest: str | None) -> object:
    """A folder of frames that has gained or lost its first."""
    return entry.source and (entry.places[1], file_name(entry))


def _digest(files: tuple[Path, ...]) -> str | None:
    try:
        return run_digest(read_files(files))
    except ReadError:
        return None
