"""The named arteries of a leg and of a left heart, laid over `anatomy`. Lengths are millimetres."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from angiometry.simulation.anatomy import Grid
from angiometry.simulation.vessels import Vessel, narrowing, wave, winding_path


@dataclass(frozen=True)
class Course:
    """Where an artery runs. It starts on the nearest artery that is listed before it."""

    way: list[tuple[float, float]]
    diameters: tuple[float, float]
    twigs: int = 0
    stenosis_at: float | None = None
    """The share of its length at which it is narrowed."""


# fmt: off
LEG = [
    # Superficial femoral and popliteal, going on as the peroneal.
    Course([(14, -30), (22, 40), (30, 120), (27, 200), (14, 270), (4, 330), (0, 390), (-3, 440),
            (-11, 490), (-13, 580), (-10, 690)], (7.6, 2.2), twigs=7, stenosis_at=0.29),
    Course([(18, 18), (0, 48), (-6, 100), (1, 160), (2, 225)], (5.0, 1.5), twigs=4),  # deep femoral
    Course([(2, 46), (-28, 56), (-52, 95), (-58, 170), (-47, 250)], (2.8, 1.1), twigs=2),
    Course([(22, 235), (36, 262), (44, 310), (45, 360)], (1.9, 1.1), twigs=1),  # genicular
    Course([(8, 305), (-14, 300), (-36, 312), (-46, 340)], (1.6, 1.0)),
    Course([(3, 345), (20, 375), (34, 425), (40, 490)], (1.9, 1.0), twigs=1),  # sural
    Course([(0, 405), (-17, 414), (-24, 440), (-38, 500), (-34, 590), (-22, 670), (-14, 750)],
           (3.6, 2.2), twigs=3),  # anterior tibial
    Course([(-4, 448), (10, 480), (21, 550), (22, 640), (19, 750)], (3.5, 2.3), twigs=3),
]
LEFT_CORONARY = [
    # Left main, going on as the anterior descending.
    Course([(-46, -48), (-30, -50), (-8, -52), (20, -42), (44, -20), (58, 10), (60, 40), (50, 58)],
           (4.8, 1.3), twigs=3, stenosis_at=0.33),
    Course([(-30, -50), (-31, -32), (-40, -8), (-38, 20), (-22, 46), (2, 60)], (3.8, 1.3), twigs=2),
    Course([(-34, -24), (-14, -8), (6, 14), (30, 36)], (2.6, 1.1), twigs=2),  # obtuse marginals
    Course([(-39, 10), (-18, 22), (0, 38), (20, 50)], (2.1, 1.0), twigs=1),
    Course([(-16, -51), (-2, -34), (18, -16), (34, 8), (42, 28)], (2.4, 1.0), twigs=2),  # diagonals
    Course([(27, -37), (48, -38), (64, -24), (72, -4)], (1.9, 1.0), twigs=1),
]
# fmt: on

STENOSIS_HALF_LENGTH = 1.0
"""In diameters of the artery's first end."""
THINNEST_TWIG = 1.0


def grow(
    rng: np.random.Generator, courses: list[Course], grid: Grid, stenosis: float, twig_mm: float
) -> list[Vessel]:
    """A tree in the grid's pixels, with `stenosis` of the diameter lost at each marked place."""
    named: list[Vessel] = []
    twigs: list[Vessel] = []
    for course in courses:
        way = np.array(course.way) + rng.normal(0, 1.2, (len(course.way), 2))
        way = way / grid.spacing_mm + grid.origin
        upstream = 0.0
        if named:
            way[0], upstream = _nearest(named, way[0])
        points = _winding(rng, way, grid.spacing_mm)
        length = len(points)
        radii = np.linspace(*course.diameters, length) / (2 * grid.spacing_mm)
        radii *= 1 + 0.015 * wave(rng, length, 12 / grid.spacing_mm)
        artery = Vessel(points, radii, upstream)
        places = (np.arange(course.twigs) + rng.uniform(0.3, 0.9, course.twigs)) / (
            course.twigs + 0.5
        )
        if course.stenosis_at is not None:
            half_length = STENOSIS_HALF_LENGTH * 2 * radii[0]
            lesion = narrowing(length, course.stenosis_at * length, half_length, stenosis)
            artery = replace(artery, radii=radii * lesion)
            places = places[np.abs(places - course.stenosis_at) * length > 3 * half_length]
        named.append(artery)
        twigs += [
            _twig(rng, artery, int(place * length), (-1) ** number, twig_mm, grid.spacing_mm)
            for number, place in enumerate(places)
        ]
    return named + twigs


def _nearest(vessels: list[Vessel], point: np.ndarray) -> tuple[np.ndarray, float]:
    """The nearest point on any axis, and its way from the root."""
    points = np.concatenate([vessel.points for vessel in vessels])
    ways = np.concatenate([vessel.upstream + np.arange(len(vessel.points)) for vessel in vessels])
    best = np.linalg.norm(points - point, axis=1).argmin()
    return points[best], float(ways[best])


def _winding(rng: np.random.Generator, way: np.ndarray, spacing_mm: float) -> np.ndarray:
    """A smooth, slightly wavy line along the way, with points a pixel apart."""
    line = _evenly(way)
    sway = np.column_stack([wave(rng, len(line), 11 / spacing_mm) for _ in range(2)])
    line += (sway - sway[0]) * 0.9 / spacing_mm
    smooth = cv2.GaussianBlur(
        line, (1, 0), 0, sigmaY=4 / spacing_mm, borderType=cv2.BORDER_REPLICATE
    )
    return _evenly(np.vstack([way[:1], smooth]))


def _evenly(line: np.ndarray) -> np.ndarray:
    along = np.append(0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum())
    steps = np.arange(max(along[-1], 2))
    return np.column_stack([np.interp(steps, along, values) for values in line.T])


def _twig(
    rng: np.random.Generator, parent: Vessel, at: int, side: int, twig_mm: float, spacing_mm: float
) -> Vessel:
    """A small branch that leaves its parent steeply and then bends back to run beside it."""
    length = int(twig_mm * rng.uniform(0.6, 1.2) / spacing_mm) + 2
    heading = np.arctan2(*(parent.points[at + 1] - parent.points[at]))
    turn = side * rng.uniform(0.7, 1.1) * np.linspace(1, 0.1, length)
    line = winding_path(rng, parent.points[at], heading + turn, length, 0.3, 5 / spacing_mm)
    thinnest = THINNEST_TWIG / (2 * spacing_mm)
    radii = np.linspace(max(0.3 * parent.radii[at], 1.2 * thinnest), 0.8 * thinnest, length)
    return Vessel(line, radii, parent.upstream + at)
