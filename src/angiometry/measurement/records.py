"""Turns centre lines on square pixels into records in the user's pixels and unit."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, Self

import numpy as np

from angiometry.arrays import Spacing
from angiometry.datatypes.tree import Branch, Node, NodeKind, Occlusion, Stenosis
from angiometry.measurement.centrelines import Centrelines
from angiometry.measurement.graph import Junction
from angiometry.measurement.occlusions import Gap
from angiometry.measurement.pixels import as_rows, square_shape
from angiometry.measurement.stenoses import Narrowing


@dataclass(frozen=True, eq=False)
class Ruler:
    unit: Literal["mm", "px"]
    aspect: float
    pixel: float
    """A square pixel's side, in the unit."""
    shrink: np.ndarray
    """Factors on (x, y) that lead back to the user's pixels."""

    @classmethod
    def of(cls, shape: tuple[int, ...], spacing: Spacing | None, pixel_aspect: float) -> Self:
        aspect = spacing[0] / spacing[1] if spacing else pixel_aspect
        shrink = np.divide(shape, square_shape(shape, aspect))[::-1]
        pixel = min(spacing) if spacing else min(float(aspect), 1.0)
        return cls("mm" if spacing else "px", aspect, pixel, shrink)

    def points(self, places: np.ndarray | complex) -> np.ndarray:
        return (as_rows(np.asarray(places)) + 0.5) * self.shrink - 0.5


class Survey:
    """The courses, cut into numbered branches at their junctions."""

    def __init__(self, lines: Centrelines, ruler: Ruler) -> None:
        self._lines, self._ruler = lines, ruler
        self.distances = lines.curves.distances(lines.places)
        self._points = ruler.points(lines.places)
        self._way = self.distances * ruler.pixel
        self._diameters = lines.diameters * ruler.pixel
        self._nodes: dict[Junction, Node] = {}
        spans = [
            (start + first, start + last, one, other)
            for start, course in zip(lines.curves.starts.tolist(), lines.courses, strict=False)
            for (first, one), (last, other) in pairwise(course.stops)
        ]
        self._firsts = np.array([span[0] for span in spans])
        lasts = np.array([span[1] for span in spans])
        lengths = self._way[lasts] - self._way[self._firsts]
        means = np.add.reduceat(self._diameters, self._firsts) / np.diff(
            self._firsts, append=len(self._way)
        )
        least = np.minimum.reduceat(self._diameters, self._firsts)
        greatest = np.maximum.reduceat(self._diameters, self._firsts)
        chords = np.abs(lines.places[lasts] - lines.places[self._firsts]) * ruler.pixel
        # A loop's ends meet. Its chord is taken as one diameter, which keeps the ratio finite.
        tortuosities = np.maximum(lengths / np.maximum(chords, means), 1)
        figures = np.column_stack([lengths, means, least, greatest, tortuosities]).tolist()
        self.branches = tuple(
            Branch(
                number,
                self._node(one, first),
                self._node(other, last),
                self._points[first : last + 1],
                self._way[first : last + 1] - self._way[first],
                self._diameters[first : last + 1],
                *figures[number - 1],
            )
            for number, (first, last, one, other) in enumerate(spans, 1)
        )
        self.nodes = tuple(self._nodes.values())

    def share_thinner_than(self, diameter: float) -> float:
        steps = np.diff(self._way).clip(0)
        return float(steps @ (self._diameters[1:] < diameter) / (steps.sum() or 1))

    def stenosis(self, narrowing: Narrowing) -> Stenosis:
        at, shown = narrowing.at, narrowing.shown
        references = narrowing.references * self._ruler.pixel
        least, reference = float(self._diameters[at]), float(references[at - shown.start])
        x, y = self._points[at].tolist()
        return Stenosis(
            x=x,
            y=y,
            branch=self._branch_at(at),
            percent=100 * (1 - least / reference),
            least_diameter=least,
            reference_diameter=reference,
            length=float(np.ptp(self._way[narrowing.lesion])),
            distances=self._way[shown] - self._way[at],
            diameters=self._diameters[shown],
            references=references,
        )

    def occlusion(self, gap: Gap) -> Occlusion:
        stump = gap.stump
        x, y = self._ruler.points(stump.tip).tolist()
        gap_length = resumes_at = None
        if gap.resumes:
            gap_length = abs(gap.resumes.tip - stump.tip) * self._ruler.pixel
            resumes_at = tuple(self._ruler.points(gap.resumes.tip).tolist())
        diameter = stump.diameter * self._ruler.pixel
        return Occlusion(x, y, self._branch_at(stump.at), diameter, gap_length, resumes_at)

    def _branch_at(self, index: int) -> int:
        return int(np.searchsorted(self._firsts, index, "right"))

    def _node(self, junction: Junction, index: int) -> Node:
        if junction not in self._nodes:
            x, y = self._points[index].tolist()
            self._nodes[junction] = Node(len(self._nodes) + 1, x, y, _kind(junction))
        return self._nodes[junction]


def _kind(junction: Junction) -> NodeKind:
    if len(junction.arms) == 1:
        return "edge" if junction.at_edge else "end"
    return "loop" if len(junction.arms) == 2 else "branching"
