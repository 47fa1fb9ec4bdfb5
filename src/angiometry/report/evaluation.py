"""An evaluation's page, with plots and error overlays."""

import cv2
import numpy as np
from markupsafe import Markup

from angiometry.arrays import resized
from angiometry.datatypes.evaluation import SCORES, Curves, Evaluation, Miss
from angiometry.report.pages import picture_uri, render
from angiometry.report.pictures import VESSEL, display_range, for_display
from angiometry.report.plots import Axis, Series, plot

FALSE, MISSED = (255, 59, 48), (255, 204, 0)
OVERLAY_SIDE = 800
# Vessels are a small share of an image, so the whole ROC curve lies close to its left edge.
LEAST_RATE = 1e-4
MOST_GROUPS_PLOTTED = 6


def error_overlay(image: np.ndarray, mask: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """RGB: a light tint where the mask is right, and strong colours for its two kinds of error."""
    grey = for_display(image, display_range(image, np.ones_like(truth)))
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
    picture[mask & truth] = 0.75 * picture[mask & truth] + 0.25 * np.array(VESSEL)
    picture[mask & ~truth], picture[truth & ~mask] = FALSE, MISSED
    return picture


def evaluation_page(evaluation: Evaluation) -> str:
    overall = [one for one in evaluation.summaries if one.group is None]
    grouped = [one for one in evaluation.summaries if one.group is not None]
    plots = _plots("", {one.method: one.curves for one in overall})
    for method in (one.method for one in overall):
        curves = {str(one.group): one.curves for one in grouped if one.method == method}
        plots |= _plots(f": {method}, by {evaluation.grouped_by}", curves)
    return render(
        "evaluation.html",
        titles=SCORES,
        overall=overall,
        grouped=grouped,
        grouped_by=evaluation.grouped_by,
        plots=plots,
        worst=[(miss, _overlays(miss)) for miss in evaluation.worst],
        colours={"found": VESSEL, "marked, but not in the label": FALSE, "missed": MISSED},
    )


def _plots(subject: str, curves: dict[str, Curves | None]) -> dict[str, Markup]:
    roc, precision_recall = [], []
    for colour, (label, curve) in enumerate(curves.items()):
        if curve:
            shown = label if len(curves) <= MOST_GROUPS_PLOTTED or not subject else ""
            rates = np.geomspace(LEAST_RATE, 1, 80)
            found = np.interp(rates, curve.false_positive_rate, curve.true_positive_rate)
            roc.append(Series(rates, found, label=shown, colour=colour))
            precision_recall.append(
                Series(curve.recall, curve.precision, label=shown, colour=colour)
            )
    if not roc:
        return {}
    sensitivity = Axis("Sensitivity", (0, 1))
    return {
        f"ROC{subject}": plot(roc, Axis("1 - specificity", (LEAST_RATE, 1), True), sensitivity),
        f"Precision and recall{subject}": plot(
            precision_recall, sensitivity, Axis("Precision", (0, 1))
        ),
    }


def _overlays(miss: Miss) -> dict[str, str]:
    scale = min(1, OVERLAY_SIDE / min(miss.image.shape))
    shape = tuple(round(side * scale) for side in miss.image.shape)
    return {
        method: picture_uri(resized(error_overlay(miss.image, mask, miss.truth), shape))
        for method, mask in miss.masks.items()
    }
