"""Follows each vessel through crossings and past its side branches."""

from dataclasses import dataclass
from itertools import combinations
from math import cos, log, radians, sqrt

from angiometry.measurement.graph import Arm, Bearing, Graph, Junction, agreement, direction

# Across a crossing, a vessel keeps its heading and its width to within these.
CROSSING_STRAIGHTNESS = cos(radians(35))
CROSSING_WIDTH_RATIO = 1.7
SHALLOWEST_CROSSING_SINE = 0.25
# In choosing the main vessel at a branching: how much straightness counts beside width.
STRAIGHTNESS_WEIGHT = 0.8
SHARPEST_TURN = cos(radians(100))


@dataclass(frozen=True, eq=False)
class Course:
    """One vessel from end to end: a run of branches."""

    pixels: list[int]
    stops: list[tuple[int, Junction]]
    """Each junction on the way, the first and the last too, with its position in `pixels`."""


def resolve_crossings(graph: Graph) -> None:
    """Let vessels that merely overlap pass each other.

    Thinning makes a crossing into one junction of four arms or, at a slant, two of three.
    """
    for junction in graph.junctions():
        if len(junction.arms) == 4:
            _cross(graph, list(junction.arms), None)
        elif len(junction.arms) == 3:
            for link in sorted(junction.arms, key=lambda arm: len(arm.pixels)):
                other = link.twin.junction
                longest = 2 * (junction.radius + other.radius) / SHALLOWEST_CROSSING_SINE
                if other is not junction and len(other.arms) == 3 and len(link.pixels) < longest:
                    arms = [a for a in junction.arms + other.arms if a not in (link, link.twin)]
                    if _cross(graph, arms, link):
                        break


def _cross(graph: Graph, arms: list[Arm], link: Arm | None) -> bool:
    """Join four arms in pairs if they make an X. With a `link`, the first two are at one end."""
    if any(arm.twin in arms for arm in arms):
        return False
    bearings = [graph.bearing(arm) for arm in arms]
    pairings = [(0, 2, 1, 3), (0, 3, 1, 2)] + ([] if link else [(0, 1, 2, 3)])
    fit, (a, b, c, d) = max(
        (min(_in_line(bearings[a], bearings[b]), _in_line(bearings[c], bearings[d])), (a, b, c, d))
        for a, b, c, d in pairings
    )
    if fit < CROSSING_STRAIGHTNESS:
        return False
    one, other = (direction(bearings[i].heading - bearings[j].heading) for i, j in ((a, b), (c, d)))
    cosine = abs(agreement(one, other))
    sine = max(sqrt(max(1 - cosine**2, 0)), SHALLOWEST_CROSSING_SINE)
    radii = (bearings[a].radius + bearings[b].radius + bearings[c].radius + bearings[d].radius) / 2
    between = link.pixels[1:-1] if link else []
    if len(between) > 2.5 * radii / sine + 2:
        return False
    graph.hidden.update(between)
    for arm in arms:
        graph.hidden.update(arm.pixels[: round(1.3 * arm.junction.radius) + 2])
    if link:
        graph.unlink(link)
    graph.join(arms[a], between, arms[b])
    graph.join(arms[c], between, arms[d])
    graph.crossings += 1
    return True


def _in_line(one: Bearing, other: Bearing) -> float:
    """1 for two arms that point straight away from each other, -1 for unlike widths."""
    narrow, wide = sorted((one.radius, other.radius))
    if wide > CROSSING_WIDTH_RATIO * narrow + 0.5:
        return -1
    chord = direction(other.place - one.place)
    return min(
        -agreement(one.heading, other.heading),
        -agreement(one.heading, chord),
        agreement(other.heading, chord),
    )


def courses_of(graph: Graph) -> list[Course]:
    junctions = graph.junctions()
    for junction in junctions:
        if len(junction.arms) > 2:
            _choose_main_vessel(graph, junction)
    arms = [arm for junction in junctions for arm in junction.arms]
    walked: set[Arm] = set()
    # Open courses come first; the arms left over then lie on rings.
    starts = sorted(arms, key=lambda arm: arm.onward is not None)
    return [_walk(arm, walked) for arm in starts if arm not in walked]


def _choose_main_vessel(graph: Graph, junction: Junction) -> None:
    """Pair the two arms that are widest and best in line, and hide the junction's own bulge."""
    headings = {arm: graph.bearing(arm).heading for arm in junction.arms}
    calibres = {arm: _calibre(graph, arm) for arm in junction.arms}

    def merit(pair: tuple[Arm, Arm]) -> float:
        straightness = -agreement(headings[pair[0]], headings[pair[1]])
        return log(calibres[pair[0]] * calibres[pair[1]]) + STRAIGHTNESS_WEIGHT * straightness

    one, other = max(combinations(junction.arms, 2), key=merit)
    if -agreement(headings[one], headings[other]) > SHARPEST_TURN:
        one.onward, other.onward = other, one
    mouth = max(calibre for arm, calibre in calibres.items() if not arm.onward)
    for arm in junction.arms:
        covered = min(junction.radius, 1.5 * mouth) if arm.onward else junction.radius + 1
        graph.hidden.update(arm.pixels[: round(covered) + 1])


def _calibre(graph: Graph, arm: Arm) -> float:
    """An arm's radius, undeceived by a narrowing at its mouth. A short twig counts for less."""
    clear = min(round(arm.junction.radius), len(arm.pixels) // 2)
    radii = sorted([graph.radii[pixel] for pixel in arm.pixels[clear : 20 * clear + 20 : 2]])
    calibre = radii[len(radii) * 2 // 3]
    end = arm.twin.junction
    if len(end.arms) == 1 and not end.at_edge:
        return calibre * min(1, sqrt(len(arm.pixels) / (8 * arm.junction.radius)))
    return calibre


def _walk(first: Arm, walked: set[Arm]) -> Course:
    course = Course(first.pixels[:1], [(0, first.junction)])
    arm: Arm | None = first
    while arm and arm not in walked:
        walked.update((arm, arm.twin))
        course.pixels.extend(arm.pixels[1:])
        course.stops.append((len(course.pixels) - 1, arm.twin.junction))
        arm = arm.twin.onward
    return course
