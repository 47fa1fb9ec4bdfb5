"""A measured vessel tree. Places are (x, y) in pixels; every length is in the tree's `unit`."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

NodeKind = Literal["end", "edge", "branching", "loop"]


@dataclass(frozen=True)
class Node:
    """Where a branch stops: a free end, the field's edge, a branching, or a closed loop's seam."""

    number: int
    x: float
    y: float
    kind: NodeKind


@dataclass(frozen=True, eq=False)
class Branch:
    """A vessel from one node to the next. It runs on through crossings."""

    number: int
    """Counted from 1."""
    start: Node
    end: Node
    points: np.ndarray = field(repr=False)
    """(n, 2): the centre line as (x, y)."""
    distances: np.ndarray = field(repr=False)
    """(n,): each point's way from the start."""
    diameters: np.ndarray = field(repr=False)
    """(n,): interpolated where another vessel hides the walls."""
    length: float
    mean_diameter: float
    least_diameter: float
    greatest_diameter: float
    tortuosity: float
    """Length over the straight distance between the ends: 1 for a straight vessel."""


@dataclass(frozen=True, eq=False)
class Stenosis:
    """A narrowing, placed at its narrowest point."""

    x: float
    y: float
    branch: int
    percent: float
    """Of the diameter, not of the area."""
    least_diameter: float
    reference_diameter: float
    """What the diameter would be here without the narrowing."""
    length: float
    distances: np.ndarray = field(repr=False)
    """(n,): along the vessel, 0 at the narrowest point."""
    diameters: np.ndarray = field(repr=False)
    references: np.ndarray = field(repr=False)


@dataclass(frozen=True)
class Occlusion:
    """A possible occlusion, placed where a wide vessel ends abruptly."""

    x: float
    y: float
    branch: int
    diameter: float
    """Just before the end."""
    gap_length: float | None
    """None where the vessel does not resume."""
    resumes_at: tuple[float, float] | None


@dataclass(frozen=True, eq=False)
class Tree:
    """The vessels of one mask."""

    unit: Literal["mm", "px"]
    length: float
    density: float
    """The share of the field that vessels cover, in 0..1."""
    branch_count: int
    branching_count: int
    crossing_count: int
    thin_share: float
    """The share of the length, in 0..1, that is narrower than `thin_below`."""
    thin_below: float
    nodes: tuple[Node, ...] = field(repr=False)
    branches: tuple[Branch, ...] = field(repr=False)
    stenoses: tuple[Stenosis, ...] = field(repr=False)
    """The worst first."""
    occlusions: tuple[Occlusion, ...] = field(repr=False)
    """The widest first."""
