"""What a training run does, and each paper's choices."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

from angiometry.errors import InputError
from angiometry.segmentation.preparation import PREPARATIONS, SIDE_MULTIPLE

LENGTHS = ("steps", "epochs", "minutes")


@dataclass(frozen=True)
class Settings:
    """The defaults fine-tune the shipped network."""

    network: str = "small"
    preparation: str = "local-contrast"
    loss: str = "risk+dice"
    start: str = "shipped"
    """Also "scratch", a model folder, or ImageNet weights for a ResNet-34 encoder."""

    minutes: float | None = 8
    epochs: int | None = None
    steps: int | None = None
    """The run's length is one of these three."""

    optimiser: str = "adamw"
    learning_rate: float = 4e-4
    weight_decay: float = 0.02
    anneal: bool = True
    """Warm the rate up, let it fall to 0, and keep a running mean of the weights."""
    batch: int = 4
    crop: int = 320
    augment: bool = True

    frame_side: int = 512
    """The shorter side that images are brought to."""
    tiled: bool = False
    """Predict on tiles of the crop's size."""
    keep_best: str = "dice"
    """The validation score that picks the weights: "dice" or "accuracy"."""
    threshold: str = "half"
    """Or "fractal", for the one that best preserves the fractal dimension."""
    int8: bool = True

    validation_share: float = 0.15
    test_share: float = 0
    folds: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("preparation", self.preparation, PREPARATIONS)
        check_choice("threshold", self.threshold, ("half", "fractal"))
        check_choice("score to keep the best of", self.keep_best, ("dice", "accuracy"))
        if sum(getattr(self, name) is not None for name in LENGTHS) != 1:
            raise InputError("Give the length in one way: as steps, as epochs or as minutes.")
        for name in (*LENGTHS, "learning_rate", "batch"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"The {name.replace('_', ' ')} must be above 0, not {value}.")
        for name in ("crop", "frame_side"):
            if (side := getattr(self, name)) < 2 * SIDE_MULTIPLE or side % SIDE_MULTIPLE:
                raise InputError(
                    f"The {name.replace('_', ' ')} must be a multiple of {SIDE_MULTIPLE} "
                    f"from {2 * SIDE_MULTIPLE} up, like 256, not {side}."
                )
        if not (0 < self.validation_share <= 0.5 and 0 <= self.test_share < 0.5):
            raise InputError("The shares for validation and for testing are below half, like 0.15.")
        if self.folds is not None and self.folds < 2:
            raise InputError(f"Cross-validation needs 2 folds or more, not {self.folds}.")
        if not 0 <= self.seed < 2**32:
            raise InputError(f"The seed is a whole number from 0 to {2**32 - 1}, not {self.seed}.")


def from_preset(preset: str = "fine-tune", **changes: Any) -> Settings:
    """A preset with the changes that are not None. A length replaces the preset's length."""
    check_choice("preset", preset, PRESETS)
    given = {name: value for name, value in changes.items() if value is not None}
    if given.keys() & LENGTHS:
        given = dict.fromkeys(LENGTHS) | given
    return replace(PRESETS[preset], **given)


def check_choice(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"The {what} is one of {', '.join(choices)}, not {value!r}.")


_AS_PUBLISHED = Settings(
    start="scratch", minutes=None, epochs=1, anneal=False, augment=False, int8=False
)

PRESETS = {
    "fine-tune": Settings(),
    "dfa-net": replace(
        _AS_PUBLISHED,
        network="dfa-net",
        preparation="both",
        epochs=400,
        optimiser="adam",
        learning_rate=1e-4,
        weight_decay=1e-4,
        crop=512,
        keep_best="accuracy",
        validation_share=0.1,
        test_share=0.1,
    ),
    "leg-unet": replace(
        _AS_PUBLISHED,
        network="leg-unet",
        preparation="original",
        loss="cross-entropy",
        epochs=800,
        optimiser="adadelta",
        # The paper's 1e-5 scales PyTorch's Adadelta step down to almost nothing.
        learning_rate=1.0,
        weight_decay=0,
        batch=32,
        crop=128,
        tiled=True,
        threshold="fractal",
        validation_share=0.2,
        folds=4,
    ),
}
