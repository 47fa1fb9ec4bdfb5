"""Things that are dark and long but no vessels: devices, ribs, captions and the field's rim.

Devices and ribs are optical densities: an image is multiplied by `exp(-density)`. All sizes are
in the pixels of a 512 px frame.
"""

import cv2
import numpy as np

from angiometry.simulation.vessels import Vessel, cast_shadow, winding_path

FRAME_SIDE = 512
LETTERS = list("ABCDEFGHILMNOPRSTUVWkmfs0123456789  :/.-")


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth_noise(rng: np.random.Generator, side: int, knots: int) -> np.ndarray:
    """A square of random values of about unit size, which change `knots` times across it."""
    coarse = rng.standard_normal((knots, knots), np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)


def crossing_path(rng: np.random.Generator, side: int, bend: float, period: float) -> np.ndarray:
    """A path whose middle lies well inside a square image, and whose ends mostly lie outside."""
    heading = rng.normal(0, 0.2) if rng.random() < 0.4 else rng.uniform(0, 2 * np.pi)
    length = int(1.8 * side)
    points = winding_path(rng, (0, 0), heading, length, bend, period)
    return points - points[length // 2] + side * rng.uniform(0.15, 0.85, 2)


def catheter(rng: np.random.Generator, side: int, hollow: bool = False) -> np.ndarray:
    """A tube of even width. Unless `hollow`, it may be full of contrast agent or hold a wire."""
    points = _stiff_path(rng, side)
    if rng.random() < 0.25:
        points = points[: int(len(points) * rng.uniform(0.5, 0.8))]
    radius = rng.uniform(2.5, 10)
    empty = 1 if hollow else rng.choice([0, rng.random(), 1], p=[0.2, 0.5, 0.3])
    lumen = rng.uniform(0.55, 0.85)
    wall = _rod(points, radius, side) - empty * lumen * _rod(points, lumen * radius, side)
    density = wall / max(wall.max(), 0.1) * log_uniform(rng, 0.06, 0.4)
    if rng.random() < 0.25:
        density += _rod(points + rng.normal(0, radius / 4, 2), 1, side) * rng.uniform(0.03, 0.25)
    return density


def wire(rng: np.random.Generator, side: int, with_balloon: bool = False) -> np.ndarray:
    """A guide wire or a lead, often with a denser tip."""
    points = _stiff_path(rng, side)
    radius = rng.uniform(0.6, 1.8)
    density = _rod(points, radius, side) * log_uniform(rng, 0.06, 0.6)
    middle = len(points) // 2
    if rng.random() < 0.4:
        density += _rod(points[middle + rng.integers(40, 120) :], radius, side) * rng.uniform(
            0, 0.4
        )
    if with_balloon:
        half = rng.integers(18, 60)
        from_end = half - np.abs(np.arange(-half, half))
        radii = rng.uniform(3, 9) * np.minimum(from_end / rng.uniform(4, 14), 1)
        density += _rod(points[middle - half : middle + half], radii, side) * rng.uniform(0.1, 0.45)
    return density


def sternal_wires(rng: np.random.Generator, side: int) -> np.ndarray:
    """A column of steel loops, each with a twisted end."""
    radius, size = rng.uniform(1.3, 3.2), rng.uniform(18, 60)
    centre = complex(rng.uniform(0.1, 0.9) * side, rng.uniform(-0.2, 0.4) * side)
    density = np.zeros((side, side), np.float32)
    for _ in range(rng.integers(2, 6)):
        turn = np.linspace(0, 2 * np.pi, round(7 * size))
        loop = np.cos(turn) + 1j * rng.uniform(0.15, 0.8) * np.sin(turn)
        loop += 0.12 * complex(*rng.normal(size=2)) * np.sin(2 * turn + rng.uniform(0, 7))
        loop = centre + size * loop * np.exp(1j * rng.normal(0, 0.5))
        knot = rng.choice(loop) + np.arange(rng.integers(10, 35)) * np.exp(1j * rng.uniform(0, 7))
        for path, width in ((loop, radius), (knot, 1.6 * radius)):
            density += _rod(np.column_stack([path.real, path.imag]), width, side)
        centre += complex(rng.normal(0, 10), rng.uniform(35, 80))
    return density * log_uniform(rng, 0.3, 1.3)


def ribs(rng: np.random.Generator, side: int) -> np.ndarray:
    """Parallel bones, each densest along its two edges."""
    points = _stiff_path(rng, side)
    radius, marrow = rng.uniform(12, 30), rng.uniform(0.7, 0.93)
    bone = _rod(points, radius, side) - rng.uniform(0.6, 1) * marrow * _rod(
        points + rng.normal(0, 1, 2), marrow * radius, side
    )
    step = np.flip(points[-1] - points[0]) * (1, -1)
    step *= radius * rng.uniform(3, 5) / np.linalg.norm(step)
    cage = np.zeros_like(bone)
    for index in range(-rng.integers(3), rng.integers(1, 3)):
        cage += cv2.warpAffine(bone, np.column_stack([np.eye(2), index * step]), (side, side))
    cage = cv2.GaussianBlur(cage, (0, 0), rng.uniform(0.8, 2.5))
    return cage * (1 + 0.3 * smooth_noise(rng, side, 12)) * rng.uniform(0.1, 0.5)


def caption(rng: np.random.Generator, side: int) -> np.ndarray:
    """Lines of text, a ruler or a scale bar, as ink in 0..1."""
    ink = np.zeros((side, side), np.uint8)
    x, y = (int(value) for value in rng.integers(0, side - 40, 2))
    if rng.random() < 0.3:
        width = int(rng.integers(1, 3))
        if rng.random() < 0.5:
            cv2.line(ink, (x, 0), (x, side), 255, width)
        for tick in range(0, side, rng.integers(8, 35)):
            cv2.line(ink, (x, tick), (x + 14, tick), 255, width)
        ink = np.rot90(ink, int(rng.integers(4)))
    else:
        size = log_uniform(rng, 0.35, 1.6)
        font, stroke = int(rng.integers(5)), int(rng.integers(1, int(2 + 2 * size)))
        for line in range(rng.integers(1, 5)):
            text = "".join(rng.choice(LETTERS, rng.integers(1, 18)))
            cv2.putText(ink, text, (x, y + int(34 * size * line)), font, size, 255, stroke)
    return ink.astype(np.float32) / 255


def field_stop(rng: np.random.Generator, side: int, softness: float) -> np.ndarray:
    """A round, rectangular or octagonal opening: 1 inside, falling to 0 over `softness` pixels."""
    centre = side / 2 + rng.uniform(-1, 1, 2) * max(FRAME_SIDE - side, 60) / 2
    y, x = (np.arange(side, dtype=np.float32) - np.float32(at) for at in centre)
    y = y[:, None]
    sides = rng.choice([0, 1, 4, 8], p=[0.35, 0.15, 0.3, 0.2])
    reach = FRAME_SIDE * rng.uniform(0.3, 0.5)
    if sides:
        turn = rng.uniform(0, 2 * np.pi) if sides == 1 or rng.random() < 0.15 else 0
        depth = np.full((side, side), np.inf, np.float32)
        for angle in turn + 2 * np.pi * np.arange(sides) / sides:
            blade = reach * rng.uniform(0.85, 1.1) * (0.5 if sides == 1 else 1)
            depth = np.minimum(depth, blade - float(np.cos(angle)) * x - float(np.sin(angle)) * y)
    else:
        depth = 1.15 * reach - np.sqrt(x**2 + y**2)
    ramp = np.clip(0.5 + depth / softness, 0, 1)
    return ramp * ramp * (3 - 2 * ramp)


def _stiff_path(rng: np.random.Generator, side: int) -> np.ndarray:
    return crossing_path(rng, side, rng.choice([0.02, 0.1, 0.4, 0.9]), rng.uniform(120, 300))


def _rod(points: np.ndarray, radii: float | np.ndarray, side: int) -> np.ndarray:
    """A solid rod's thickness, as a share of its greatest diameter."""
    rod = Vessel(points, np.broadcast_to(radii, len(points)))
    return cast_shadow([rod], (side, side)).thickness / np.float32(2 * np.max(radii))
