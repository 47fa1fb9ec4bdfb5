"""What comparing masks with labels gives."""

from dataclasses import dataclass

import numpy as np

SCORES = {
    "dice": "Dice",
    "iou": "IoU",
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "auc": "AUC",
    "average_precision": "AP",
    "centreline_dice": "clDice",
    "dimension_error": "Fractal dimension error",
}
"""Each score's name in files, and its title."""


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval, which is None where there are too few patients."""

    mean: float | None
    low: float | None
    high: float | None
    images: int
    """How many images have this score."""


@dataclass(frozen=True, eq=False)
class Curves:
    """Over the pixels of all the images together."""

    false_positive_rate: np.ndarray
    true_positive_rate: np.ndarray
    precision: np.ndarray
    recall: np.ndarray


@dataclass(frozen=True, eq=False)
class Summary:
    """One method on one group of images."""

    method: str
    group: str | None
    """None for all the images."""
    patients: int
    scores: dict[str, Estimate]
    gains: dict[str, Estimate]
    """Over the first method, image by image. Empty for the first method itself."""
    curves: Curves | None
    """None for a method that gives no probabilities."""


@dataclass(frozen=True, eq=False)
class Miss:
    """An image on which some method did badly, with every method's mask and Dice."""

    name: str
    image: np.ndarray
    truth: np.ndarray
    masks: dict[str, np.ndarray]
    dice: dict[str, float]


@dataclass(frozen=True, eq=False)
class Evaluation:
    rows: list[dict[str, str | float]]
    """One for each image and method: image, patient, group, method and the scores."""
    summaries: list[Summary]
    worst: list[Miss]
    grouped_by: str | None

    def overall(self, method: str | None = None) -> dict[str, Estimate]:
        """A method's scores on all the images; by default the first method's."""
        return next(one.scores for one in self.summaries if method in (None, one.method))
