"""Reads damaged copies of each file in a folder, under caps on memory and time."""

import random
import resource
import signal
import sys
from pathlib import Path

import angiometry
from angiometry.io.formats import read_file
from angiometry.io.ratings import read_ratings
from angiometry.io.survey import glance_at

MEMORY_CAP, SECONDS_A_FILE = 4 * 2**30, 30


def damaged(content, rng):
    mutant = bytearray(content)
    for _ in range(rng.choice([1, 1, 2, 8])):
        # Most of a file's structure lies near its start.
        at = rng.randrange(min(len(mutant), rng.choice([200, 1200, len(mutant)])))
        length = rng.choice([1, 1, 2, 4])
        filler = rng.choice([rng.randbytes(length), b"\xff" * length, bytes(length), b"9" * length])
        mutant[at : at + rng.choice([length] * 5 + [0, 9])] = filler
    return mutant[: rng.randrange(len(mutant))] if rng.random() < 0.1 else mutant


def main(folder, count):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    results = errors = 0
    for seed in sorted(folder.iterdir()):
        rng, mutant = random.Random(seed.name), folder / f"mutant{seed.suffix}"
        for _ in range(count):
            mutant.write_bytes(damaged(seed.read_bytes(), rng))
            signal.alarm(SECONDS_A_FILE)
            try:
                if seed.suffix in (".csv", ".xlsx"):
                    read_ratings([mutant])
                else:
                    glance_at(mutant)
                    assert read_file(mutant).frames.ndim == 3
                results += 1
            except angiometry.AngiometryError as error:
                assert "Zenobia" not in str(error)
                errors += 1
    print(results, errors)  # noqa: T201


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
