"""X-rays of single tubes whose every diameter is known."""

from collections.abc import Callable
from dataclasses import dataclass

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
    bore: float = 0
    """An empty catheter's inner diameter over its outer one."""

    def mask(self, side: int = 512) -> np.ndarray:
        return self.averaged(side, lambda depths: depths > 0) > 0.5

    def averaged(self, side: int, effect: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Each pixel's mean of what the tube does to a ray, which is nothing beside the tube.

        `effect` is given the share of the tube's whole thickness that each ray crosses.
        """
        turn = np.exp(-1j * np.radians(self.angle_deg))
        places = (_lattice(side) - complex(*self.middle)) * turn
        near = np.abs(places.imag) < self.diameter / 2 + 1
        rays = places[near][:, None] + _lattice(RAYS).ravel() / RAYS * turn
        radii = self._radii(rays.real)
        outer, inner = (np.sqrt((r**2 - rays.imag**2).clip(0)) for r in (radii, self.bore * radii))
        depths = outer > 0 if self.flat else 2 * (outer - inner) / self.diameter
        image = np.zeros((side, side), np.float32)
        image[near] = effect(depths).mean(axis=1)
        return image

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
    lost = tube.averaged(
        side, lambda depths: contrast * depths if logarithmic else 1 - (1 - contrast) ** depths
    )
    return expose(rng, 1 - lost, blur=blur, photons=photons)


def _lattice(side: int) -> np.ndarray:
    """The centres of a square's cells, as x + iy from its middle."""
    steps = np.arange(side) - (side - 1) / 2
    return steps + 1j * steps[:, None]
