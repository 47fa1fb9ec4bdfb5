"""X-rays of single tubes whose every diameter is known."""

from dataclasses import dataclass

import cv2
import numpy as np

from angiometry.simulation.detector import expose

# Each pixel is the mean of this many rays a side.
RAYS = 4


@dataclass(frozen=True)
class Tube:
    """A straight tube across the whole image, narrowed in the middle. Lengths are in pixels."""

    diameter: float
    least_diameter: float | None = None
    """None for a healthy tube, and 0 for one that is cut off all along the lesion."""
    lesion_length: float = 50
    angle_deg: float = 0
    """Clockwise from the x axis."""
    middle: tuple[float, float] = (0, 0)
    """The lesion's (x, y) from the image's centre."""
    flat: bool = False
    """Drawn as an even band, and not as the shadow of a cylinder."""

    def depths(self, side: int) -> np.ndarray:
        """The share of the tube's whole thickness that each ray crosses."""
        steps = (np.arange(side * RAYS, dtype=np.float32) + 0.5) / RAYS - side / 2
        places = (steps - self.middle[0]) + 1j * (steps - self.middle[1])[:, None]
        places *= np.exp(-1j * np.radians(self.angle_deg))
        chords = 2 * np.sqrt((self._radii(places.real) ** 2 - places.imag**2).clip(0))
        return (chords > 0).astype(np.float32) if self.flat else chords / self.diameter

    def mask(self, side: int) -> np.ndarray:
        return _binned((self.depths(side) > 0).astype(np.float32)) > 0.5

    def _radii(self, along: np.ndarray) -> np.ndarray:
        within = np.abs(along) < self.lesion_length / 2
        if self.least_diameter == 0:
            return ~within * np.float32(self.diameter / 2)
        lost = self.diameter - (self.least_diameter or self.diameter)
        return (self.diameter - lost * within * np.cos(np.pi * along / self.lesion_length) ** 2) / 2


def radiograph(
    rng: np.random.Generator,
    tube: Tube,
    *,
    side: int = 512,
    contrast: float = 0.4,
    blur: float = 0.8,
    photons: float = 2000,
    logarithmic: bool = False,
) -> np.ndarray:
    """An 8-bit image in which the tube's axis is darker than the background by `contrast`.

    Grey values follow the beam's strength or, if `logarithmic`, the thickness that it crossed.
    """
    depths = tube.depths(side)
    light = 1 - contrast * depths if logarithmic else (1 - contrast) ** depths
    return expose(rng, _binned(light), blur=blur, photons=photons)


def _binned(rays: np.ndarray) -> np.ndarray:
    return cv2.resize(rays, None, fx=1 / RAYS, fy=1 / RAYS, interpolation=cv2.INTER_AREA)
