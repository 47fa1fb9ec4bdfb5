"""The shipped network's diet: real labels, drawn vessels, and things that are no vessels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from angiometry.simulation import anatomy, decoys, scenes
from angiometry.simulation.decoys import log_uniform
from angiometry.training.augmentation import Example, View, framed, varied
from angiometry.training.batches import Source, pick

# Drawing costs as much as learning, so each shape is kept and shown in many ways.
SHAPES, CHESTS = 2000, 200
DECOY_WEIGHT = 2
THROAT_WEIGHT = 8


@dataclass(frozen=True)
class Chest:
    """Real chest frames, with drawn devices and ribs laid over a share of them."""

    examples: Sequence[Example]
    cluttered: float

    def __call__(self, rng: np.random.Generator, side: int) -> View:
        view = varied(rng, pick(rng, self.examples), side)
        if rng.random() > self.cluttered:
            return framed(rng, view, chance=0.04)
        view = _cluttered(rng, view, catheter=0.6, wire=0.35, balloon=0.3, sternum=0.2, ribs=0.12)
        return framed(rng, view, chance=0.35)


@dataclass(frozen=True)
class Bones:
    """Radiographs without vessels. Much of each is air, so the busiest of three cuts is taken."""

    examples: Sequence[Example]

    def __call__(self, rng: np.random.Generator, side: int) -> View:
        views = (varied(rng, pick(rng, self.examples), side) for _ in range(3))
        return framed(rng, max(views, key=lambda view: _busyness(view.image)))


@dataclass(frozen=True)
class Eager:
    """Another source, in which a missed vessel pixel costs more."""

    source: Source
    weight: float

    def __call__(self, rng: np.random.Generator, side: int) -> View:
        view = self.source(rng, side)
        return replace(view, weight=view.weight * (1 + (self.weight - 1) * view.target))


def phantom(rng: np.random.Generator, side: int) -> View:
    """Drawn tubes or a tree on a plain ground, down to test images with no blur and no noise."""
    figure = _figure(rng, "tubes" if rng.random() < 0.85 else "tree", side)
    vessels = scenes.filled(rng, figure, log_uniform(rng, 0.15, 2.5), flat=rng.random() < 0.5)
    if rng.random() < 0.3:
        vessels *= scenes.casing(rng, figure)
    view = _labelled(scenes.plain_backdrop(rng, side) * vessels, figure)
    if rng.random() < 0.3:
        return _exposed(rng, view, rng.choice([1e3, 1e4, 1e9, 1e9]), sharp=True)
    return _exposed(rng, view, log_uniform(rng, 100, 1e5))


@dataclass(frozen=True)
class DrawnLeg:
    """Drawn arteries over radiographs, half of them faint."""

    radiographs: Sequence[np.ndarray]

    def __call__(self, rng: np.random.Generator, side: int) -> View:
        cuts = (
            scenes.backdrop(rng, pick(rng, self.radiographs), side, log_uniform(rng, 0.8, 3.5))
            for _ in range(3)
        )
        other, _, ground = sorted(cuts, key=_busyness)
        if rng.random() < 0.3:  # There are few radiographs, and two together make a new one.
            ground = _turned(ground, int(rng.integers(8))) * other ** rng.uniform(0.3, 1)
        if rng.random() < 0.15:
            kind, contrast = "tree", 0.0
        elif rng.random() < 0.12:
            kind, contrast = "tubes", log_uniform(rng, 0.15, 1.2)
        elif rng.random() < 0.6:
            kind, contrast = "tree", log_uniform(rng, 0.06, 0.18)
        else:
            kind, contrast = "tree", log_uniform(rng, 0.15, 1.2)
        figure = _figure(rng, kind, side)
        light = ground * scenes.filled(rng, figure, contrast, rng.random() < 0.1)
        view = _labelled(light, figure) if contrast else _bare(light)
        view = _cluttered(rng, view, wire=0.06, hollow=0.04, ribs=0.05)
        return _exposed(rng, view, log_uniform(rng, 500, 8000))


@dataclass(frozen=True)
class DrawnChest:
    """In a chest an even tube is a catheter, so every drawn one has branches or a stenosis."""

    frames: Sequence[np.ndarray]

    def __call__(self, rng: np.random.Generator, side: int) -> View:
        light = scenes.backdrop(rng, pick(rng, self.frames), side, log_uniform(rng, 0.8, 1.4))
        kind, faintest = ("tree", 0.08) if rng.random() < 0.7 else ("narrowed", 0.3)
        figure = _figure(rng, kind, side)
        light = light * scenes.filled(rng, figure, log_uniform(rng, faintest, 1.2))
        view = _cluttered(rng, _labelled(light, figure), wire=0.15, hollow=0.15, ribs=0.1)
        return _exposed(rng, view, log_uniform(rng, 4000, 80000))


def drawn_ribs(rng: np.random.Generator, side: int) -> View:
    """Broad, soft bones, which are told from a wide vessel only by their company."""
    light = scenes.backdrop(
        rng, _drawn_chest(rng.integers(CHESTS)), side, log_uniform(rng, 0.9, 1.6)
    )
    view = _bare(_turned(light, int(rng.integers(8))))
    if rng.random() < 0.4:
        figure = _figure(rng, "tree", side)
        view = _labelled(view.image * scenes.filled(rng, figure, log_uniform(rng, 0.2, 1)), figure)
    return _exposed(rng, view, log_uniform(rng, 800, 20000))


def _busyness(image: np.ndarray) -> float:
    return float(np.abs(cv2.Laplacian(cv2.blur(image, (4, 4))[::4, ::4], -1)).mean())


def _labelled(light: np.ndarray, figure: scenes.Figure) -> View:
    weight = np.where(figure.throats, np.float32(THROAT_WEIGHT), np.float32(1))
    return View(light, figure.coverage.astype(np.float32), weight)


def _bare(light: np.ndarray) -> View:
    return View(light, np.zeros_like(light), np.ones_like(light))


def _exposed(rng: np.random.Generator, view: View, photons: float, sharp: bool = False) -> View:
    image = scenes.photograph(rng, view.image, photons, sharp).astype(np.float32)
    if not sharp and rng.random() < 0.25:  # Many machines enhance edges.
        detail = image - cv2.GaussianBlur(image, (0, 0), log_uniform(rng, 1.5, 10))
        image = (image + rng.uniform(0.3, 2) * detail).clip(0, 255)
    return framed(rng, View(image / max(image.max(), 1), view.target, view.weight), chance=0.1)


def _cluttered(rng: np.random.Generator, view: View, **chances: float) -> View:
    for kind in [kind for kind, chance in chances.items() if rng.random() < chance]:
        density = _drawn_decoy(kind, rng.integers(SHAPES // 3), len(view.image))
        density = _turned(density, int(rng.integers(8))).astype(np.float32) * rng.uniform(0.75, 1.3)
        on_decoy = (density > 0.03) & (kind != "ribs")
        weight = np.where(on_decoy, np.maximum(view.weight, DECOY_WEIGHT), view.weight)
        view = replace(view, image=view.image * np.exp(-density), weight=weight)
    return view


def _figure(rng: np.random.Generator, kind: str, side: int) -> scenes.Figure:
    figure, turn = _drawn_figure(kind, rng.integers(SHAPES), side), int(rng.integers(8))
    layers = (figure.depth, figure.coverage, figure.throats)
    return scenes.Figure(*(_turned(layer, turn) for layer in layers))


def _turned(layer: np.ndarray, turn: int) -> np.ndarray:
    """One of a square's eight symmetries."""
    return np.ascontiguousarray(np.rot90(layer.T if turn >= 4 else layer, turn))


