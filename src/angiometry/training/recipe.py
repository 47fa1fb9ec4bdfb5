"""How the shipped weights were fine-tuned. The model card describes the data folder."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path

import numpy as np
from torch import nn

from angiometry.errors import OutputError
from angiometry.io.images import read_image
from angiometry.io.labels import find_cases, find_files
from angiometry.training import mixture
from angiometry.training.augmentation import Example, at_working_scale
from angiometry.training.batches import Batches, Labelled, Source
from angiometry.training.export import save_model, to_int8, to_onnx
from angiometry.training.fitting import CHECKPOINT
from angiometry.training.loop import Progress, Trainer
from angiometry.training.settings import Settings
from angiometry.training.starts import starting_network, trained_start
from angiometry.training.validation import as_model, mean_score

RECIPE = Settings(loss="risk+crop-dice", minutes=78, learning_rate=5e-4, batch=8, crop=256)
VALIDATION_SETS = ("ica-nj", "dca1", "dias")
CALIBRATION_BATCHES = 40


def retrain(
    data: str | PathLike[str],
    output: str | PathLike[str],
    settings: Settings = RECIPE,
    on_step: Callable[[Progress], None] = lambda progress: None,
) -> None:
    """Train on the public data and on drawn images, into a model folder."""
    data, out = Path(data), Path(output)
    if out.exists() and not (out / CHECKPOINT).exists() and any(out.iterdir()):
        raise OutputError(f"{out} is in use already. Choose a new folder for the model.")
    out.mkdir(parents=True, exist_ok=True)
    sets = [[case.read() for case in find_cases(data / name / "val")] for name in VALIDATION_SETS]
    network, batches = starting_network(settings), Batches(sources(data), settings)

    def validate(mean: nn.Module) -> float:
        return float(np.mean([mean_score(as_model(mean, settings), pairs) for pairs in sets]))

    trained = trained_start(settings) is not None
    trainer = Trainer(network, batches, validate, out / CHECKPOINT, settings.steps, 10, trained)
    for progress in trainer.run():
        on_step(progress)
    # Dice on real labels does not see catheters, so the last weights are taken, not its best.
    save_quantised(trainer.mean, batches, out)
    (out / CHECKPOINT).unlink()


def sources(data: Path) -> list[tuple[float, Source]]:
    """Each source of views, with its weight in the mixture."""
    chests, bones = (_pictures(data / "no-contrast" / kind) for kind in ("chest", "bones"))
    frames, soft = (_pictures(data / "arcade/train" / one) for one in ("images", "model-labelled"))
    arcade = [_example(frames[name], soft[name] / 255) for name in frames]
    chest_frames, radiographs = list(chests.values()), list(bones.values())
    return [
        (0.32, mixture.Chest(_labelled(data / "ica-nj/train"), cluttered=0.15)),
        (0.24, mixture.Chest(arcade, cluttered=0.2)),
        (0.09, Labelled(_labelled(data / "dca1/train"))),
        (0.12, mixture.Eager(Labelled(_labelled(data / "dias/train")), weight=1.4)),
        (0.07, mixture.Chest([_example(one, 0 * one) for one in chest_frames], cluttered=0.8)),
        (0.06, mixture.Bones([_example(one, 0 * one) for one in radiographs])),
        (0.06, mixture.phantom),
        (0.22, mixture.DrawnLeg(radiographs)),
        (0.03, mixture.DrawnChest(chest_frames)),
        (0.025, mixture.drawn_ribs),
    ]


def save_quantised(network: nn.Module, batches: Batches, out: Path) -> None:
    prepared = [crop for step in range(CALIBRATION_BATCHES) for crop in batches[step][0].numpy()]
    graph = to_int8(to_onnx(network), prepared)
    save_model(out, network, graph, as_model(graph, batches.settings), {"network": "small"})


def _pictures(folder: Path) -> dict[str, np.ndarray]:
    return {name: read_image(file) for name, file in find_files(folder).items()}


def _labelled(folder: Path) -> list[Example]:
    return [_example(*case.read()) for case in find_cases(folder)]


def _example(image: np.ndarray, target: np.ndarray) -> Example:
    return at_working_scale(image, target, RECIPE.frame_side)
