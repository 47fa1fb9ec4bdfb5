"""Tells a moving-table run from a beating heart, a small pan and a rotation."""

import cv2
import numpy as np

from angiometry.composition.chase.correlation import Correlator
from angiometry.composition.chase.footage import evenly_spaced
from angiometry.composition.chase.pattern import remove_pattern
from angiometry.composition.chase.views import Views, details_of, shrunk, shrunk_field

SIDE = 64
FOLLOWED_FRAMES = 40
# Shares of the field's side.
LEAST_TRAVEL, STRIDE = 0.4, 0.12
SURE = 6.0


def table_moves(frames: np.ndarray, field: np.ndarray) -> bool:
    """Whether the patient slides through the field, unchanged, by a good part of its size."""
    left, top, width, height = cv2.boundingRect(field.view(np.uint8))
    step = max(1, round(np.sqrt(np.count_nonzero(field)) / (2 * SIDE)))
    grid = np.s_[top : top + height : step, left : left + width : step]
    if len(frames) < 2 or min(field[grid].shape) < SIDE / 2:
        return False
    inside = shrunk_field(field[grid], 2)
    frames, correlator, side = frames[:, *grid], Correlator(inside), np.sqrt(inside.sum())
    details = _details(frames, inside)
    remove_pattern(details)
    key, *others = map(correlator.spectra, details.images)
    places = [np.zeros(2)]
    for spectra in others:
        shift, evidence = correlator.match(key, spectra)
        if evidence < SURE:
            key = spectra
        elif np.hypot(*shift) > STRIDE * side:
            key = spectra
            places.append(places[-1] + shift)
    return bool(np.hypot(*np.ptp(places, axis=0)) > LEAST_TRAVEL * side)


def _details(frames: np.ndarray, field: np.ndarray) -> Views:
    small = np.stack([shrunk(frame, 2) for frame in evenly_spaced(frames, FOLLOWED_FRAMES)])
    small -= min(0, small.min())
    return details_of(Views(np.log(small + 0.02 * small.max() + 1e-20), field, 1))
