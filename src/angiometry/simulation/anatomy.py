"""Drawn bones and soft tissue, as the attenuation that a beam meets. Lengths are millimetres."""

from dataclasses import dataclass

import cv2
import numpy as np

LEG_LENGTH = 720
"""From the upper thigh to just above the ankle. Across the leg, 0 is its axis."""

# Attenuation per millimetre, as it looks after scatter and a display curve have flattened it.
FLESH, MARROW, CORTEX = 0.0042, 0.0036, 0.0135

# Each row is a section: its place down the leg, its centre, its half width and its cortex.
SKIN = [(0, 2, 88, 0), (150, 2, 78, 0), (290, 1, 59, 0), (350, 0, 55, 0), (395, -1, 52, 0),
        (480, -3, 61, 0), (560, -3, 51, 0), (660, -3, 35, 0), (720, -3, 34, 0)]  # fmt: skip
FEMUR = [(0, -30, 16, 6), (120, -21, 14, 7), (230, -10, 16, 5), (285, -4, 22, 2.2),
         (312, -1, 33, 1), (330, 0, 41, 0.7), (345, 0, 39, 0.7), (365, 0, 35, 0.7)]  # fmt: skip
TIBIA = [(350, 0, 38, 0.8), (372, 0, 39, 0.8), (392, 1, 28, 1.4), (425, 3, 18, 3),
         (490, 4, 13, 5), (610, 5, 11, 5), (680, 4, 15, 2), (720, 4, 23, 1)]  # fmt: skip
FIBULA = [(372, -34, 4, 0.8), (388, -34, 13, 0.8), (412, -31, 6.5, 2), (520, -28, 6.5, 3),
          (660, -20, 5.5, 2.5), (720, -22, 9, 1)]  # fmt: skip
# The joint's two surfaces, as (across, down): the condyles and the tibial plateau.
CONDYLES = [(-44, 338), (-34, 353), (-20, 356), (-9, 352), (0, 344), (9, 352), (21, 357),
            (34, 354), (44, 338)]  # fmt: skip
PLATEAU = [(-44, 364), (-34, 359), (-18, 361), (-5, 354), (0, 357), (5, 354), (19, 362),
           (34, 360), (44, 365)]  # fmt: skip


@dataclass(frozen=True)
class Grid:
    """The pixels of a drawing, and where they lie in the patient."""

    shape: tuple[int, int]
    spacing_mm: float
    origin: tuple[float, float]
    """The pixel (x, y) at which the patient's coordinates are zero."""

    @property
    def x(self) -> np.ndarray:
        return self._millimetres(self.shape[1], self.origin[0])[None, :]

    @property
    def y(self) -> np.ndarray:
        return self._millimetres(self.shape[0], self.origin[1])[:, None]

    def _millimetres(self, count: int, zero: float) -> np.ndarray:
        return ((np.arange(count) - zero) * self.spacing_mm).astype(np.float32)

    def mottle(self, rng: np.random.Generator, across: float, down: float) -> np.ndarray:
        """Random texture of about unit size, with blotches of the given millimetres."""
        cells = np.multiply(self.shape, self.spacing_mm) / (down, across) + 2
        coarse = rng.standard_normal(cells.astype(int), np.float32)
        return cv2.resize(coarse, self.shape[::-1], interpolation=cv2.INTER_CUBIC)


def leg(rng: np.random.Generator, grid: Grid, texture: float = 1.0) -> np.ndarray:
    """A right leg from the front. With a `texture` of 0 its shafts are smooth tubes."""
    x, y = grid.x, grid.y
    flesh, _ = _tube(grid, SKIN, rounding=22)
    total = FLESH * flesh * (1 + 0.015 * texture * grid.mottle(rng, 7, 60))
    trabeculae = 1 + texture * (0.07 * grid.mottle(rng, 1.1, 2.2) + 0.04 * grid.mottle(rng, 4, 7))
    ends = (
        (FEMUR, _curve(x, CONDYLES) - y),
        (TIBIA, y - _curve(x, PLATEAU)),
        (FIBULA, y - 374 - 0.06 * (x + 35) ** 2),
    )
    for sections, from_joint in ends:
        whole, hollow = _tube(grid, sections)
        rounded = np.sqrt(np.clip(from_joint / 9, 0, 1))
        plate = np.exp(-np.abs(from_joint) / 2.5)
        total += rounded * (MARROW * hollow * (trabeculae + plate) + CORTEX * (whole - hollow))
    kneecap = _ball(grid, (-3, 312), (21, 24))
    return total + 0.09 * kneecap * trabeculae


def chest(rng: np.random.Generator, grid: Grid) -> np.ndarray:
    """What stays still behind a heart: lungs, spine and ribs. The origin is the frame's centre."""
    x, y = grid.x, grid.y
    total = 0.12 + 0.025 * grid.mottle(rng, 25, 25) + 0.012 * grid.mottle(rng, 4, 5)
    from_spine = x + 48 + 0.06 * y
    level = np.cos(2 * np.pi * (y - 0.06 * x + rng.uniform(0, 27)) / 27)
    body = _chord(19 + 2.0 * level, from_spine) / 40
    total = total + body * (0.2 - 0.07 * _step(level - 0.8, 0.1)) * (
        1 + 0.06 * grid.mottle(rng, 1.5, 2)
    )
    away = np.abs(from_spine)
    for start in np.arange(-135, 110, 30) + rng.uniform(0, 30):
        from_rib = y - start + 0.12 * away - 0.0042 * away**2
        rib = _chord(6.5, from_rib) - 0.6 * _chord(5.2, from_rib)
        total += 0.011 * rib * _step(away - 20, 4)
    return total


def heart_and_diaphragm(grid: Grid, squeeze: float, breath_mm: float) -> np.ndarray:
    """The soft shadows that move. `squeeze` runs from 0 in diastole to 1 in systole."""
    radii = (74 - 4 * squeeze, 62 - 4 * squeeze)
    heart = _ball(grid, (-6, 6 + breath_mm / 2), radii) ** 1.5
    below_dome = grid.y - 52 - breath_mm - 0.0035 * (grid.x + 25) ** 2
    return 0.26 * heart + 0.16 * _step(below_dome, 1.5) + 0.16 * _step(below_dome - 12, 8)


def _tube(grid: Grid, sections: list, rounding: float = 6) -> tuple[np.ndarray, np.ndarray]:
    """The beam's way through a round shaft, and through its hollow."""
    table = np.array(sections, float)
    centre, radius, cortex = (
        _curve(grid.y, table[:, [0, column]], rounding) for column in (1, 2, 3)
    )
    return _chord(radius, grid.x - centre), _chord(radius - cortex, grid.x - centre)


def _curve(at: np.ndarray, knots: list | np.ndarray, rounding: float = 2) -> np.ndarray:
    """The line through (place, value) knots, with its corners rounded."""
    offsets = np.linspace(-2, 2, 17)
    weights = np.exp(-(offsets**2) / 2)
    values = np.interp(at[..., None] + rounding * offsets, *np.transpose(knots))
    return (values @ weights / weights.sum()).astype(np.float32)


def _chord(radius: float | np.ndarray, offset: np.ndarray) -> np.ndarray:
    return 2 * np.sqrt(np.maximum(radius**2 - offset**2, 0))


def _ball(grid: Grid, centre: tuple[float, float], radii: tuple[float, float]) -> np.ndarray:
    across, down = (grid.x - centre[0]) / radii[0], (grid.y - centre[1]) / radii[1]
    return np.sqrt(np.maximum(1 - across**2 - down**2, 0))


def _step(distance: np.ndarray, width: float) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(distance / width)
