"""The skeleton as junctions and the arms between them, rid of what thinning adds."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from angiometry.measurement.pixels import at_pixels
from angiometry.measurement.skeleton import Skeleton

# An arm is a spur unless it stands out from its parent's wall by this many radii, and pixels.
SPUR_RADII = 1.0
SPUR_PX = 4.0
SHORTEST_PIECE_PX = 6
# The slope at which a blunt end narrows. A taper's is less.
BLUNT_SLOPE = 0.45
# Below this radius, thinning takes less than a pixel off an end.
WIDE_END_PX = 3.0
# A vessel that stops this near the field's edge leaves the field.
EDGE_TOLERANCE_PX = 3.0


@dataclass(eq=False, slots=True)
class Junction:
    """Where arms meet, or where a single one ends."""

    place: complex
    radius: float
    arms: list["Arm"] = field(default_factory=list)
    at_edge: bool = False


@dataclass(eq=False, slots=True)
class Arm:
    """A stretch of skeleton, as seen from one of its two junctions."""

    junction: Junction
    pixels: list[int]
    twin: Self = field(init=False, repr=False)
    """The same stretch from its other end."""
    onward: Self | None = field(default=None, repr=False)
    """The junction's other arm that belongs to the same vessel."""


@dataclass(frozen=True, slots=True)
class Bearing:
    """An arm where it has come clear of its junction."""

    place: complex
    heading: complex
    radius: float


