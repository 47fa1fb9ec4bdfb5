"""Trains one network on labelled images, and writes its model folder."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from torch import nn

from angiometry.segmentation.preparation import PREPARATIONS
from angiometry.training.augmentation import Example, cut
from angiometry.training.batches import Batches, Labelled
from angiometry.training.export import save_model, to_int8, to_onnx
from angiometry.training.loop import Progress, Trainer
from angiometry.training.settings import Settings
from angiometry.training.starts import channels_of, starting_network, trained_start
from angiometry.training.validation import (
    Pair,
    as_model,
    fractal_threshold,
    mean_score,
    predictions,
)

CHECKPOINT = "checkpoint.pt"
CHECKS = 10
CALIBRATION_IMAGES = 64
MOST_DICE_LOST_TO_INT8 = 0.002


def fit(
    examples: Sequence[Example],
    checked_on: Sequence[Pair],
    folder: Path,
    settings: Settings,
    on_step: Callable[[Progress], None],
) -> None:
    """Goes on from the folder's checkpoint, if it has one, and removes it at the end."""
    network = starting_network(settings)
    folder.mkdir(exist_ok=True)
    trainer = Trainer(
        network,
        Batches([(1, Labelled(examples, settings.augment))], settings),
        lambda mean: mean_score(as_model(mean, settings), checked_on, settings.keep_best),
        folder / CHECKPOINT,
        steps=settings.steps or (settings.epochs or 0) * steps_per_epoch(examples, settings),
        checks=settings.epochs or CHECKS,
        keeps_statistics=trained_start(settings) is not None,
    )
    for progress in trainer.run():
        on_step(progress)
    graph, is_int8 = _graph(network, examples, checked_on, settings)
    model, correlation = as_model(graph, settings), None
    if settings.threshold == "fractal" and (
        best := fractal_threshold([*predictions(model, checked_on)])
    ):
        model, correlation = replace(model, threshold=best[0]), best[1]
    progress = trainer.progress
    record = {
        # Paths may name a user or a patient, and a model is meant to be passed on.
        "settings": asdict(settings) | {"start": Path(settings.start).name},
        "images": len(examples),
        "steps": progress.step,
        "seconds": round(progress.seconds),
        "int8": is_int8,
        "validation_images": len(checked_on),
        f"validation_{settings.keep_best}_before": None
        if math.isnan(progress.first)
        else progress.first,
        "validation_dice": mean_score(model, checked_on),
        "fractal_correlation": correlation,
    }
    save_model(folder, network, graph, model, {"network": settings.network, "training": record})
    (folder / CHECKPOINT).unlink()


def steps_per_epoch(examples: Sequence[Example], settings: Settings) -> int:
    """As many steps as show every pixel once, on average."""
    pixels = sum(example.image.size for example in examples)
    return math.ceil(pixels / (settings.batch * settings.crop**2))


def _graph(
    network: nn.Module, examples: Sequence[Example], checked_on: Sequence[Pair], settings: Settings
) -> tuple[bytes, bool]:
    """In 8-bit integers, where that is wanted and does no harm."""
    exact = to_onnx(network, channels_of(settings))
    if not settings.int8:
        return exact, False
    rng, prepare = np.random.default_rng(settings.seed), PREPARATIONS[settings.preparation]
    chosen = rng.permutation(len(examples))[:CALIBRATION_IMAGES]
    quick = to_int8(exact, [prepare(cut(rng, examples[at], settings.crop).image) for at in chosen])
    before, after = (mean_score(as_model(one, settings), checked_on) for one in (exact, quick))
    return (quick, True) if before - after <= MOST_DICE_LOST_TO_INT8 else (exact, False)
