"""Digital subtraction: takes away what frames without contrast agent show."""

import numpy as np

# Of the brightest value: where an unchanged pixel lands, which leaves room for noise above it.
BACKGROUND = 0.8
# Of the brightest value. It keeps the noise of nearly black parts from being blown up.
FLOOR = 0.02


def subtracted(frame: np.ndarray, masks: np.ndarray, logarithmic: bool) -> np.ndarray:
    """The frame without what the (n, h, w) mask frames show, in its own type."""
    background = masks.mean(axis=0, dtype=np.float32)
    black = min(0, float(background.min()))
    top = float(background.max()) - black or 1.0
    zero = np.float32(black - FLOOR * top)
    flat = flattened(frame - zero, background - zero, top, logarithmic).clip(0, top) + black
    return (flat if frame.dtype.kind == "f" else np.rint(flat)).astype(frame.dtype)


def flattened(
    light: np.ndarray, background: np.ndarray, top: float, logarithmic: bool
) -> np.ndarray:
    """Attenuation adds up in the logarithm, so values that are not yet logarithms are divided."""
    if logarithmic:
        return light - background + BACKGROUND * top
    return light / background * (BACKGROUND * top)
