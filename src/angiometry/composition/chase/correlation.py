"""Finds the shift between two views of the patient, and how far it can be trusted."""

from dataclasses import dataclass

import cv2
import numpy as np

from angiometry.composition.chase.views import fading, median, spread

LEAST_OVERLAP = 0.2
# In units of the usual detail. Stronger detail is flattened, so that no single edge decides.
SATURATION = 0.75
TAPER = 0.04
"""The share of the field's side over which a view fades in."""
# Between equally good shifts, the one with more overlap wins.
OVERLAP_BONUS = 0.05


@dataclass(frozen=True, eq=False)
class Spectra:
    """What is needed of a view to compare it, in OpenCV's packed layout."""

    plain: np.ndarray
    whitened: np.ndarray
    energy: np.ndarray
    """For each shift, the root of the view's power within the overlap."""


class Correlator:
    """Compares views that share a field, at every shift."""

    def __init__(self, field: np.ndarray) -> None:
        self._field = field
        self._taper = fading(field, width=TAPER * np.sqrt(field.sum()), margin=0.5)
        # OpenCV's "optimal" sizes include odd ones, which take twice as long.
        self._size = [8 * cv2.getOptimalDFTSize(round(1.7 * side / 8)) for side in field.shape]
        self._window = self._spectrum(np.ones_like(self._taper))
        overlap = _correlated(self._window, self._window)
        self._overlap = np.maximum(overlap / overlap[0, 0], 0.01)
        down, across = np.ix_(*(np.fft.fftfreq(side, 1 / side) for side in self._size))
        # Longer shifts share their place in the transform with shifts the other way.
        unique = (np.abs(down) <= self._size[0] - field.shape[0]) & (
            np.abs(across) <= self._size[1] - field.shape[1]
        )
        self._allowed = unique & (self._overlap > LEAST_OVERLAP)
        self._shifts = across.ravel(), down.ravel()

    def spectra(self, detail: np.ndarray) -> Spectra:
        usual = spread(detail[::3, ::3][self._field[::3, ::3]])
        power = cv2.GaussianBlur(detail * detail, (5, 5), 1.5)
        view = detail / np.sqrt(power + np.float32((SATURATION * usual) ** 2 + 1e-7))
        plain = self._spectrum(view)
        energy = _correlated(self._spectrum(view * view), self._window)
        return Spectra(plain, _whitened(plain), np.sqrt(np.maximum(energy, 1e-3)))

    def match(self, before: Spectra, after: Spectra) -> tuple[np.ndarray, float]:
        """The (x, y) of the later view's corner in the earlier, and the evidence for it.

        The shift is that of the best correlation coefficient, which the field's rim cannot sway.
        But any two parts of a shin correlate well. So the evidence is how far the whitened views,
        in which straight lines count for little, agree beyond chance, in standard deviations.
        """
        reversed_energy = np.roll(after.energy[::-1, ::-1], 1, axis=(0, 1))
        likeness = _correlated(before.plain, after.plain) / (before.energy * reversed_energy)
        _, best, _, _ = cv2.minMaxLoc(likeness, self._allowed.view(np.uint8))
        rows, columns = np.nonzero(self._allowed & (likeness >= best - 0.3 * abs(best)))
        # Along a bone the peak is a ridge, whose height must be read between the pixels.
        height = likeness[rows, columns]
        across, gain_across = _vertices(
            likeness[rows, columns - 1], height, likeness[rows, (columns + 1) % self._size[1]]
        )
        down, gain_down = _vertices(
            likeness[rows - 1, columns], height, likeness[(rows + 1) % self._size[0], columns]
        )
        height = height + gain_across + gain_down
        top = (height + OVERLAP_BONUS * self._overlap[rows, columns] * (1 - height)).argmax()
        row, column = rows[top], columns[top]
        shift = np.array([self._shifts[0][column] + across[top], self._shifts[1][row] + down[top]])

        agreement = _correlated(before.whitened, after.whitened) / np.sqrt(self._overlap)
        around = np.ix_(
            *((at + np.arange(-1, 2)) % n for at, n in zip((row, column), self._size, strict=True))
        )
        chance = spread(agreement[::3, ::3][self._allowed[::3, ::3]])
        return shift, float(agreement[around].max()) / (chance + 1e-12)

    def _spectrum(self, view: np.ndarray) -> np.ndarray:
        padded = np.zeros(self._size, np.float32)
        np.multiply(view, self._taper, out=padded[: view.shape[0], : view.shape[1]])
        return cv2.dft(padded, nonzeroRows=view.shape[0])


def _correlated(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    product = cv2.mulSpectrums(before, after, 0, conjB=True)
    return cv2.idft(product, flags=cv2.DFT_REAL_OUTPUT | cv2.DFT_SCALE)


def _whitened(spectrum: np.ndarray) -> np.ndarray:
    """With each frequency that is stronger than usual flattened."""
    # In the packed layout, neighbours along a row are a frequency's two parts.
    power = spectrum * spectrum
    power[:, 1:-1:2] = power[:, 2::2] = power[:, 1:-1:2] + power[:, 2::2]
    power = cv2.blur(power, (3, 3))
    usual = median(power[: len(power) // 5 : 2, : power.shape[1] * 2 // 5 : 4])
    return spectrum / np.sqrt(power + np.float32(usual + 1e-12))


def _vertices(before: np.ndarray, peak: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, ...]:
    """Where parabolas through three neighbours are highest, and by how much. 0 on a slope."""
    rise = np.where((peak >= before) & (peak >= after), after - before, 0)
    offset = rise / (2 * np.abs(2 * peak - before - after) + 1e-9)
    return offset, offset * rise / 4
