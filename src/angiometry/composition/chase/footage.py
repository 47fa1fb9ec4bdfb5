"""A run as the stitcher reads it: one frame at a time, since a whole stack may fill the memory."""

from dataclasses import dataclass

import cv2
import numpy as np

from angiometry.arrays import as_image
from angiometry.composition.chase import views
from angiometry.composition.chase.overlays import find_overlays
from angiometry.threads import on_all_cores

# Frames are aligned at about this side. They are searched and levelled at half of it, unless that
# would leave too little.
FINE_SIDE = 200
LEAST_HALVED_SIDE = 140
SAMPLED_FRAMES = 8
# Of the way from black to white: added before a logarithm, so that black does not become infinite.
BLACK_LIFT = 0.02


@dataclass(frozen=True, eq=False)
class Footage:
    """Frames that are cropped to the box around their field."""

    stack: np.ndarray
    """A view of the caller's array, in its own type and perhaps in colour."""
    corner: tuple[int, int]
    """The crop's first (x, y) in the whole frame."""
    field: np.ndarray
    """True where the patient shows: exposed, and under no caption."""
    black: float
    white: float

    @property
    def zero(self) -> float:
        """The grey value that stands for no light at all."""
        return self.black - BLACK_LIFT * (self.white - self.black)

    def __len__(self) -> int:
        return len(self.stack)

    def light(self, index: int, factor: int = 1) -> np.ndarray:
        """A frame as positive float32, in which exposure and iodine are factors."""
        small = views.shrunk(as_image(self.stack[index]), factor)
        light = np.subtract(small, self.zero, dtype=np.float32)
        return np.maximum(light, BLACK_LIFT / 2 * (self.white - self.zero), out=light)


def evenly_spaced(stack: np.ndarray, most: int) -> list[np.ndarray]:
    """Views of frames from the first to the last."""
    chosen = np.linspace(0, len(stack) - 1, min(len(stack), most)).round().astype(int)
    return [stack[index] for index in chosen]


def sampled(stack: np.ndarray) -> np.ndarray:
    """A few grey frames from all over the run."""
    return np.stack([as_image(frame) for frame in evenly_spaced(stack, SAMPLED_FRAMES)])


def footage_of(stack: np.ndarray, field: np.ndarray) -> Footage:
    left, top, width, height = cv2.boundingRect(field.view(np.uint8))
    crop = np.s_[top : top + height, left : left + width]
    samples = sampled(stack)
    inside = field.view(np.uint8)
    lows, highs = zip(*(cv2.minMaxLoc(frame, inside)[:2] for frame in samples), strict=True)
    black, white = min(0, *lows), max(highs)
    clear = field & ~find_overlays(samples, field, black, white)
    return Footage(stack[:, *crop], (left, top), clear[crop], black, white)


def reduced(footage: Footage) -> tuple[views.Views, views.Views]:
    """The frames' fine details, and their coarse logarithms, from one pass over the run."""
    side = np.sqrt(np.count_nonzero(footage.field))
    factor = max(1, round(side / FINE_SIDE))
    halving = 2 if side / factor >= LEAST_HALVED_SIDE else 1
    fine_field = views.shrunk_field(footage.field, factor)
    coarse_field = views.shrunk_field(fine_field, halving)
    fine = np.empty((len(footage), *fine_field.shape), np.float32)
    coarse = np.empty((len(footage), *coarse_field.shape), np.float32)
    band_pass = views.BandPass(fine_field)

    def reduce(index: int) -> tuple[np.ndarray, np.ndarray]:
        log = np.log(footage.light(index, factor))
        return band_pass(log), views.shrunk(log, halving)

    for index, both in enumerate(on_all_cores(reduce, range(len(footage)))):
        fine[index], coarse[index] = both
    logs = views.Views(coarse, coarse_field, factor * halving)
    return views.Views(fine, fine_field, factor), logs
