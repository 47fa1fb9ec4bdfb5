"""Thins a mask to chains of single pixels.

Each pixel carries a code whose bits are its eight neighbours. Thinning only ever touches the rim
and updates the codes around it, so its cost follows the vessels' area, however wide they are.
"""

from dataclasses import dataclass

import cv2
import numpy as np

# (x, y), clockwise from straight up.
NEIGHBOURS = np.array([(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)])
BITS = (1 << np.arange(8)).astype(np.uint8)
SURROUNDED = 255
# A hole this small is a flaw in the mask, not the space between two vessels.
PINHOLE_AREA = 16


@dataclass(frozen=True, eq=False)
class Skeleton:
    places: np.ndarray
    """(n,) complex."""
    chains: list[list[int]]
    """Indices into `places`, each from one end or fork to the next. Forks are shared."""


def without_pinholes(mask: np.ndarray) -> np.ndarray:
    """The mask as 0 and 1 in bytes, with its tiniest holes filled."""
    solid = mask.astype(np.uint8)
    outlines, _ = cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    # A hole's outline runs the other way round, which makes its area positive.
    holes = [ring for ring in outlines if 0 < cv2.contourArea(ring, oriented=True) <= PINHOLE_AREA]
    for hole in holes:
        cv2.fillPoly(solid, [hole], 1)
    return solid


def skeleton_of(solid: np.ndarray) -> Skeleton:
    """`solid` comes from `without_pinholes`: a hole of one pixel would pass for a vessel's own."""
    framed = cv2.copyMakeBorder(solid, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    width = framed.shape[1]
    steps = NEIGHBOURS @ (1, width)
    pixels, codes = _thinned(framed, steps)
    rows, columns = np.divmod(pixels, width)
    numbers = np.empty(framed.size, np.int32)
    numbers[pixels] = np.arange(len(pixels))
    links = np.where(_LINKED[codes], numbers[pixels[:, None] + steps], -1)
    return Skeleton(columns - 1 + 1j * (rows - 1), _chains(links))


def _thinned(framed: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat indices and the codes of the pixels that Guo and Hall's thinning leaves."""
    weights = np.zeros((3, 3), np.float32)
    weights[NEIGHBOURS[:, 1] + 1, NEIGHBOURS[:, 0] + 1] = BITS
    codes = cv2.filter2D(framed, -1, weights, borderType=cv2.BORDER_CONSTANT).ravel()
    rim = np.flatnonzero(framed.ravel().view(bool) & (codes != SURROUNDED))
    inner = framed.ravel().view(bool) & (codes == SURROUNDED)
    turn = idle = 0
    while idle < 2:
        going = _REMOVABLE[turn].take(codes.take(rim))
        gone, parts = rim[going], [rim[~going]]
        turn, idle = 1 - turn, 0 if len(gone) else idle + 1
        for step, bit in zip(steps, BITS, strict=True):
            beside = gone - step
            before = codes.take(beside)
            codes[beside] = before - bit
            parts.append(beside[before == SURROUNDED])
        rim = np.concatenate(parts)
    inner &= codes == SURROUNDED
    pixels = np.concatenate([rim, np.flatnonzero(inner)])
    pixels.sort()
    return pixels, codes[pixels]


def _chains(links: np.ndarray) -> list[list[int]]:
    """Walk from each end and fork to the next, then round the rings that have neither."""
    degrees = (links >= 0).sum(axis=1)
    # Within a chain, the sum of a pixel's two neighbours less the one behind is the one ahead.
    sums = links.clip(0).sum(axis=1).tolist()
    unwalked = (degrees == 2).tolist()
    stops = np.flatnonzero(degrees != 2)
    chains, arrivals = [], set()

    def walk(behind: int, here: int) -> None:
        chain = [behind, here]
        while unwalked[here]:
            unwalked[here] = False
            behind, here = here, sums[here] - behind
            chain.append(here)
        arrivals.add((here, behind))
        chains.append(chain)

    for stop, neighbours in zip(stops.tolist(), links[stops].tolist(), strict=True):
        for first in neighbours:
            if first >= 0 and (stop, first) not in arrivals:
                walk(stop, first)
    for seam in np.flatnonzero(unwalked).tolist():
        if unwalked[seam]:
            unwalked[seam] = False
            walk(seam, int(links[seam].max()))
    return chains


def _rules() -> tuple[np.ndarray, np.ndarray]:
    """For each code: may the pixel go in either half-step, and which neighbours is it linked to."""
    around = np.arange(256)[:, None] & BITS > 0
    sides, corners = around[:, ::2], around[:, 1::2]
    next_sides = np.roll(sides, -1, axis=1)
    connects_nothing = (~sides & (corners | next_sides)).sum(axis=1) == 1
    pairs = np.minimum((sides | corners).sum(axis=1), (corners | next_sides).sum(axis=1))
    up, up_right, right, down_right, down, down_left, left, up_left = around.T
    sheltered = np.array(
        [(down | down_left | ~up_left) & left, (up | up_right | ~down_right) & right]
    )
    # A corner is no link where a side leads to it too; that would make a fork of every bend.
    linked = around.copy()
    linked[:, 1::2] &= ~sides & ~next_sides
    return connects_nothing & (pairs >= 2) & (pairs <= 3) & ~sheltered, linked


_REMOVABLE, _LINKED = _rules()
