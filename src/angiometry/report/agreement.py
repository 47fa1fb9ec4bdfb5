"""A reader study's `agreement.html`."""

from typing import Any

import numpy as np
from markupsafe import Markup

from angiometry.report.pages import render
from angiometry.report.plots import Axis, Series, plot

# Of the scores' range: how far apart the readers' dots are set, so that equal scores all show.
OFFSET = 0.012


def agreement_page(record: dict[str, Any]) -> str:
    return render(
        "agreement.html",
        record=record,
        score_plots={view["view"]: _score_plot(view) for view in record["views"] if view["icc"]},
        correlation_plots=[_correlation_plot(one) for one in record["correlations"]],
    )


def _score_plot(view: dict[str, Any]) -> Markup:
    table = np.array(list(view["scores"].values()))
    table = table[np.isfinite(table).all(axis=1)]
    means, ends = table.mean(axis=1), [table.min(), table.max()]
    offsets = OFFSET * np.ptp(table) * (np.arange(table.shape[1]) - (table.shape[1] - 1) / 2)
    dots = [
        Series(means + offsets[at], table[:, at], "dots", reader, colour=at)
        for at, reader in enumerate(view["readers"])
    ]
    return plot(
        [Series(ends, ends, "dashes", colour=2), *dots],
        Axis("the case's mean score"),
        Axis("each reader's score"),
    )


def _correlation_plot(correlation: dict[str, Any]) -> Markup:
    values, medians = np.transpose(list(correlation["points"].values()))
    ends = np.array([values.min(), values.max()])
    line = Series(ends, correlation["intercept"] + correlation["slope"] * ends, "dashes", colour=1)
    return plot(
        [line, Series(values, medians, "dots")], Axis(correlation["column"]), Axis("median score")
    )
