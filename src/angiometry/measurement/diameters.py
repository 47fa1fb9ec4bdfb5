"""Diameters from the image, since a mask's edges follow its labellers' habits."""

from dataclasses import replace

import cv2
import numpy as np

from angiometry.measurement.centrelines import Centrelines, normals_of, smoothing_reach
from angiometry.measurement.curves import box_variance
from angiometry.measurement.profiles import Fit, Optics, Profiles, across, offsets_within

# A profile reaches this many of the mask's radii to either side, and a margin beyond.
WINDOW_RADII = 1.25
MARGIN_PX = 4.5
# A neighbour nearer than this leaves too little background between the two.
LEAST_MARGIN_PX = 1.5
OPTICS_SAMPLES = 64
# How far the contrast agent's concentration may stray from that nearby, as a natural logarithm.
GAIN_SPREAD = 0.15
GAIN_REACH = 5
# A fit that explains less of a profile than this has found no tube.
LEAST_EXPLAINED = 0.3


def with_image_diameters(
    lines: Centrelines, image: np.ndarray, solid: np.ndarray, trunk: float
) -> Centrelines:
    """Centre the lines on the image's own vessels, and measure those.

    `image` is float32, and `trunk` is the diameter of the widest vessel.
    """
    curves, radii = lines.curves, lines.diameters / 2
    windows = _windows(lines, solid, margin=max(MARGIN_PX, 0.15 * trunk))
    seen = lines.seen & (windows > radii + LEAST_MARGIN_PX)
    if not seen.any():
        return lines
    windows = np.maximum(windows, radii + LEAST_MARGIN_PX)

    rough = _profiles(image, lines.places, lines.normals, windows)
    shadows = rough.shadows(Optics(blur=max(Optics.blur, trunk / 25)))
    shift = rough.miscentring(shadows, rough.fit(shadows)).clip(-1.5, 1.5)
    reach = smoothing_reach(radii)
    places = lines.places + lines.normals * curves.mean(np.where(seen, shift, 0), reach)
    normals = normals_of(curves, places, reach)

    profiles = _profiles(image, places, normals, windows)
    # Wide vessels tell blur from shape best, so they are drawn on most.
    odds = np.cumsum(seen * radii**2)
    chosen = np.searchsorted(odds, (np.arange(OPTICS_SAMPLES) + 0.5) * odds[-1] / OPTICS_SAMPLES)
    optics = profiles.some(chosen).best_optics(chord=2 * float(np.median(radii[chosen])))
    fit = profiles.fit(profiles.shadows(optics))
    explained = fit.explained.max(axis=1)
    found = curves.mean(explained, 2) > LEAST_EXPLAINED * curves.mean(profiles.energies, 2)
    merits = _with_steady_gain(lines, profiles, fit, seen & found, trunk)
    fitted = 2 * profiles.best_radii(merits)
    # Where the image cannot be read, the mask is followed, with its nearby error put right.
    seen &= explained > 0
    ratios = np.where(seen, fitted / lines.diameters, 1)
    nearby = curves.filled(curves.mean(ratios * seen, 6) / curves.mean(seen + 1e-9, 6), seen)
    diameters = lines.diameters * np.where(seen, ratios, np.where(nearby > 0, nearby, 1))
    return replace(
        lines,
        places=places,
        normals=normals,
        diameters=curves.mean(curves.mean(diameters, SMOOTH), 1),
        smear=optics.blur**2 + 2 * box_variance(1) + box_variance(SMOOTH),
    )


def _windows(lines: Centrelines, solid: np.ndarray, margin: float) -> np.ndarray:
    """How far each profile may reach, short of any other vessel."""
    radii = lines.diameters / 2
    windows = WINDOW_RADII * radii + margin
    offsets = offsets_within(windows.max() + 1)
    blocked = np.zeros((len(radii), len(offsets)), bool)
    for side in across(solid, lines.places, lines.normals, offsets):
        blocked[:, 1:] |= side[:, 1:] > side[:, :-1]
    blocked &= offsets > radii[:, None]
    blocked[:, -1] = True
    return np.minimum(windows, offsets[blocked.argmax(axis=1)] - 1).astype(np.float32)


def _profiles(
    image: np.ndarray, places: np.ndarray, normals: np.ndarray, windows: np.ndarray
) -> Profiles:
    left, right = across(image, places, normals, offsets_within(windows.max()))
    return Profiles(cv2.blur(left, (1, 3)), cv2.blur(right, (1, 3)), windows)


def _with_steady_gain(
    lines: Centrelines, profiles: Profiles, fit: Fit, trusted: np.ndarray, trunk: float
) -> np.ndarray:
    """Each radius's merit, less a penalty for a gain unlike that of the same vessel nearby.

    Once a lumen is about as narrow as the blur, its profile changes in depth and hardly in width.
    The wide stretches beside it say how deep a lumen of each width is.
    """
    curves = lines.curves
    best = curves.index, fit.explained.argmax(axis=1)
    log_gains = np.log(np.maximum(fit.gains, np.float32(1e-9)))
    weights = trusted * profiles.radii[best[1]] ** 3 + 1e-3
    reach = round(GAIN_REACH * trunk)
    usual = curves.mean(weights * log_gains[best], reach) / curves.mean(weights, reach)
    misfit = (profiles.energies - fit.explained[best]) / profiles.windows
    doubt = curves.mean(misfit, 8) * NOISE_PX
    strays = ((log_gains - usual.astype(np.float32)[:, None]) / GAIN_SPREAD) ** 2
    outlined = lines.diameters.astype(np.float32)[:, None] / 2
    strays += ((profiles.radii - outlined) / (MASK_SPREAD_PX + 0.05 * outlined)) ** 2
    return fit.explained - doubt.astype(np.float32)[:, None] * strays


NOISE_PX = 2.0
SMOOTH = 1
MASK_SPREAD_PX = 1.0
