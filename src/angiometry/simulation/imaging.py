"""What stays with the detector while the patient moves: shutter, shading, grain and caption."""

from typing import Literal

import cv2
import numpy as np

from angiometry.errors import InputError
from angiometry.simulation.detector import expose

Shutter = Literal["round", "rectangle", "octagon", "none"]

VIGNETTING = 0.18
"""The share of the light that is lost half a frame from the centre."""
FLICKER = 0.03
# The share of a change in the patient's brightness that the exposure control takes back.
EXPOSURE_CONTROL = 0.7


class Camera:
    """Turns transmissions into the frames of one run."""

    def __init__(
        self,
        rng: np.random.Generator,
        shape: tuple[int, int],
        *,
        shutter: Shutter,
        bits: int,
        photons: float,
        grain: float,
        caption: bool,
    ) -> None:
        if not (8 <= bits <= 16 and photons > 0):
            raise InputError(f"Expected 8 to 16 bits and some photons, not {bits} and {photons}.")
        self.rng, self.bits, self.photons, self.caption = rng, bits, photons, caption
        y, x = (np.linspace(-1, 1, side, dtype=np.float32) for side in shape)
        x, y = np.abs(x[None, :]), np.abs(y[:, None])
        self.field = _opening(shutter, x, y)
        shading = np.exp(-VIGNETTING * (x**2 + y**2))
        self.response = shading * (1 + grain * rng.standard_normal(shape, np.float32)) * self.field

    def frame(self, transmission: np.ndarray, number: int) -> np.ndarray:
        height, width = transmission.shape
        centre = float(transmission[height // 4 : -height // 4, width // 4 : -width // 4].mean())
        gain = (0.55 / centre) ** EXPOSURE_CONTROL * np.exp(self.rng.normal(0, FLICKER))
        light = cv2.GaussianBlur(transmission, (0, 0), 0.7) * self.response * np.float32(gain)
        # The blur is in already, since the grain and the shutter's edge must escape it.
        frame = expose(self.rng, light, blur=0.01, photons=self.photons, white=235, bits=self.bits)
        if self.caption:
            ink = np.zeros(frame.shape, np.uint8)
            corner, size = (round(0.2 * width), round(0.13 * height)), min(frame.shape) / 1100
            cv2.putText(ink, f"AP 0  F {number}", corner, cv2.FONT_HERSHEY_SIMPLEX, size, 255)
            frame += ((2**self.bits - 1 - frame) * (ink / np.float32(255))).astype(frame.dtype)
        return frame


def _opening(shutter: Shutter, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    openings = {
        "round": x**2 + y**2 < 1.02**2,
        "rectangle": (x < 0.92) & (y < 0.96),
        "octagon": (x < 0.97) & (y < 0.97) & (x + y < 1.5),
        "none": x + y >= 0,
    }
    if shutter not in openings:
        raise InputError(f"The shutter is one of {', '.join(openings)}, not {shutter!r}.")
    return openings[shutter]
