"""Arithmetic along many curves at once, which lie end to end in one array."""

from collections.abc import Sequence

import numpy as np


class Curves:
    def __init__(self, lengths: Sequence[int]) -> None:
        self.starts = np.cumsum([0, *lengths])
        self.index = np.arange(self.starts[-1])
        self.first = np.repeat(self.starts[:-1], lengths)
        self.last = np.repeat(self.starts[1:] - 1, lengths)
        self._to_end = np.minimum(self.index - self.first, self.last - self.index)

    def part(self, curve: int) -> slice:
        return slice(self.starts[curve], self.starts[curve + 1])

    def mean(self, values: np.ndarray, reach: np.ndarray | int) -> np.ndarray:
        """The running mean over `reach` points either way, as far as the curve goes."""
        low = np.maximum(self.index - reach, self.first)
        high = np.minimum(self.index + reach, self.last) + 1
        sums = np.concatenate([[0], values.cumsum(dtype=np.result_type(values, float))])
        return (sums[high] - sums[low]) / (high - low)

    def smoothed(self, values: np.ndarray, reach: np.ndarray | int) -> np.ndarray:
        """Smoothing that leaves the ends in their place, and a straight line straight."""
        reach = np.minimum(reach, self._to_end)
        return self.mean(self.mean(values, reach), reach)

    def change(self, values: np.ndarray, reach: np.ndarray | int) -> np.ndarray:
        ahead = np.minimum(self.index + reach, self.last)
        return values[ahead] - values[np.maximum(self.index - reach, self.first)]

    def filled(self, values: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Unknown values interpolated along their own curve. One with none known stays as it is."""
        before = np.maximum.accumulate(np.where(known, self.index, -1))
        after = np.minimum.accumulate(np.where(known, self.index, len(known))[::-1])[::-1]
        has_before, has_after = before >= self.first, after <= self.last
        before = np.where(has_before, before, np.where(has_after, after, self.index))
        after = np.where(has_after, after, before)
        share = (self.index - before) / np.maximum(after - before, 1)
        return values[before] + share * (values[after] - values[before])

    def distances(self, places: np.ndarray) -> np.ndarray:
        """Each point's way along its own curve."""
        way = np.abs(np.diff(places, prepend=places[0])).cumsum()
        return way - way[self.first]


def box_variance(reach: int) -> float:
    """By how much a running mean spreads a point, in points squared."""
    return reach * (reach + 1) / 3
