"""How closely a measured figure follows the readers' scores."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from angiometry.errors import InputError
from angiometry.statistics.icc import Estimate

LEAST_CASES = 4


@dataclass(frozen=True)
class Correlation:
    pearson: Estimate
    p_value: float
    spearman: float
    slope: float
    intercept: float


def correlate(x: np.ndarray, y: np.ndarray) -> Correlation:
    if len(x) < LEAST_CASES:
        raise InputError(f"A correlation needs {LEAST_CASES} cases with both values, not {len(x)}.")
    if not (np.ptp(x) and np.ptp(y)):
        raise InputError("One of the two is the same in every case, so they have no correlation.")
    pearson, line = stats.pearsonr(x, y), stats.linregress(x, y)
    return Correlation(
        Estimate(float(pearson.statistic), *map(float, pearson.confidence_interval())),
        float(pearson.pvalue),
        float(stats.spearmanr(x, y).statistic),
        float(line.slope),
        float(line.intercept),
    )
