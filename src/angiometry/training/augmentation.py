"""Random views of a labelled image, as another machine or another day might have shown it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from angiometry.arrays import resized
from angiometry.segmentation.prediction import working_shape
from angiometry.segmentation.preparation import to_unit
from angiometry.simulation.decoys import caption, field_stop, log_uniform, smooth_noise


@dataclass(frozen=True, eq=False)
class Example:
    """A labelled image at the network's scale."""

    image: np.ndarray
    """uint8 or uint16, with vessels dark."""
    target: np.ndarray
    """uint8, from 0 to 255 for vessel."""


@dataclass(frozen=True, eq=False)
class View:
    """Three float32 squares."""

    image: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    """How much each pixel counts in the loss; mostly 1."""


def at_working_scale(image: np.ndarray, target: np.ndarray, frame_side: int) -> Example:
    """An image and its mask or probabilities, scaled as prediction will scale the image."""
    shape = working_shape(image.shape, min(image.shape), frame_side)
    if image.dtype.kind != "u":
        image = np.rint(to_unit(image) * 65535).astype(np.uint16)
    return Example(resized(image, shape), resized(np.rint(target * 255).astype(np.uint8), shape))


def cut(rng: np.random.Generator, example: Example, side: int, warp: bool = False) -> View:
    """A random square. Unwarped, it keeps the detector's own grain and borders."""
    size = np.array(example.image.shape[::-1])
    room = np.maximum(size - side, 0)
    # Overshooting and clipping visits the borders, which uniform corners would hardly ever show.
    corner = np.rint(rng.uniform(-0.15, 1.15, 2).clip(0, 1) * room)
    linear = np.eye(2)
    if warp:
        angle = rng.uniform(-np.pi, np.pi) * (0.15 if rng.random() < 0.7 else 1)
        linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear *= log_uniform(rng, 0.65, 1.35)
    half = np.full(2, (side - 1) / 2)
    to_source = np.column_stack([linear, corner + half - linear @ half])

    def moved(layer: np.ndarray, how: int) -> np.ndarray:
        flags = cv2.WARP_INVERSE_MAP | (how if warp else cv2.INTER_NEAREST)
        return cv2.warpAffine(
            layer, to_source, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT_101
        ).astype(np.float32)

    image = moved(example.image, cv2.INTER_CUBIC) / max(int(example.image.max()), 1)
    return View(image, moved(example.target, cv2.INTER_LINEAR) / 255, np.ones_like(image))


def varied(rng: np.random.Generator, example: Example, side: int) -> View:
    """A random square, often turned, zoomed, mirrored, faded or exposed anew."""
    view = cut(rng, example, side, warp=rng.random() < 0.6)
    if rng.random() < 0.25:
        view = View(*(cv2.flip(layer, 1) for layer in (view.image, view.target, view.weight)))
    image = _faded(rng, view) if rng.random() < 0.08 else view.image
    if rng.random() < 0.3:
        detail = image - cv2.GaussianBlur(image, (0, 0), rng.uniform(0.6, 2.5))
        image = image + rng.uniform(-1, 1.2) * detail
    if rng.random() < 0.7:
        shading = np.exp(rng.uniform(0, 0.15) * smooth_noise(rng, side, 4))
        image = image.clip(1e-3) ** log_uniform(rng, 0.65, 1.55) * shading
    if rng.random() < 0.3:
        grain = smooth_noise(rng, side, int(side * rng.uniform(0.5, 1)))
        image = image + rng.uniform(0, 0.03) * grain
    return replace(view, image=image.clip(0, 1))


def _faded(rng: np.random.Generator, view: View) -> np.ndarray:
    """The image with less contrast agent: vessels move towards their surround, and noise stays."""
    smooth = cv2.GaussianBlur(view.image, (0, 0), 1.2)
    surround = cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, np.ones((25, 25), np.uint8))
    vessels = cv2.blur(cv2.dilate(view.target, np.ones((3, 3), np.uint8)), (3, 3))
    shadow = (cv2.blur(surround, (15, 15)) - smooth).clip(0) * vessels
    return view.image + rng.uniform(0.25, 0.6) * shadow


def framed(rng: np.random.Generator, view: View, chance: float = 0.15) -> View:
    """By `chance` each: collimator blades, the display's own shutter around them, and a caption."""
    image, target, side = view.image, view.target, len(view.image)
    shuttered = rng.random() < chance
    for _ in range(rng.binomial(2, 0.5 if shuttered else chance / 3)):
        opening = field_stop(rng, side, log_uniform(rng, 2, 30))
        image = image * (opening + (1 - opening) * log_uniform(rng, 0.08, 0.7))
        grain = rng.uniform(0, 0.006) * smooth_noise(rng, side, side // 2)
        image = np.rint(255 * (image + (1 - opening) * grain)) / 255
        # Vessels may show through a blade, so the network is not judged there.
        view = replace(view, weight=view.weight * np.where(target > 0.1, opening, 1))
    if shuttered:
        opening = field_stop(rng, side, log_uniform(rng, 0.5, 6))
        if rng.random() < 0.3:
            rim = 4 * opening * (1 - opening)
            image = image * (1 - rng.uniform(-0.5, 1) * cv2.blur(rim, (5, 5)))
        surround = float(rng.choice([0, rng.uniform(0, 0.15), rng.random()], p=[0.5, 0.25, 0.25]))
        image, target = surround + (image - surround) * opening, target * opening
    if rng.random() < chance / 2:
        image = image + (float(rng.choice([0, 0, 1])) - image) * caption(rng, side)
    return View(image.clip(0, 1), target, view.weight)
