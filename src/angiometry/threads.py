"""Spreads work on frames over the cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2

Item = TypeVar("Item")
Done = TypeVar("Done")

AHEAD_FOR_EACH_THREAD = 4


def on_all_cores(work: Callable[[Item], Done], items: Iterable[Item]) -> Iterator[Done]:
    """`map`, on as many threads as OpenCV may use. It runs only a little ahead, to spare memory."""
    threads = cv2.getNumThreads()
    if threads == 1:
        yield from map(work, items)
        return
    running: deque[Future[Done]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > AHEAD_FOR_EACH_THREAD * threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)
