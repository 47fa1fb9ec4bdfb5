"""Intraclass correlation, in the six forms of McGraw and Wong (1996)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import fdtri

from angiometry.errors import InputError

RESAMPLES = 5000


@dataclass(frozen=True)
class Estimate:
    """A value with its confidence interval."""

    value: float
    low: float
    high: float


def icc(scores: ArrayLike, *, confidence: float = 0.95) -> dict[str, Estimate]:
    """Agreement in a table of cases by readers.

    The keys are "A,1" and "A,k" for absolute agreement, "C,1" and "C,k" for consistency, and "1,1"
    and "1,k" for cases that each have other readers. A 1 is for one reader's score, and a k for
    the mean of all readers' scores.
    """
    table = _checked(scores)
    if not 0 < confidence < 1:
        raise InputError(f"The confidence lies between 0 and 1, like 0.95, not {confidence}.")
    n, k = table.shape
    cases, readers, error = map(float, _mean_squares(table))
    within = (readers + (n - 1) * error) / n

    def estimate(noise: float, freedom: float, bias: float = 0) -> Estimate:
        tail = (1 + confidence) / 2
        spreads = cases, cases / fdtri(n - 1, freedom, tail), cases * fdtri(freedom, n - 1, tail)
        return Estimate(*(float((one - noise) / (one + (k - 1) * noise + bias)) for one in spreads))

    bias = k * (readers - error) / n
    agreement = (cases - error) / (cases + (k - 1) * error + bias)
    single = {
        "1": estimate(within, n * (k - 1)),
        "A": estimate(error, _satterthwaite(agreement, readers, error, n, k), bias),
        "C": estimate(error, (n - 1) * (k - 1)),
    }
    forms = {}
    for model, one in single.items():
        forms[f"{model},1"] = one
        forms[f"{model},k"] = Estimate(*(_stepped_up(r, k) for r in (one.value, one.low, one.high)))
    return forms


def agreement_difference(
    first: ArrayLike, second: ArrayLike, seed: int = 0
) -> tuple[Estimate, float]:
    """ICC(A,k) of one table less that of another with the same cases, and its two-sided p value.

    Cases are drawn again with replacement, the same ones for both tables.
    """
    tables = _checked(first), _checked(second)
    n = len(tables[0])
    drawn = np.random.default_rng(seed).integers(n, size=(RESAMPLES, n))
    batches = np.array_split(drawn, 1 + n // 100)
    # Two resamples without any agreement are both at minus infinity, and have no difference.
    with np.errstate(invalid="ignore"):
        differences = np.concatenate(
            [_agreement(tables[0][one]) - _agreement(tables[1][one]) for one in batches]
        )
        value = float(_agreement(tables[0]) - _agreement(tables[1]))
    differences = np.nan_to_num(differences, nan=0, posinf=np.inf, neginf=-np.inf)
    low, high = np.percentile(differences, (2.5, 97.5), method="nearest").tolist()
    beyond = min(np.sum(differences <= 0), np.sum(differences >= 0))
    return Estimate(value, low, high), min(1.0, 2 * (int(beyond) + 1) / (RESAMPLES + 1))


def _checked(scores: ArrayLike) -> np.ndarray:
    try:
        table: np.ndarray = np.ma.filled(np.ma.asarray(scores, float), np.nan)
    except (TypeError, ValueError):
        raise InputError("The scores must be numbers, in a table of cases by readers.") from None
    if table.ndim != 2 or min(table.shape) < 2:
        raise InputError(f"Agreement needs at least 2 cases by 2 readers, not shape {table.shape}.")
    if (rows := np.flatnonzero(~np.isfinite(table).all(axis=1))).size:
        raise InputError(
            f"Scores are missing in rows {rows.tolist()}, counted from 0. Leave those out."
        )
    if np.ptp(table.mean(axis=1)) <= 1e-12 * np.abs(table).max():
        raise InputError("Every case has the same mean score, so agreement is not defined.")
    return table


def _mean_squares(tables: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Between cases, between readers, and of the error, for (..., cases, readers)."""
    n, k = tables.shape[-2:]
    by_case, by_reader = tables.mean(axis=-1), tables.mean(axis=-2)
    residuals = (tables - by_case[..., None]).var(axis=-2, ddof=1).sum(axis=-1) / (k - 1)
    return k * by_case.var(axis=-1, ddof=1), n * by_reader.var(axis=-1, ddof=1), residuals


def _agreement(tables: np.ndarray) -> np.ndarray:
    cases, readers, error = _mean_squares(tables)
    total = cases + (readers - error) / tables.shape[-2]
    return np.where(total > 0, (cases - error) / np.where(total > 0, total, 1), -np.inf)


def _satterthwaite(agreement: float, readers: float, error: float, n: int, k: int) -> float:
    """The degrees of freedom of the blend of two mean squares that absolute agreement rests on."""
    of_readers = k * agreement / n * readers
    of_error = (1 - agreement + k * agreement * (n - 1) / n) * error
    spread = of_readers**2 / (k - 1) + of_error**2 / ((n - 1) * (k - 1))
    # Readers who never differ leave nothing to blend, and then any freedom gives 1.
    return max((of_readers + of_error) ** 2 / spread, 0.05) if spread else 1


def _stepped_up(single: float, k: int) -> float:
    """Spearman and Brown's formula, which falls without bound before it would change its sign."""
    return k * single / (1 + (k - 1) * single) if 1 + (k - 1) * single > 0 else -np.inf
