"""A pixel's size from a catheter of known thickness."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from angiometry.arrays import Spacing, as_image, stretched
from angiometry.errors import InputError
from angiometry.measurement.pixels import sampled, squared
from angiometry.measurement.profiles import Optics, Profiles, across, offsets_within

MM_PER_FRENCH = 1 / 3
FRENCH_RANGE = (1, 34)
# In a frame of up to 512 px: how far the point may miss the catheter, and the greatest radius.
MISS_PX = 10
GREATEST_RADIUS_PX = 20
# The catheter is measured in several short pieces, each centred alone, so it may bend a little.
PIECES = 5
PIECE_PX = 9
# Inner over outer diameters. A filled catheter looks solid, and an empty one shows two walls.
BORES = (0.0, 0.6, 0.65, 0.7, 0.75, 0.8)
HOLLOW_COST = 0.002
# What a catheter must show: a tube's profile, an even width, and enough pixels across.
LEAST_EXPLAINED, LEAST_WALL_RATIO = 0.7, 0.15
GREATEST_UNEVENNESS = 0.15
LEAST_DIAMETER_PX = 6


def catheter_spacing(
    image: ArrayLike, point_xy: ArrayLike, french: float, pixel_aspect: float = 1.0
) -> Spacing:
    """The (row, column) spacing in millimetres that gives a catheter its known diameter.

    Args:
        image: with the catheter dark.
        point_xy: a pixel on or beside a fairly straight stretch, clear of vessels and wires.
        french: the catheter's outer size; 3 F is 1 mm.
        pixel_aspect: a pixel's height over its width.
    """
    grey = as_image(image)
    x, y = _checked_point(point_xy, grey.shape)
    if not (
        isinstance(french, int | float | np.number) and FRENCH_RANGE[0] <= french <= FRENCH_RANGE[1]
    ):
        raise InputError(
            f"A catheter's size lies between {FRENCH_RANGE[0]} and {FRENCH_RANGE[1]} French, "
            f"like 6, not {french!r}."
        )
    square = squared(stretched(grey, *cv2.minMaxLoc(grey)[:2]), pixel_aspect)
    rows, columns = np.divide(square.shape, grey.shape)
    diameter = _diameter_near(square, complex((x + 0.5) * columns - 0.5, (y + 0.5) * rows - 0.5))
    if diameter is None:
        raise InputError(
            f"No catheter shows at x={x:g}, y={y:g}. Give a point on a straight stretch of it, "
            f"clear of vessels and wires, where it is at least {LEAST_DIAMETER_PX} px wide."
        )
    pixel = french * MM_PER_FRENCH / diameter
    return float(pixel * max(pixel_aspect, 1)), float(pixel / min(pixel_aspect, 1))


def _checked_point(point_xy: ArrayLike, shape: tuple[int, ...]) -> tuple[float, float]:
    try:
        x, y = map(float, np.asarray(point_xy, float))
    except (TypeError, ValueError):
        raise InputError(f"A point is two numbers, x and y, not {point_xy!r}.") from None
    if not (0 <= x < shape[1] and 0 <= y < shape[0]):
        raise InputError(
            f"The point x={x:g}, y={y:g} lies outside the image, which is {shape[1]} px wide and "
            f"{shape[0]} px high."
        )
    return x, y


def _diameter_near(image: np.ndarray, point: complex) -> float | None:
    scale = max(1, min(image.shape) / 512)
    piece = round(PIECE_PX * scale)
    normal = _normal_near(image, point, round(2 * MISS_PX * scale))
    middle, radius = _strongest_tube(image, point, normal, scale)
    places = middle + 1j * normal * piece * (np.arange(PIECES) - PIECES // 2)
    windows = np.full(PIECES, 1.3 * radius + 5 * scale, np.float32)
    for _ in range(4):
        profiles = _averaged(image, places, normal, windows, piece)
        shadows = profiles.shadows(Optics(blur=1.5 * scale, saturation=1 / radius))
        places += normal * profiles.miscentring(shadows, profiles.fit(shadows)).clip(-1, 1)
    fits = [
        profiles.fit(profiles.shadows(profiles.best_optics(2 * radius, bore))).explained
        for bore in BORES
    ]
    misfits = np.array([np.sum(profiles.energies - fit.max(axis=1)) for fit in fits])
    # Neither noise nor blur alone must make a filled catheter look hollow.
    as_hollow = 1.3 * misfits + HOLLOW_COST * profiles.energies.sum()
    explained = fits[int(np.argmin(np.where(BORES, as_hollow, misfits)))]
    diameters = 2 * profiles.best_radii(explained)
    diameter = float(np.median(diameters))
    # Folded about a line beside it, a bone's edge would pass for a tube.
    walls = profiles.wall_heights(min(diameter / 2, windows[0] - 2))
    if walls.min() <= LEAST_WALL_RATIO * walls.max():
        return None
    tubular = np.sum(explained.max(axis=1) > LEAST_EXPLAINED * profiles.energies + 1e-9)
    even = np.sum(np.abs(diameters - diameter) < GREATEST_UNEVENNESS * diameter)
    return diameter if min(tubular, even) >= PIECES - 1 and diameter >= LEAST_DIAMETER_PX else None


def _normal_near(image: np.ndarray, point: complex, reach: int) -> complex:
    """The direction across which the image, averaged the other way, has the sharpest edges."""
    normals = np.exp(1j * np.radians(np.arange(0, 180, 2)))
    steps = np.arange(-reach, reach + 1)
    patch = steps[:, None] + 1j * steps[reach // 3 : -(reach // 3)]
    values = sampled(image, (point + normals[:, None, None] * patch).reshape(-1, patch.shape[1]))
    profiles = values.mean(axis=1).reshape(len(normals), -1)
    edges = (profiles[:, 2:] - profiles[:, :-2]) * np.hanning(len(steps) - 2) ** 0.5
    return complex(normals[edges.var(axis=1).argmax()])


def _strongest_tube(
    image: np.ndarray, point: complex, normal: complex, scale: float
) -> tuple[complex, float]:
    """The middle and the rough radius of the tube that stands out most near the point."""
    shifts, windows = np.meshgrid(
        scale * np.arange(-2 * MISS_PX, 2 * MISS_PX, 0.5),
        scale * np.geomspace(7, 1.6 * GREATEST_RADIUS_PX, 7, dtype=np.float32),
    )
    shifts, windows = shifts.ravel(), windows.ravel()
    profiles = _averaged(
        image, point + normal * shifts, normal, windows, round(2 * PIECE_PX * scale)
    )
    optics = [Optics(1.2 * scale, 0.2 / scale, bore) for bore in (BORES[0], BORES[-1])]
    fits = np.maximum(*(profiles.fit(profiles.shadows(one)).explained for one in optics))
    explained, radii = fits.max(axis=1), profiles.best_radii(fits)
    purity = explained / np.maximum(profiles.energies, 1e-12)
    within_reach = (np.abs(shifts) < radii + MISS_PX * scale) & (radii < 0.75 * windows)
    best = np.argmax(within_reach * explained / windows**0.5 * purity**2)
    return complex(point + normal * shifts[best]), float(radii[best])


def _averaged(
    image: np.ndarray, places: np.ndarray, normal: complex, windows: np.ndarray, length: int
) -> Profiles:
    """A profile at each place, averaged over `length` pixels of the tube."""
    along = (places[:, None] + 1j * normal * (np.arange(length) - (length - 1) / 2)).ravel()
    sides = across(image, along, np.full(len(along), normal), offsets_within(windows.max()))
    left, right = (side.reshape(len(places), length, -1).mean(axis=1) for side in sides)
    return Profiles(left, right, windows)
