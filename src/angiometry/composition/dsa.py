"""Digital subtraction for a run on a still table."""

import numpy as np

# Of the brightest value: where an unchanged pixel lands, which leaves room for noise above it.
BACKGROUND = 0.8


def subtracted(frame: np.ndarray, masks: np.ndarray, logarithmic: bool) -> np.ndarray:
    """The frame without what the (n, h, w) mask frames show, in its own type.

    Attenuation adds up in the logarithm, so linear values are divided.
    """
    background = masks.mean(axis=0, dtype=np.float32)
    top = float(background.max()) or 1.0
    if logarithmic:
        flat = frame - background + BACKGROUND * top
    else:
        # The floor keeps the noise of nearly black parts from being blown up.
        floor = 0.02 * top
        flat = (frame + floor) / (background + floor) * BACKGROUND * top
    flat = flat.clip(0, top)
    return (flat if frame.dtype.kind == "f" else np.rint(flat)).astype(frame.dtype)
