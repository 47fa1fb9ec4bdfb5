from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True, eq=False)
class Scores:
    """What the readers gave in one view."""

    cases: list[str]
    readers: list[str]
    table: np.ndarray = field(repr=False)
    """(cases, readers), with NaN where a score is missing."""

    @property
    def complete(self) -> np.ndarray:
        """For each case, whether every reader scored it."""
        return np.isfinite(self.table).all(axis=1)


@dataclass(frozen=True, eq=False)
class Ratings:
    views: dict[str, Scores]
    """All with the same cases, in the same order."""
    left_out: list[str]
    """The columns and rows that hold no scores, in words."""
