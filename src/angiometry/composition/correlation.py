"""Finds the shift between two views of the patient, whatever stays with the detector."""

import cv2
import numpy as np

from angiometry.composition.views import Views, fading

LEAST_OVERLAP = 0.2
# In units of the usual detail. Stronger detail is flattened, so that no single edge decides.
SATURATION = 3.0
# In units of the usual strength. Stronger frequencies are flattened, because a straight bone puts
# nearly all of the power into a few that say nothing about travel along it.
WHITENING = 1.0


def patient_only(views: Views) -> np.ndarray:
    """(n, h, w): the details, evened out and less the detector's own pattern.

    The pattern is the mean over the run, in which a frame counts by how much it differs from its
    neighbours, so that a long pause does not pass for part of the detector.
    """
    evened = np.empty_like(views.images)
    for detail, out in zip(views.images, evened, strict=True):
        usual = np.median(np.abs(detail[::3, ::3][views.field[::3, ::3]])) * 1.48
        power = cv2.GaussianBlur(detail * detail, (5, 5), 1.5)
        np.divide(detail, np.sqrt(power + np.float32((SATURATION * usual) ** 2 + 1e-7)), out=out)
    weights = _novelty(evened)
    evened -= np.tensordot(weights / (weights.sum() + 1), evened, 1)
    return evened


def _novelty(details: np.ndarray) -> np.ndarray:
    """One over the number of frames nearby in time that show the same."""
    rows = details[:, ::3, ::3].reshape(len(details), -1)
    rows = rows - rows.mean(axis=0) * np.float32(0.5)
    rows /= np.linalg.norm(rows, axis=1, keepdims=True) + np.float32(1e-9)
    alike = np.clip(rows @ rows.T, 0, 1) ** 2
    return 1 / np.maximum(alike.sum(axis=1), 1)


class Correlator:
    """Scores every shift between two views that share a field."""

    def __init__(self, field: np.ndarray) -> None:
        self.taper = fading(field, width=0.06 * np.sqrt(field.sum()), margin=0.5)
        self.size = tuple(cv2.getOptimalDFTSize(int(1.5 * side)) for side in field.shape)
        down, across = (np.fft.fftfreq(side).astype(np.float32) for side in self.size)
        self.shifts = np.stack(np.meshgrid(across * self.size[1], down * self.size[0]), axis=-1)
        window = self.spectrum(self.taper)
        overlap = self._inverse(cv2.mulSpectrums(window, window, 0, conjB=True))
        self.overlap = overlap / overlap[0, 0]
        self.allowed = self.overlap > LEAST_OVERLAP / 2
        self._scale = self.allowed / np.sqrt(np.maximum(self.overlap, 0.01))

    def spectrum(self, view: np.ndarray) -> np.ndarray:
        padded = np.zeros(self.size, np.float32)
        np.multiply(view, self.taper, out=padded[: view.shape[0], : view.shape[1]])
        return cv2.dft(padded, nonzeroRows=view.shape[0])

    def whitened(self, view: np.ndarray) -> np.ndarray:
        spectrum = self.spectrum(view)
        # In OpenCV's packed layout, neighbours along a row are a frequency's two parts.
        power = spectrum * spectrum
        pairs = power[:, 1:-1:2] + power[:, 2::2]
        power[:, 1:-1:2] = power[:, 2::2] = pairs
        power = cv2.blur(power, (3, 3))
        usual = np.median(power[: len(power) // 5 : 2, : power.shape[1] * 2 // 5 : 4])
        return spectrum / np.sqrt(power + np.float32(WHITENING * usual + 1e-12))

    def scores(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """For each of `shifts`, the agreement of two whitened views, in standard deviations."""
        surface = self._inverse(cv2.mulSpectrums(before, after, 0, conjB=True)) * self._scale
        spread = 1.48 * np.median(np.abs(surface[::5, ::5][self.allowed[::5, ::5]]))
        return surface / np.float32(spread + 1e-12)

    @staticmethod
    def _inverse(spectrum: np.ndarray) -> np.ndarray:
        return cv2.idft(spectrum, flags=cv2.DFT_REAL_OUTPUT)
