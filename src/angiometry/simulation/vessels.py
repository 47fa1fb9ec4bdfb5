"""Random vessel trees, and their shadows on a detector."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True, eq=False)
class Vessel:
    """A round tube, sampled once per pixel of its length. Pixel centres are whole numbers."""

    points: np.ndarray
    """(n, 2) as (x, y)."""
    radii: np.ndarray
    """(n,) in pixels; 0 where the vessel is occluded."""
    upstream: float = 0.0
    """The way from the tree's root to the first point."""


@dataclass(frozen=True, eq=False)
class Shadow:
    """What a beam meets on its way through a tree, pixel by pixel."""

    thickness: np.ndarray
    """The length of lumen crossed, in pixels."""
    coverage: np.ndarray
    """The share of the pixel that lies on a vessel. The true mask is `coverage > 0.5`."""
    downstream: np.ndarray
    """The way from the root, which says when the bolus arrives."""


def wave(rng: np.random.Generator, length: int, period: float) -> np.ndarray:
    """Random values of about unit size that change over `period` samples."""
    knots = int(length / period) + 2
    return np.interp(np.arange(length), np.linspace(0, length, knots), rng.normal(size=knots))


def winding_path(
    rng: np.random.Generator,
    start: ArrayLike,
    heading: float,
    length: int,
    bend: float,
    period: float,
) -> np.ndarray:
    """(length, 2) points a pixel apart. A heading of 0 runs down the image, and pi/2 right."""
    angle = heading + bend * wave(rng, length, period)
    return np.asarray(start) + np.cumsum(np.column_stack([np.sin(angle), np.cos(angle)]), axis=0)


def narrowing(
    length: int, centre: float, half_length: float, share: float, sharpness: float = 2
) -> np.ndarray:
    """Factors on a vessel's radii that take `share` of the diameter away at `centre`."""
    return 1 - share * np.exp(-(np.abs((np.arange(length) - centre) / half_length) ** sharpness))


def with_branches(
    rng: np.random.Generator, parent: Vessel, rate: float, generations: int = 2, reach: float = 450
) -> list[Vessel]:
    """A vessel and its descendants, which leave it `rate` times a pixel and run up to `reach`."""
    tree = [parent]
    if not generations:
        return tree
    along = np.gradient(parent.points, axis=0)
    for at in np.flatnonzero((rng.random(len(along)) < rate) & (parent.radii > 1.25)):
        length = int(reach * rng.uniform(0.13, 1)) + 2
        heading = np.arctan2(*along[at]) + rng.choice([-1, 1]) * rng.uniform(0.2, 1.3)
        bend, period = rng.uniform(0.1, 0.9), rng.uniform(8, 70)
        points = winding_path(rng, parent.points[at], heading, length, bend, period)
        taper = np.linspace(1, rng.uniform(0.3, 0.7), length)
        radii = np.maximum(parent.radii[at] * rng.uniform(0.15, 0.7) * taper, 0.9)
        child = Vessel(points, radii, parent.upstream + at)
        tree += with_branches(rng, child, rate, generations - 1, reach / 2)
    return tree


def cast_shadow(vessels: Iterable[Vessel], shape: tuple[int, int]) -> Shadow:
    """Project vessels on to an (h, w) detector, with edges true to a fraction of a pixel."""
    shadow = Shadow(*np.zeros((3, *shape), np.float32))
    for vessel in vessels:
        rows, columns, nearest, distance = _pixels_near(vessel, shape)
        radius = np.maximum(vessel.radii[nearest], 1e-6)
        near, far = (np.clip((distance + side) / radius, -1, 1) for side in (-0.5, 0.5))
        chord = radius**2 * (_disc_area(far) - _disc_area(near))
        deeper = chord > np.maximum(shadow.thickness[rows, columns], 1e-6)
        at = rows[deeper], columns[deeper]
        shadow.thickness[at] = chord[deeper]
        shadow.downstream[at] = vessel.upstream + nearest[deeper]
        shadow.coverage[rows, columns] = np.maximum(
            shadow.coverage[rows, columns], radius * (far - near)
        )
    return shadow


def _disc_area(offset: np.ndarray) -> np.ndarray:
    """The unit disc's area between its centre line and a parallel at `offset`."""
    return offset * np.sqrt(1 - offset**2) + np.arcsin(offset)


def _pixels_near(vessel: Vessel, shape: tuple[int, int]) -> tuple[np.ndarray, ...]:
    """Rows and columns around a vessel, with each one's nearest sample and distance to the axis."""
    reach = int(vessel.radii.max() * 1.05) + 3
    cells = np.rint(vessel.points).astype(int)
    seen = np.flatnonzero(((cells > -reach) & (cells < np.add(shape[::-1], reach))).all(axis=1))
    if not seen.size:
        return (seen,) * 4
    corner = cells[seen].min(axis=0) - reach
    samples = np.full((cells[seen].max(axis=0) + reach + 1 - corner)[::-1], -1, np.int32)
    samples[tuple((cells[seen] - corner).T[::-1])] = seen
    rough, labels = cv2.distanceTransformWithLabels(
        (samples < 0).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    close = rough < reach
    nearest = samples[samples >= 0][labels[close].astype(np.intp) - 1]
    pixels = np.argwhere(close)[:, ::-1] + corner
    inside = ((pixels >= 0) & (pixels < shape[::-1])).all(axis=1)
    pixels, nearest = pixels[inside], nearest[inside]
    tangents = np.gradient(vessel.points, axis=0)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    # The distance transform is only rough, so slide each pixel's sample along the axis.
    slip = np.einsum("ij,ij->i", pixels - vessel.points[nearest], tangents[nearest])
    nearest = np.clip(nearest + np.rint(slip).astype(int), 0, len(cells) - 1)
    offset = pixels - vessel.points[nearest]
    slip = np.einsum("ij,ij->i", offset, tangents[nearest]).clip(-0.75, 0.75)
    distance = np.sqrt(np.maximum((offset**2).sum(axis=1) - slip**2, 0))
    return pixels[:, 1], pixels[:, 0], nearest, distance
