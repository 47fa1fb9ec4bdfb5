"""Times pieces of work side by side."""

import os
import sys
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from statistics import median


def data_folder() -> Path:
    if not os.environ.get("ANGIOMETRY_DATA"):
        raise SystemExit("Set ANGIOMETRY_DATA to the folder of public data (docs/benchmarks.md).")
    return Path(os.environ["ANGIOMETRY_DATA"])


def has(package: str) -> bool:
    if not (found := find_spec(package) is not None):
        print(f"{package} is not installed, so what needs it is left out.", file=sys.stderr)
    return found


def seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The median time, after one call that warms the caches."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def report(work: str, ours: float, peer: str = "", theirs: float | None = None) -> None:
    """Print one row of a Markdown table: the work, our time, the peer, its time and the ratio."""
    beside = f"{_shown(theirs)} | {theirs / ours:.1f}" if theirs else " | "
    print(f"| {work} | {_shown(ours)} | {peer} | {beside} |", flush=True)


def _shown(time_s: float) -> str:
    return f"{1000 * time_s:.3g} ms" if time_s < 0.999 else f"{time_s:.3g} s"
