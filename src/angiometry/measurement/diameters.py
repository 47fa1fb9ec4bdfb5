"""Diameters from the image, since a mask's edges follow its labellers' habits."""

from dataclasses import replace

import cv2
import numpy as np

from angiometry.measurement.centrelines import Centrelines, normals_of, smoothing_reach
from angiometry.measurement.curves import Curves, box_variance
from angiometry.measurement.profiles import Fit, Optics, Profiles, across, offsets_within

# A profile reaches this many of the mask's radii to either side, and a margin beyond.
WINDOW_RADII = 1.1
MARGIN_PX = 4.0
# A neighbour nearer than this leaves too little background between the two.
LEAST_MARGIN_PX = 1.5
OPTICS_SAMPLES = 40
# How far the contrast agent's concentration may stray from that nearby, as a natural logarithm.
GAIN_SPREAD = 0.1
GAIN_REACH = 5
# A fit that explains less of a profile than this has found no tube.
LEAST_EXPLAINED = 0.3
# How far a radius may stray from the mask's.
MASK_SPREAD_PX = 1.5
# The mask's error is expected to vary by about this much at each of these reaches along a vessel.
DETAIL_PX = 0.8
DETAIL_REACHES = (25, 5, 1)
LEAST_DOUBT_PX = 0.2
THINNEST_PX = 0.5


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
    fitted = 2 * _likeliest_radii(lines, profiles, fit, seen, trunk)
    errors = _steadied(curves, fitted - lines.diameters, seen & fit.explained.any(axis=1))
    diameters = curves.mean(np.maximum(lines.diameters + errors, THINNEST_PX), 1)
    smear = optics.blur**2 + 3 * box_variance(1)
    return replace(lines, places=places, normals=normals, diameters=diameters, smear=smear)


def _windows(lines: Centrelines, solid: np.ndarray, margin: float) -> np.ndarray:
    """How far each profile may reach, short of any other vessel."""
    radii = lines.diameters / 2
    # Where only the mask narrows, the true walls lie as far out as they do nearby.
    windows = WINDOW_RADII * np.maximum(radii, 0.8 * lines.curves.mean(radii, 25)) + margin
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


def _likeliest_radii(
    lines: Centrelines, profiles: Profiles, fit: Fit, seen: np.ndarray, trunk: float
) -> np.ndarray:
    """Each profile's best radius, with doubt cast on a gain unlike that of the same vessel nearby.

    Once a lumen is about as narrow as the blur, its profile changes in depth and hardly in width.
    The wide stretches beside it say how deep a lumen of each width is.
    """
    curves = lines.curves
    best = curves.index, fit.explained.argmax(axis=1)
    explained = fit.explained[best]
    found = curves.mean(explained, 2) > LEAST_EXPLAINED * curves.mean(profiles.energies, 2)
    log_gains = np.log(np.maximum(fit.gains, np.float32(1e-9)))
    trust = (seen & found) * profiles.radii[best[1]] ** 3 + 1e-3
    reach = round(GAIN_REACH * trunk)
    usual = curves.mean(trust * log_gains[best], reach) / curves.mean(trust, reach)
    noise = curves.mean((profiles.energies - explained) / profiles.windows, 8)
    usual, noise, outlined = np.array([usual, noise, lines.diameters / 2], np.float32)[..., None]
    strays = ((log_gains - usual) / GAIN_SPREAD) ** 2
    strays += ((profiles.radii - outlined) / (MASK_SPREAD_PX + 0.05 * outlined)) ** 2
    return profiles.best_radii(fit.explained - noise * strays)


def _steadied(curves: Curves, errors: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The mask's error in width, from readings that are noisy in some places and lacking in others.

    It starts as one figure for the whole image, and gains detail where the readings agree enough.
    """
    jitter = curves.mean((errors - curves.mean(errors, 3)) ** 2, 5)
    weights = seen / (4 * jitter + 2 * LEAST_DOUBT_PX**2)
    steady = np.full(len(errors), errors @ weights / (weights.sum() + 1))
    for reach in DETAIL_REACHES:
        prior = 1 / (DETAIL_PX**2 * (2 * reach + 1))
        pull = curves.mean(weights * (errors - steady), reach)
        steady += pull / (curves.mean(weights, reach) + prior)
    return steady
