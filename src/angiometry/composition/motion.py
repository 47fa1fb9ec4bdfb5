"""Tells a moving-table run from a beating heart, a small pan and a rotation."""

import numpy as np

from angiometry.composition.correlation import Correlator, patient_only
from angiometry.composition.views import Views, details_of, shrunk, shrunk_field

SIDE = 56
SAMPLED_FRAMES = 32
# Shares of the field's side.
LEAST_TRAVEL, STRIDE = 0.4, 0.12
SURE = 12


def table_moves(frames: np.ndarray, field: np.ndarray) -> bool:
    """Whether the patient slides through the field, unchanged, by a good part of its size."""
    step = max(1, round(np.sqrt(np.count_nonzero(field)) / (2 * SIDE)))
    inside = shrunk_field(field[::step, ::step], 2)
    if len(frames) < 2 or inside.sum() < (SIDE / 2) ** 2:
        return False
    chosen = frames[:: -(-len(frames) // SAMPLED_FRAMES), ::step, ::step]
    small = np.stack([shrunk(frame, 2) for frame in chosen])
    small -= min(0, small.min())
    logs = Views(np.log(small + 0.02 * small.max() + 1e-20), inside, 2 * step)
    correlator = Correlator(inside)
    spectra = [correlator.whitened(view) for view in patient_only(details_of(logs))]
    side = np.sqrt(inside.sum())
    key, places = spectra[0], [np.zeros(2)]
    for spectrum in spectra[1:]:
        scores = correlator.scores(key, spectrum)
        shift = correlator.shifts.reshape(-1, 2)[scores.argmax()]
        if scores.max() < SURE:
            key = spectrum
        elif np.hypot(*shift) > STRIDE * side:
            key = spectrum
            places.append(places[-1] + shift)
    return bool(np.hypot(*np.ptp(places, axis=0)) > LEAST_TRAVEL * side)
