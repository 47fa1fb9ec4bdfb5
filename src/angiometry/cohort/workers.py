"""Where a cohort's work is done: in this process, on all cores, or on many machines."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, wait
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, Protocol

import cv2
import psutil

from angiometry.errors import AngiometryError, needs_extra

Work = Callable[[Any], Any]


class Crashed:
    """Stands for the result of work that killed each process that tried it."""


class Workers(Protocol):
    def map(self, work: Work, items: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        """Each item's index and result, as they are finished."""

    def close(self) -> None: ...


@contextmanager
def open_workers(
    file_count: int, processes: int | None, scheduler: str | None
) -> Iterator[Workers]:
    workers: Workers
    if scheduler:
        workers = Cluster(scheduler)
    else:
        workers = Processes(processes) if file_count > 1 else ThisProcess()
    try:
        yield workers
    finally:
        workers.close()


class ThisProcess:
    def map(self, work: Work, items: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        return enumerate(map(work, items))

    def close(self) -> None:
        pass


class Processes:
    """One pool for each process, since a crash breaks a pool and must cost one item only."""

    def __init__(self, count: int | None) -> None:
        import loky

        self._cores = loky.cpu_count()
        self._pools = [self._new_pool() for _ in range(count or self._cores)]

    def map(self, work: Work, items: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        threads = max(1, self._cores // min(len(self._pools), len(items) or 1))
        waiting, running = iter(range(len(items))), {}
        tried_again = set()

        def start(slot: int, index: int) -> None:
            try:
                future = self._pools[slot].submit(_with_threads, threads, work, items[index])
            except BrokenExecutor:
                self._pools[slot] = self._new_pool()
                return start(slot, index)
            running[future] = slot, index
            return None

        for slot, index in enumerate(islice(waiting, len(self._pools))):
            start(slot, index)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                slot, index = running.pop(future)
                crashed = isinstance(future.exception(), BrokenExecutor)
                # The item need not be to blame: the system also kills to free memory for others.
                if crashed and index not in tried_again:
                    tried_again.add(index)
                    start(slot, index)
                    continue
                if (following := next(waiting, None)) is not None:
                    start(slot, following)
                yield index, Crashed() if crashed else future.result()

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(kill_workers=True)

    def _new_pool(self) -> Any:
        import loky

        quiet = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONFAULTHANDLER": ""}
        return loky.ProcessPoolExecutor(1, initializer=_follow, initargs=(os.getpid(),), env=quiet)


class Cluster:
    """A Dask scheduler, which hands a dead worker's items to the others."""

    def __init__(self, address: str) -> None:
        with needs_extra("cluster"):
            import distributed
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError):
            raise AngiometryError(
                f"No Dask scheduler answers at {address}. An address looks like tcp://HOST:8786."
            ) from None

    def map(self, work: Work, items: Sequence[Any]) -> Iterator[tuple[int, Any]]:
        import distributed

        futures = self._client.map(lambda item: _with_threads(1, work, item), items, pure=False)
        indices = {future.key: index for index, future in enumerate(futures)}
        for future in distributed.as_completed(futures, loop=self._client.loop):
            try:
                yield indices[future.key], future.result()
            except distributed.KilledWorker:
                yield indices[future.key], Crashed()
            except distributed.client.FutureCancelledError:
                raise AngiometryError(
                    "The connection to the scheduler was lost. The same command resumes the run."
                ) from None

    def close(self) -> None:
        self._client.close()


def _with_threads(threads: int, work: Work, item: Any) -> Any:
    # The decoders and the network all follow OpenCV's setting.
    cv2.setNumThreads(threads)
    return work(item)


def _follow(parent_id: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
