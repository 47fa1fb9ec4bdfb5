"""Batches that depend only on the seed and the step, so that a resumed run sees the same ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from angiometry.segmentation.preparation import PREPARATIONS, SIDE_MULTIPLE
from angiometry.training.augmentation import Example, View, cut, framed, varied
from angiometry.training.settings import Settings

Source = Callable[[np.random.Generator, int], View]
"""Makes a random view with the given side."""

Item = TypeVar("Item")


def pick(rng: np.random.Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.integers(len(items)))]


@dataclass(frozen=True)
class Labelled:
    """The source of views for a set of labelled images."""

    examples: Sequence[Example]
    augment: bool = True

    def __call__(self, rng: np.random.Generator, side: int) -> View:
        example = pick(rng, self.examples)
        if self.augment:
            return framed(rng, varied(rng, example, side), chance=0.05)
        return cut(rng, example, side)


@dataclass(frozen=True)
class Batches(Dataset):
    """Item n is step n's inputs, targets and pixel weights."""

    sources: Sequence[tuple[float, Source]]
    """Each with its share of the views."""
    settings: Settings

    def __getitem__(self, step: int) -> tuple[Tensor, ...]:
        rng = np.random.default_rng([self.settings.seed, step])
        shares = np.cumsum([share for share, _ in self.sources])
        # Evenly spaced draws keep each small batch close to the intended mixture.
        draws = (np.arange(self.settings.batch) + rng.random()) / self.settings.batch
        chosen = np.searchsorted(shares / shares[-1], draws)
        crops = [self._crop(rng, self.sources[at][1]) for at in chosen]
        return tuple(torch.from_numpy(np.stack(part)) for part in zip(*crops, strict=True))

    def _crop(self, rng: np.random.Generator, source: Source) -> list[np.ndarray]:
        crop = side = self.settings.crop
        if self.settings.preparation != "local-contrast":
            # The others use statistics of the whole frame, so they come before the cut.
            side = max(crop, self.settings.frame_side // SIDE_MULTIPLE * SIDE_MULTIPLE)
        view = source(rng, side)
        prepared = PREPARATIONS[self.settings.preparation](view.image.astype(np.float32))
        top, left = rng.integers(side - crop + 1, size=2)
        return [
            layer[:, top : top + crop, left : left + crop].astype(np.float32)
            for layer in (prepared, view.target[None], view.weight[None])
        ]
