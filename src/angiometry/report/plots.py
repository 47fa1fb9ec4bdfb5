"""Small plots as inline SVG, which cost a page no plotting library and no script."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from angiometry.report.pages import render

WIDTH, HEIGHT = 400, 240
LEFT, RIGHT, TOP, BOTTOM = 52, 388, 10, 200


@dataclass(frozen=True)
class Series:
    x: ArrayLike
    y: ArrayLike
    style: Literal["line", "dashes", "dots"] = "line"
    label: str = ""
    colour: int = 0
    """An index into the page's six colours."""


@dataclass(frozen=True)
class Axis:
    label: str
    limits: tuple[float, float] | None = None
    logarithmic: bool = False
    from_zero: bool = False


def plot(series: Sequence[Series], x_axis: Axis, y_axis: Axis) -> Markup:
    """A figure with a legend for the labelled series."""
    across = _Scale(x_axis, [one.x for one in series], LEFT, RIGHT)
    up = _Scale(y_axis, [one.y for one in series], BOTTOM, TOP)
    drawn = [(one, list(zip(across.place(one.x), up.place(one.y), strict=True))) for one in series]
    frame = {
        "width": WIDTH,
        "height": HEIGHT,
        "left": LEFT,
        "right": RIGHT,
        "top": TOP,
        "bottom": BOTTOM,
    }
    return Markup(render("plot.html", drawn=drawn, across=across, up=up, **frame))


class _Scale:
    """Takes an axis's values to positions in the drawing."""

    def __init__(self, axis: Axis, values: list[ArrayLike], start: float, end: float) -> None:
        self.axis, self.start, self.end = axis, start, end
        spread = self._linear(axis.limits or np.concatenate([np.ravel(one) for one in values]))
        low, high = (spread.min(), spread.max()) if spread.size else (0, 1)
        margin = 0 if axis.limits else 0.05 * (high - low) or 0.5
        self.low, self.high = 0 if axis.from_zero else low - margin, high + margin

    def place(self, values: ArrayLike) -> list[float]:
        share = (self._linear(values) - self.low) / (self.high - self.low)
        return np.round(self.start + share * (self.end - self.start), 1).tolist()

    def ticks(self) -> list[tuple[float, str]]:
        span = self.high - self.low
        if self.axis.logarithmic:
            decades = 10.0 ** np.arange(np.floor(self.low), self.high + 1)
            values = np.outer(decades, (1, 2, 5) if span < 2.5 else (1,)).ravel()
        else:
            steps = 10 ** np.floor(np.log10(span / 6)) * np.array([1, 2, 5, 10])
            step = steps[span / steps <= 6.001][0]
            values = np.arange(np.floor(self.low / step), self.high / step + 1) * step + 0.0
        values = values[np.abs(self._linear(values) - (self.low + span / 2)) <= span * 0.5001]
        return list(zip(self.place(values), (f"{value:,g}" for value in values), strict=True))

    def _linear(self, values: ArrayLike) -> np.ndarray:
        array = np.asarray(values, float)
        return np.log10(array) if self.axis.logarithmic else array
