"""Follows the table from frame to frame, closely enough for the joint adjustment to take over."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from angiometry.composition.chase import poses as rigid
from angiometry.composition.chase.correlation import Correlator
from angiometry.composition.chase.views import Views
from angiometry.threads import on_all_cores

# The evidence that frames without overlap can reach by chance, and that which leaves no doubt.
CHANCE, SURE = 7.0, 13.5


@dataclass(frozen=True, eq=False)
class Join:
    """Where a frame lies, and how surely: 0 or less for no overlap, 1 or more beyond doubt."""

    pose: np.ndarray
    confidence: float


def track(details: Views) -> Iterator[Join]:
    """The join of each frame after the first, which lies upright at the origin."""
    correlator = Correlator(details.field)
    pose = np.eye(2, 3)
    pairs = pairwise(on_all_cores(correlator.spectra, details.images))
    for shift, evidence in on_all_cores(lambda pair: correlator.match(*pair), pairs):
        pose = rigid.moved(pose, shift * details.factor)
        yield Join(pose, (evidence - CHANCE) / (SURE - CHANCE))
