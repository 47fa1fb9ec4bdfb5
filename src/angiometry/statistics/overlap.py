"""How well a mask, or a map of probabilities, matches the true mask. Undefined scores are NaN."""

from dataclasses import dataclass

import numpy as np

# Steps that are even in the logit, since nearly all probabilities lie close to 0 or to 1.
_BIN_EDGES = np.concatenate([[0], 1 / (1 + np.exp(-np.linspace(-14, 14, 281))), [1]])


def overlap(found: np.ndarray, truth: np.ndarray) -> dict[str, float]:
    """Scores of two boolean masks. Two empty masks agree fully."""
    hits = int(np.count_nonzero(found & truth))
    false, missed = int(np.count_nonzero(found)) - hits, int(np.count_nonzero(truth)) - hits
    rest = truth.size - hits - false - missed
    return {
        "dice": _share(2 * hits, false + missed, empty=1),
        "iou": _share(hits, false + missed, empty=1),
        "accuracy": _share(hits + rest, false + missed),
        "sensitivity": _share(hits, missed),
        "specificity": _share(rest, false),
        # Finding nothing where there are vessels must not escape the mean.
        "precision": _share(hits, false, empty=0 if missed else np.nan),
    }


def centreline_dice(found: np.ndarray, truth: np.ndarray) -> float:
    """clDice (Shit et al. 2021), in which a thin branch counts as much as a wide one."""
    from skimage.morphology import skeletonize

    if not (found.any() and truth.any()):
        return float(found.any() == truth.any())
    right, covered = truth[skeletonize(found)].mean(), found[skeletonize(truth)].mean()
    return float(2 * right * covered / (right + covered or 1))


@dataclass(frozen=True, eq=False)
class Ranking:
    """The counts of vessel and of background pixels at each probability, the highest first."""

    vessel: np.ndarray
    background: np.ndarray

    @classmethod
    def exact(cls, probability: np.ndarray, truth: np.ndarray) -> "Ranking":
        levels, counts = np.unique(probability, return_counts=True)
        vessel = np.bincount(np.searchsorted(levels, probability[truth]), minlength=len(levels))
        return cls(vessel[::-1], (counts - vessel)[::-1])

    @classmethod
    def binned(cls, probability: np.ndarray, truth: np.ndarray) -> "Ranking":
        """In fixed bins, so that the rankings of many images can be added."""
        parts = (probability[truth], probability[~truth])
        return cls(*(np.histogram(part, _BIN_EDGES)[0][::-1] for part in parts))

    def __add__(self, other: "Ranking") -> "Ranking":
        return Ranking(self.vessel + other.vessel, self.background + other.background)

    @property
    def has_both(self) -> bool:
        return bool(self.vessel.any() and self.background.any())

    def roc(self) -> tuple[np.ndarray, np.ndarray]:
        """The false and the true positive rate, from (0, 0) to (1, 1)."""
        false, true = (np.cumsum(np.append(0, part)) for part in (self.background, self.vessel))
        return false / false[-1], true / true[-1]

    def precision_recall(self) -> tuple[np.ndarray, np.ndarray]:
        hits, called = self.vessel.cumsum(), (self.vessel + self.background).cumsum()
        return hits[called > 0] / called[called > 0], hits[called > 0] / hits[-1]

    def auc(self) -> float:
        return float(np.trapezoid(*self.roc()[::-1])) if self.has_both else np.nan

    def average_precision(self) -> float:
        if not self.has_both:
            return np.nan
        precision, recall = self.precision_recall()
        return float(precision @ np.diff(recall, prepend=0))


def _share(part: int, rest: int, empty: float = np.nan) -> float:
    return part / (part + rest) if part + rest else float(empty)
