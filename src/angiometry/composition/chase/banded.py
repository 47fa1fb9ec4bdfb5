"""Least squares whose unknowns each touch only a few others, in time linear in their number."""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded

Blocks = tuple[np.ndarray, np.ndarray]
"""Symmetric pieces of a matrix: (m, k) unknowns, and the (m, k, k) values between them."""


def band_of(pieces: Iterable[Blocks], size: int, onto: np.ndarray | None = None) -> np.ndarray:
    """The pieces' sum, in LAPACK's lower band form."""
    places, terms = [], []
    for unknowns, values in pieces:
        below = unknowns[:, :, None] - unknowns[:, None, :]
        places.append((below * size + unknowns[:, None, :])[below >= 0])
        terms.append(values[below >= 0])
    place = np.concatenate(places)
    rows = max(place.max() // size + 1, 0 if onto is None else len(onto))
    band = np.bincount(place, np.concatenate(terms), rows * size).reshape(rows, size)
    if onto is not None:
        band[: len(onto)] += onto
    return band


class Factored:
    """A positive definite band, ready to be solved for any number of right-hand sides."""

    def __init__(self, band: np.ndarray) -> None:
        self._lower = cholesky_banded(band, lower=True, check_finite=False)
        self.log_determinant = 2 * float(np.log(self._lower[0]).sum())

    def solve(self, loads: np.ndarray) -> np.ndarray:
        return cho_solve_banded((self._lower, True), loads, check_finite=False)
