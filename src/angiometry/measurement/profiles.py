"""Fits the shadow of a tube, blurred by the detector, to profiles across a vessel.

A round lumen of radius r puts a chord t = 2 sqrt(r^2 - x^2) in the beam, and darkens the image by
gain * (1 - exp(-k t)) / k. One number, k, spans what images do: 0 where grey values are
logarithmic, more where they follow the beam, and very much for a flat, drawn band.

Profiles are folded about the axis, which removes any slope in the background.
"""

from dataclasses import dataclass

import numpy as np

from angiometry.measurement.pixels import sampled

# Grids are even near the axis and widen in proportion beyond this, which bounds their size.
EVEN_WITHIN_PX = 20
OFFSET_STEP_PX = 0.7
RADIUS_STEP_PX = 0.35
SHADOW_STEP_PX = OFFSET_STEP_PX / 4
LEAST_BLUR_PX = 0.35
FLATNESS_RANGE = (0.001, 0.995)
# The share of a profile that a thin, flat band must explain beyond what a round lumen does.
FLATNESS_COST, THIN_PX = 0.004, 5
SEARCH_ROUNDS = 3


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
        columns = shadows.mT
        overlap = self._weighted @ columns
        spread = self._weights @ columns**2 - (self._weights @ columns) ** 2 / self._total
        gains = np.maximum(overlap, 0) * self._allowed / np.maximum(spread, np.float32(1e-12))
        return Fit(gains * overlap, gains)

    def best_radii(self, merits: np.ndarray) -> np.ndarray:
        return _between(self.radii, _peaks(merits)[0])

    def wall_heights(self, radius: float) -> np.ndarray:
        """(2,): how much brighter it is just outside a tube than within it, on either side."""
        beyond, within = np.abs(self.offsets - radius - 2) < 1.5, self.offsets < radius
        return np.array([side[:, beyond].mean() - side[:, within].mean() for side in self._sides])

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
        """The blur and saturation that explain most, from a coarse grid and then finer ones.

        Flatness runs from 0 to 1, and is a half where k is 2 over a typical `chord`. A flatter
        tube under more blur looks much the same, so each flatness is judged at its own best blur.
        In a thin tube the two cannot be told apart at all, and then the rounder one is taken.
        """
        shares = 1 / np.maximum(self.energies, np.median(self.energies) or 1)
        cost = FLATNESS_COST / max(chord / THIN_PX, 1) ** 3 * (self.energies @ shares)
        flatnesses = np.linspace(*FLATNESS_RANGE, 5)
        blurs = np.geomspace(LEAST_BLUR_PX, max(3.5, chord / 8), 6)
        for _ in range(SEARCH_ROUNDS):
            sharp = np.stack([self._sharp(_saturation(f, chord), bore) for f in flatnesses])
            shadows = sharp[:, None] @ np.stack([self._kernel(blur) for blur in blurs])
            explained = self.fit(shadows).explained
            heights = _peaks(explained.reshape(-1, len(self.radii)))[1]
            columns, merits = _peaks(heights.reshape(len(sharp), len(blurs), -1) @ shares)
            merits -= cost * flatnesses**2
            row = _peaks(merits[None])[0][0]
            flatness = float(_between(flatnesses, row))
            blur = np.exp(_between(np.log(blurs), _between(columns, row)))
            step = np.ptp(flatnesses) / 8
            low, high = np.clip([flatness - step, flatness + step], *FLATNESS_RANGE)
            flatnesses = np.linspace(low, high, 3)
            blurs = np.maximum(blur, 1.15 * LEAST_BLUR_PX) * 1.15 ** np.arange(-1.5, 2)
        return Optics(float(blur), _saturation(flatness, chord), bore)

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


def _saturation(flatness: float, chord: float) -> float:
    return float(2 * flatness / (1 - flatness) / chord)


def _between(values: np.ndarray, position: np.ndarray) -> np.ndarray:
    return np.interp(position, np.arange(len(values)), values)


def _grid(step: float, reach: float) -> np.ndarray:
    count = np.ceil(np.arcsinh(reach / EVEN_WITHIN_PX) * EVEN_WITHIN_PX / step)
    even = (np.arange(count, dtype=np.float32) + 0.5) * step
    return EVEN_WITHIN_PX * np.sinh(even / EVEN_WITHIN_PX)


def _peaks(merits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's greatest value and its position, by a parabola through three columns."""
    best = merits.argmax(axis=1).clip(1, merits.shape[1] - 2)
    flat = np.arange(len(best)) * merits.shape[1] + best
    before, middle, after = merits.take(flat - 1), merits.take(flat), merits.take(flat + 1)
    slope, bend = (after - before) / 2, 2 * middle - before - after
    shift = slope / np.maximum(np.maximum(bend, np.abs(slope)), 1e-20)
    return best + shift, middle + shift * (slope - shift * bend / 2)
