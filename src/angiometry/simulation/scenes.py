"""Drawn training images: leg-like trees and plain tubes, over radiographs or over nothing."""

from dataclasses import dataclass

import cv2
import numpy as np

from angiometry.simulation.decoys import crossing_path, log_uniform, smooth_noise
from angiometry.simulation.detector import expose
from angiometry.simulation.vessels import Vessel, cast_shadow, narrowing, wave, with_branches

THINNEST_RADIUS = 0.9


@dataclass(frozen=True, eq=False)
class Figure:
    """Vessels on a square detector. Half precision, because training keeps thousands."""

    depth: np.ndarray
    """The lumen crossed, as a share of the trunk's diameter."""
    coverage: np.ndarray
    """The true mask is `coverage > 0.5`."""
    throats: np.ndarray
    """True along the axis of each stenosis, where a gap in the mask does most harm."""


def draw_tree(rng: np.random.Generator, side: int) -> Figure:
    """One to three diseased arteries with their branches."""
    radius = log_uniform(rng, 2.5, 26)
    trunks = []
    for _ in range(rng.choice([1, 2, 3], p=[0.7, 0.2, 0.1])):
        points = crossing_path(rng, side, rng.choice([0.03, 0.15, 0.4]), rng.uniform(40, 120))
        length = len(points)
        radii = radius * rng.uniform(0.7, 1) * np.linspace(1, rng.uniform(0.6, 1), length)
        radii *= 1 + rng.uniform(0.02, 0.1) * wave(rng, length, 20)
        trunks.append(_narrowed(rng, points, radii, rng.poisson(1.5)))
    rate = rng.choice([0.004, 0.008, 0.014])
    tree = [part for trunk in trunks for part in with_branches(rng, trunk, rate, reach=300)]
    return _figure(tree, trunks, radius, side)


def draw_tubes(rng: np.random.Generator, side: int, healthy: bool = True) -> Figure:
    """Branchless tubes, like grafts or phantoms. Unless `healthy`, each has a stenosis."""
    radius = log_uniform(rng, 1.5, 45) if healthy else log_uniform(rng, 4, 28)
    tubes: list[Vessel] = []
    for _ in range(rng.choice([1, 2, 3], p=[0.7, 0.2, 0.1])):
        points = crossing_path(rng, side, rng.choice([0, 0, 0.1, 0.6]), rng.uniform(50, 200))
        if rng.random() < 0.25:
            points = points[int(side * rng.uniform(0.2, 0.7)) : -int(side * rng.uniform(0.2, 0.7))]
        length = len(points)
        radii = radius * (rng.uniform(0.3, 1) if tubes else 1) * np.ones(length)
        radii *= 1 + rng.choice([0, 0, 0.04, 0.1]) * wave(rng, length, rng.uniform(8, 40))
        tubes.append(_narrowed(rng, points, radii, int(rng.integers(0 if healthy else 1, 3))))
    return _figure(tubes, tubes, radius, side)


def _narrowed(
    rng: np.random.Generator, points: np.ndarray, radii: np.ndarray, lesions: int
) -> Vessel:
    length = len(points)
    for _ in range(lesions):
        centre, share = length * rng.uniform(0.3, 0.7), rng.uniform(0.3, 0.92)
        radii = radii * narrowing(length, centre, rng.uniform(5, 40), share, rng.uniform(1.5, 5))
    return Vessel(points, np.maximum(radii, THINNEST_RADIUS))


def _figure(vessels: list[Vessel], trunks: list[Vessel], radius: float, side: int) -> Figure:
    shadow = cast_shadow(vessels, (side, side))
    throats = np.zeros((side, side), np.uint8)
    for trunk in trunks:
        for x, y in np.rint(trunk.points[trunk.radii < 0.5 * np.median(trunk.radii)]).astype(int):
            cv2.circle(throats, (x, y), 3, 1, cv2.FILLED)
    return Figure(
        (shadow.thickness / (2 * radius)).astype(np.float16),
        shadow.coverage.astype(np.float16),
        throats.view(bool) & (shadow.coverage > 0.5),
    )


def backdrop(
    rng: np.random.Generator, radiograph: np.ndarray, side: int, zoom: float
) -> np.ndarray:
    """The transmission of a square cut from an 8-bit radiograph, with more or less contrast."""
    cut = min(round(side / zoom), *radiograph.shape)
    top, left = (int((length - cut) * rng.beta(2, 2)) for length in radiograph.shape)
    piece = radiograph[top : top + cut, left : left + cut].astype(np.float32) / 255
    light = cv2.resize(piece, (side, side), interpolation=cv2.INTER_CUBIC).clip(0.004)
    light **= rng.uniform(0.5, 1.8)
    return light / np.percentile(light[::8, ::8], 95)


def plain_backdrop(rng: np.random.Generator, side: int) -> np.ndarray:
    """A flat or gently shaded transmission, as in a phantom or a subtracted image."""
    shading = float(rng.choice([0, 0, 0.03, 0.15]))
    return np.exp(shading * smooth_noise(rng, side, int(rng.integers(2, 12))))


def filled(
    rng: np.random.Generator, figure: Figure, contrast: float, flat: bool = False
) -> np.ndarray:
    """The vessels' transmission, where the trunk has about the optical density `contrast`.

    `flat` vessels are equally dark all the way across, as test images often are.
    """
    depth = (figure.coverage if flat else figure.depth).astype(np.float32)
    uneven = 1 + float(rng.choice([0, 0.1, 0.25])) * smooth_noise(rng, len(depth), 4)
    if not flat:
        depth **= rng.uniform(0.55, 1)  # Machines' grey curves lift thin vessels.
    return np.exp(-contrast * depth * uneven.clip(0.4))


def casing(rng: np.random.Generator, figure: Figure) -> np.ndarray:
    """The transmission of the rough wall around a phantom's tubes."""
    width, side = int(rng.integers(2, 9)), len(figure.coverage)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * width + 1,) * 2)
    wall = cv2.dilate(figure.coverage.astype(np.float32), disc)
    rough = 1 + rng.random() * smooth_noise(rng, side, side // int(rng.integers(3, 12)))
    return np.exp(-rng.uniform(0.03, 0.15) * wall * rough)


def photograph(
    rng: np.random.Generator, transmission: np.ndarray, photons: float, sharp: bool = False
) -> np.ndarray:
    """An 8-bit image from a detector of random sharpness and brightness."""
    blur, white = 0.01 if sharp else rng.uniform(0.3, 1.3), rng.uniform(120, 235)
    return expose(rng, transmission, blur=blur, photons=photons, white=white)


def faint_tree(
    rng: np.random.Generator, radiograph: np.ndarray, contrast: float
) -> tuple[np.ndarray, np.ndarray]:
    """A 512 px image of a tree with the given contrast over a radiograph, and its true mask."""
    figure = draw_tree(rng, 512)
    light = backdrop(rng, radiograph, 512, rng.uniform(1, 2.5)) * filled(rng, figure, contrast)
    return photograph(rng, light, log_uniform(rng, 800, 4000)), figure.coverage > 0.5
