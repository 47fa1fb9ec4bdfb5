"""Takes away the detector's own grain, which would make a moving table seem to stand still."""

import cv2
import numpy as np

from angiometry.composition.chase.views import Views, spread

SAMPLED_FRAMES = 40
LEAST_FRAMES = 4
# In units of the usual detail. What is stronger is the patient, and is kept out of the mean.
CLIP = 2.5
# Of the usual power at that frequency. Grain has no direction, so what is stronger is the streak
# that a straight bone leaves in the mean.
STREAK = 3.0
RINGS = 24


def remove_pattern(details: Views) -> None:
    """Subtract, in place, what frames from all over the run have in common."""
    sampled = details.images[:: -(-len(details.images) // SAMPLED_FRAMES)]
    if len(sampled) < LEAST_FRAMES:
        return
    limit = CLIP * spread(sampled[:, ::7, ::7][:, details.field[::7, ::7]])
    clipped = sampled.clip(-limit, limit)
    weights = _novelty(clipped)
    # The extra weight spares a patient who is seen in only a few places, or in one.
    weights /= weights.sum() + 1
    even, odd = (
        np.tensordot(weights[k::2] / weights[k::2].sum(), clipped[k::2], 1) for k in (0, 1)
    )
    mean, chance = np.fft.rfft2([(even + odd) / 2, (even - odd) / 2])
    power, chance = (cv2.blur(np.abs(part) ** 2, (3, 3)) + 1e-12 for part in (mean, chance))
    usual = _by_frequency(power)
    # Taking all of the mean would give every frame the negative of the others' noise. This share
    # leaves the frames with nothing in common, either way.
    share = np.maximum(1 - np.sqrt(_by_frequency(chance) / usual), 0).clip(0, weights.sum())
    pattern = np.fft.irfft2(mean * share * np.minimum(STREAK * usual / power, 1), details.shape)
    np.subtract(details.images, pattern * details.field, out=details.images)


def _novelty(details: np.ndarray) -> np.ndarray:
    """One over the number of frames that show the same, so that a pause counts once."""
    rows = details[:, ::3, ::3].reshape(len(details), -1)
    rows = rows - rows.mean(axis=0) / 2
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-9)
    return 1 / np.maximum((np.clip(rows @ rows.T, 0, 1) ** 2).sum(axis=1), 1)


def _by_frequency(power: np.ndarray) -> np.ndarray:
    """A half spectrum's geometric mean over all directions."""
    radius = np.hypot(np.fft.fftfreq(len(power))[:, None], np.linspace(0, 0.5, power.shape[1]))
    ring = (2 * RINGS * radius).astype(int)
    counts = np.maximum(np.bincount(ring.ravel()), 1)
    return np.exp(np.bincount(ring.ravel(), np.log(power).ravel()) / counts).astype(np.float32)[
        ring
    ]