class Graph:
    def __init__(self, skeleton: Skeleton, radii: np.ndarray, clearances: np.ndarray) -> None:
        """`radii` and `clearances` are each pixel's way to the wall and to the field's edge."""
        self.places: list[complex] = skeleton.places.tolist()
        self.radii: list[float] = radii.tolist()
        self.clearances: list[float] = clearances.tolist()
        self.hidden: set[int] = set()
        """Pixels at which a vessel's own walls cannot be seen."""
        self.bridged: set[int] = set()
        """Pixels at which the image shows a lumen, but the mask does not."""
        self.crossings = 0
        stops = {pixel for chain in skeleton.chains for pixel in (chain[0], chain[-1])}
        at = {pixel: Junction(self.places[pixel], self.radii[pixel]) for pixel in sorted(stops)}
        self._junctions = list(at.values())
        for chain in skeleton.chains:
            self.link(at[chain[0]], chain, at[chain[-1]])

    def junctions(self) -> list[Junction]:
        self._junctions = [junction for junction in self._junctions if junction.arms]
        return self._junctions

    def link(self, start: Junction, pixels: list[int], end: Junction) -> None:
        out, back = Arm(start, pixels), Arm(end, pixels[::-1])
        out.twin, back.twin = back, out
        start.arms.append(out)
        end.arms.append(back)

    def unlink(self, arm: Arm) -> None:
        arm.junction.arms.remove(arm)
        arm.twin.junction.arms.remove(arm.twin)

    def join(self, one: Arm, between: list[int], other: Arm) -> None:
        """Make one stretch of two arms. Their far ends stay the same objects."""
        for arm in (one, other):
            arm.junction.arms.remove(arm)
        out, back = one.twin, other.twin
        if out is other:
            self.link(one.junction, one.pixels + between[::-1] + one.pixels[:1], one.junction)
            return
        shared = not between and one.pixels[0] == other.pixels[0]
        out.pixels = out.pixels + between + other.pixels[shared:]
        back.pixels = out.pixels[::-1]
        out.twin, back.twin = back, out

    def add_pixels(self, start: complex, end: complex, radius: float) -> list[int]:
        """New pixels on a straight line, after `start` and up to `end`."""
        count = max(1, round(abs(end - start)))
        self.places += [start + (end - start) * step / count for step in range(1, count + 1)]
        self.radii += [radius] * count
        self.clearances += [np.inf] * count
        return list(range(len(self.places) - count, len(self.places)))

    def bearing(self, arm: Arm) -> Bearing:
        pixels, last = arm.pixels, len(arm.pixels) - 1
        clear = round(arm.junction.radius) if len(arm.junction.arms) > 1 else 0
        near = min(clear, last // 3)
        far = min(near + 6 + round(2.5 * self.radii[pixels[min(2 * clear, last)]]), last)
        chord = self.places[pixels[far]] - self.places[pixels[near]]
        radii = sorted([self.radii[pixel] for pixel in pixels[near : 2 * far + 1 : 2]])
        return Bearing(self.places[pixels[near]], direction(chord), radii[len(radii) // 2])

    def merge_junctions(self, within_radii: float) -> None:
        """Make one junction of two whose distance is small for their size."""
        for junction in self.junctions():
            while arm := next((a for a in junction.arms if self._is_stub(a, within_radii)), None):
                other = arm.twin.junction
                self.unlink(arm)
                if other is not junction:
                    for moved in other.arms:
                        moved.junction = junction
                    junction.arms, other.arms = junction.arms + other.arms, []
                    junction.place = (junction.place + other.place) / 2
                    junction.radius = max(junction.radius, other.radius)
        self._dissolve()

    def prune(self) -> None:
        while spurs := [end.arms[0] for end in self.junctions() if self._is_spur(end)]:
            for spur in spurs:
                if spur.junction.arms:
                    self.unlink(spur)
            self._dissolve()

    def settle_ends(self, depths: np.ndarray) -> None:
        """Thinning curls into the corners of a blunt end, and stops short of a slanting one.

        `depths` is each pixel's way to the wall.
        """
        for end in self.junctions():
            if len(end.arms) != 1:
                continue
            arm = end.arms[0]
            end.at_edge = self._room(arm.pixels[0]) < EDGE_TOLERANCE_PX
            self._restart(arm, arm.pixels[self._first_on_axis(arm) :])
            if not end.at_edge and end.radius > WIDE_END_PX:
                self._run_to_cap(arm, depths)
            if end.at_edge:
                self._run_to_edge(arm)

    def _first_on_axis(self, arm: Arm) -> int:
        pixels = arm.pixels[: len(arm.pixels) // 2]
        if arm.junction.at_edge:
            clear = (at for at, pixel in enumerate(pixels) if self._room(pixel) > 1.5)
            if first := next(clear, 0):
                return first
        best, best_score = 0, -np.inf
        for at, pixel in enumerate(pixels):
            score = self.radii[pixel] - BLUNT_SLOPE * abs(self.places[pixel] - arm.junction.place)
            if score > best_score:
                best, best_score = at, score
            elif score < best_score - 2:
                break
        return best

    def _run_to_edge(self, arm: Arm) -> None:
        tip, inward = arm.pixels[0], self.bearing(arm)
        behind = arm.pixels[min(len(arm.pixels) - 1, 6 + round(inward.radius))]
        gone = abs(self.places[behind] - inward.place) or 1
        approach = (self.clearances[behind] - self.clearances[tip]) / gone
        way = self.clearances[tip] - 0.5
        if approach > 0.25 and way >= 1:
            end = inward.place - inward.heading * way / min(approach, 1)
            added = self.add_pixels(inward.place, end, self.radii[tip])
            for pixel in added:
                self.clearances[pixel] = 0
            self._restart(arm, added[::-1] + arm.pixels)

    def _run_to_cap(self, arm: Arm, depths: np.ndarray) -> None:
        tip, radius = arm.junction.place, arm.junction.radius
        ray = tip - self.bearing(arm).heading * np.arange(round(radius) + 1)
        is_deep = at_pixels(depths, ray) > radius - 0.6
        if is_deep.all():  # It has no cap, as where it leaves through the image's corner.
            arm.junction.at_edge = self._room(arm.pixels[0]) < radius
        elif (last := int(is_deep.argmin()) - 1) > 0:
            added = self.add_pixels(tip, complex(ray[last]), radius)
            for pixel in added:
                self.clearances[pixel] = self.clearances[arm.pixels[0]]
            self._restart(arm, added[::-1] + arm.pixels)

    def _restart(self, arm: Arm, pixels: list[int]) -> None:
        arm.pixels, arm.twin.pixels = pixels, pixels[::-1]
        arm.junction.place, arm.junction.radius = self.places[pixels[0]], self.radii[pixels[0]]

    def _room(self, pixel: int) -> float:
        return self.clearances[pixel] - self.radii[pixel]

    def _is_stub(self, arm: Arm, within_radii: float) -> bool:
        here, there = arm.junction, arm.twin.junction
        reach = max(2, within_radii * max(here.radius, there.radius))
        if here is there:
            return len(arm.pixels) <= 2 * reach + 1
        return (
            min(len(here.arms), len(there.arms)) > 2
            and max(len(arm.pixels) - 1, abs(here.place - there.place)) <= reach
        )

    def _is_spur(self, end: Junction) -> bool:
        if len(end.arms) != 1:
            return False
        pixels, base = end.arms[0].pixels, end.arms[0].twin.junction
        length = max(len(pixels) - 1, abs(end.place - base.place))
        if len(base.arms) == 1:
            return length < max(SHORTEST_PIECE_PX, self.radii[pixels[len(pixels) // 2]])
        return length + end.radius - base.radius < max(SPUR_PX, SPUR_RADII * base.radius)

    def _dissolve(self) -> None:
        for junction in self.junctions():
            if len(junction.arms) == 2 and junction.arms[0].twin is not junction.arms[1]:
                self.join(junction.arms[0], [], junction.arms[1])


def direction(chord: complex) -> complex:
    return chord / abs(chord) if chord else 1


def agreement(one: complex, other: complex) -> float:
    """The cosine of the angle between two directions."""
    return one.real * other.real + one.imag * other.imag
