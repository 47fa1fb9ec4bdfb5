"""Intervals that resample whole patients, since one patient's images resemble each other."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from angiometry.datatypes.evaluation import Estimate

RESAMPLES = 2000
FEWEST_PATIENTS = 5


def mean_by_patient(values: ArrayLike, patients: Sequence[str]) -> Estimate:
    """The mean over images, without those that are NaN, and its 95% interval."""
    scores = np.asarray(values, float)
    known = ~np.isnan(scores)
    if not known.any():
        return Estimate(None, None, None, 0)
    _, owner = np.unique(np.asarray(patients)[known], return_inverse=True)
    sums, counts = np.bincount(owner, scores[known]), np.bincount(owner)
    mean, images = float(scores[known].mean()), len(owner)
    if len(counts) < FEWEST_PATIENTS:
        return Estimate(mean, None, None, images)
    drawn = np.random.default_rng(0).integers(len(counts), size=(RESAMPLES, len(counts)))
    tail = _tail(len(counts))
    low, high = np.quantile(sums[drawn].sum(axis=1) / counts[drawn].sum(axis=1), (tail, 1 - tail))
    return Estimate(mean, float(low), float(high), images)


def _tail(patients: int) -> float:
    """Hesterberg's expanded percentile. Plain 2.5% tails are too narrow with few patients."""
    from scipy.special import ndtr, stdtrit

    return float(ndtr(np.sqrt(patients / (patients - 1)) * stdtrit(patients - 1, 0.025)))
