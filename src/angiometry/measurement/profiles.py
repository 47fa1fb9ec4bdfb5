"""Fits the shadow of a tube, blurred by the detector, to profiles across a vessel.

A round lumen of radius r puts a chord t = 2 sqrt(r^2 - x^2) in the beam, and darkens the image by
gain * (1 - exp(-k t)) / k. One number, k, spans what images do: 0 where grey values are
logarithmic, more where they follow the beam, and very much for a flat, drawn band.

Profiles are folded about the axis, which removes any slope in the background.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from angiometry.measurement.pixels import sampled

# Grids are even near the axis and widen in proportion beyond this, which bounds their size.
EVEN_WITHIN_PX = 20
OFFSET_STEP_PX = 0.7
RADIUS_STEP_PX = 0.35
SHADOW_STEP_PX = OFFSET_STEP_PX / 4
LEAST_BLUR_PX = 0.35
SEARCH_ROUNDS = 6


@dataclass(frozen=True)
class Optics:
    blur: float = 1.2
    """The standard deviation, in pixels."""
    saturation: float = 0.03
    """k, for each pixel of chord."""
    bore: float = 0.0
    """An empty catheter's inner diameter over its outer one."""


@dataclass(frozen=True, eq=False)
class Fit:
    """How well each radius explains each profile: all arrays are (profiles, radii)."""

    explained: np.ndarray
    gains: np.ndarray


class Profiles:
    """Profiles that reach `windows` to either side, as darkness above each one's own mean."""

    def __init__(self, left: np.ndarray, right: np.ndarray, windows: np.ndarray) -> None:
        self.windows = windows
        self.offsets = offsets_within(windows.max())
        self.radii = _grid(RADIUS_STEP_PX, windows.max())
        self._fine = _grid(SHADOW_STEP_PX, windows.max() + 8)
        left, right = left[:, : len(self.offsets)], right[:, : len(self.offsets)]
        self._weights = (self.offsets < windows[:, None]) * np.gradient(self.offsets)
        self._total = self._weights.sum(axis=1, keepdims=True)
        self._sides = left, right
        darkness = (left + right) * np.float32(-0.5)
        darkness -= np.vecdot(darkness, self._weights)[:, None] / self._total
        self._weighted = darkness * self._weights
        self.energies = np.vecdot(darkness, self._weighted)
        # Where the tube is as wide as the window, no background is left to tell it from.
        self._allowed = self.radii < windows[:, None] - 1

    def some(self, rows: np.ndarray) -> "Profiles":
        return Profiles(self._sides[0][rows], self._sides[1][rows], self.windows[rows])

    def shadows(self, optics: Optics) -> np.ndarray:
        """(radii, offsets): each tube's darkness at a gain of 1."""
        return self._sharp(optics.saturation, optics.bore) @ self._kernel(optics.blur)

    def fit(self, shadows: np.ndarray) -> Fit:
        """Linear least squares for the gain and the background, at every radius."""
        overlap = self._weighted @ shadows.T
        spread = self._weights @ (shadows**2).T - (self._weights @ shadows.T) ** 2 / self._total
        gains = np.maximum(overlap, 0) * self._allowed / np.maximum(spread, np.float32(1e-12))
        return Fit(gains * overlap, gains)

    def best_radii(self, merits: np.ndarray) -> np.ndarray:
        position, _ = _peaks(merits)
        return np.interp(position, np.arange(len(self.radii)), self.radii)

    def miscentring(self, shadows: np.ndarray, fit: Fit) -> np.ndarray:
        """How far to the left of each profile's middle its tube lies, by one Newton step."""
        best = fit.explained.argmax(axis=1)
        walls = -np.gradient(shadows, self.offsets, axis=1)[best]
        ramp = self.offsets * self._weights
        walls -= self.offsets * (np.vecdot(walls, ramp) / (ramp @ self.offsets))[:, None]
        weighted = walls * self._weights
        strength = np.vecdot(walls, weighted) * fit.gains[np.arange(len(best)), best]
        lopsided = np.vecdot(self._sides[1] - self._sides[0], weighted) / 2
        return np.divide(lopsided, strength, out=np.zeros_like(lopsided), where=strength > 0)

    def best_optics(self, chord: float, bore: float = 0.0) -> Optics:
        """The blur and saturation that explain most, by a search in shrinking steps.

        Flatness runs from 0 to 1, and is a half where k is 2 over a typical `chord`.
        """
        shares = 1 / np.maximum(self.energies, np.median(self.energies) or 1)
        blur, flatness, step = Optics.blur * max(1, chord / 30), 0.5, 1.0
        for _ in range(SEARCH_ROUNDS):
            turns = np.array([-step, 0, step])
            blurs = np.maximum(blur * 2**turns, LEAST_BLUR_PX)
            flatnesses = np.clip(flatness + 0.3 * turns, 0.001, 0.995)
            saturations = 2 * flatnesses / (1 - flatnesses) / chord
            pairs = product((self._sharp(k, bore) for k in saturations), map(self._kernel, blurs))
            merits = [_peaks(self.fit(a @ b).explained)[1] @ shares for a, b in pairs]
            row, column = divmod(int(np.argmax(merits)), 3)
            blur, flatness, step = blurs[column], flatnesses[row], 0.55 * step
        return Optics(float(blur), float(saturations[row]), bore)

    def _sharp(self, saturation: float, bore: float) -> np.ndarray:
        radii, fine, step = self.radii[:, None], self._fine, np.gradient(self._fine)
        # The sample that a wall runs through counts for the part of it that is inside.
        inside = np.clip((radii - fine) / step + 0.5, 0, 1)
        middle = fine - (1 - inside) * step / 2
        chords = 2 * np.sqrt(np.maximum(radii**2 - middle**2, 0))
        if bore:
            chords -= 2 * np.sqrt(np.maximum((bore * radii) ** 2 - middle**2, 0))
        return inside * np.expm1(np.float32(-saturation) * chords) / np.float32(-saturation)

    def _kernel(self, blur: float) -> np.ndarray:
        fine = self._fine[:, None]
        apart = np.stack([fine - self.offsets, fine + self.offsets]) / np.float32(blur)
        kernel = np.exp(-0.5 * np.minimum(apart**2, 60)).sum(axis=0) * np.gradient(fine, axis=0)
        return kernel / kernel.sum(axis=0)


def offsets_within(window: float) -> np.ndarray:
    return _grid(OFFSET_STEP_PX, window)


def across(
    image: np.ndarray, places: np.ndarray, normals: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The image to the left and to the right of each place: two of (places, offsets)."""
    middles = places.astype(np.complex64)[:, None]
    rays = normals.astype(np.complex64)[:, None] * offsets
    return sampled(image, middles + rays), sampled(image, middles - rays)


def _grid(step: float, reach: float) -> np.ndarray:
    count = np.ceil(np.arcsinh(reach / EVEN_WITHIN_PX) * EVEN_WITHIN_PX / step)
    even = (np.arange(count, dtype=np.float32) + 0.5) * step
    return EVEN_WITHIN_PX * np.sinh(even / EVEN_WITHIN_PX)


def _peaks(merits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's greatest value and its position, by a parabola through three columns."""
    best = merits.argmax(axis=1).clip(1, merits.shape[1] - 2)
    flat = np.arange(len(best)) * merits.shape[1] + best
    before, middle, after = merits.take(flat - 1), merits.take(flat), merits.take(flat + 1)
    bend = np.maximum(2 * middle - before - after, 1e-20)
    shift = np.clip(after - before, -bend, bend) / (2 * bend)
    return best + shift, middle + shift * (after - before) / 4