@lru_cache(maxsize=CHESTS)
def _drawn_chest(seed: int) -> np.ndarray:
    rng = np.random.default_rng([seed, *b"chest"])
    grid = anatomy.Grid((512, 512), rng.uniform(0.25, 0.45), tuple(rng.uniform(180, 330, 2)))
    soft = anatomy.heart_and_diaphragm(grid, rng.random(), rng.uniform(-15, 15))
    light = np.exp(-rng.uniform(0.7, 1.6) * anatomy.chest(rng, grid) - rng.uniform(0.3, 1.5) * soft)
    return np.rint(255 * light.clip(0, 1)).astype(np.uint8)


@lru_cache(maxsize=3 * SHAPES)
def _drawn_figure(kind: str, seed: int, side: int) -> scenes.Figure:
    rng = np.random.default_rng([seed, *kind.encode()])
    if kind == "tree":
        return scenes.draw_tree(rng, side)
    return scenes.draw_tubes(rng, side, healthy=kind == "tubes")


@lru_cache(maxsize=2 * SHAPES)
def _drawn_decoy(kind: str, seed: int, side: int) -> np.ndarray:
    rng = np.random.default_rng([seed, *kind.encode()])
    if kind == "ribs":
        density = decoys.ribs(rng, side)
    elif kind == "sternum":
        density = decoys.sternal_wires(rng, side)
    elif kind in ("wire", "balloon"):
        density = decoys.wire(rng, side, with_balloon=kind == "balloon")
    else:
        density = decoys.catheter(rng, side, hollow=kind == "hollow")
    return cv2.GaussianBlur(density, (0, 0), rng.uniform(0.5, 1.3)).astype(np.float16)
