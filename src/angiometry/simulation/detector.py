"""What the imaging chain does to the beam that leaves the patient."""

import cv2
import numpy as np


def expose(
    rng: np.random.Generator,
    transmission: np.ndarray,
    *,
    blur: float = 0.8,
    photons: float = 2000,
    white: float = 200,
    bits: int = 8,
) -> np.ndarray:
    """An image with blur and quantum noise.

    A transmission of 1 brings `photons` to a pixel, and reads `white` on an 8-bit scale.
    """
    light = cv2.GaussianBlur(transmission.astype(np.float32), (0, 0), blur).clip(0)
    light += np.sqrt(light / photons) * rng.standard_normal(light.shape, np.float32)
    top = 2**bits - 1
    return (
        np.rint(light * (white / 255 * top))
        .clip(0, top)
        .astype(np.uint8 if bits <= 8 else np.uint16)
    )
