"""A folder of labelled images in; a model folder out, or one for each fold."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from os import PathLike
from pathlib import Path

from angiometry.datatypes.evaluation import Evaluation
from angiometry.errors import InputError, OutputError
from angiometry.evaluation import compare, of_model, save_evaluation
from angiometry.io.folders import write_new, writing
from angiometry.io.scores import FILES
from angiometry.io.tables import csv_bytes
from angiometry.training.augmentation import at_working_scale
from angiometry.training.fitting import fit
from angiometry.training.loop import Progress
from angiometry.training.settings import PRESETS, Settings
from angiometry.training.splits import Study, read_study
from angiometry.training.starts import starting_network
from angiometry.training.validation import FEWEST_TO_CORRELATE, Pair

UNFINISHED = "unfinished.json"
TEST_REPORT = "test"


@dataclass(frozen=True)
class Outcome:
    study: Study
    models: list[Path]
    tested: Evaluation | None
    """Every test image, under the model that was not trained on it."""


def train(
    folder: str | PathLike[str],
    output: str | PathLike[str],
    settings: Settings = PRESETS["fine-tune"],
    *,
    labels: str | PathLike[str] | None = None,
    table: str | PathLike[str] | None = None,
    on_step: Callable[[int, Progress], None] = lambda fold, progress: None,
) -> Outcome:
    """Train into a new folder, or go on with the same run where it was stopped.

    Args:
        labels: the masks, where they do not lie beside the images.
        table: a CSV file with the columns `image` and `patient`.
        on_step: called after each step, with the fold counted from 0.
    """
    out = Path(output)
    starting_network(settings)  # A wrong setting should fail before the images are read.
    study = read_study(
        Path(folder), Path(labels) if labels else None, Path(table) if table else None, settings
    )
    pairs = [case.read() for case in study.cases]
    _check_usable(study, pairs, settings)
    _claim(out, study, pairs, settings)
    examples = [at_working_scale(image, mask, settings.frame_side) for image, mask in pairs]
    models = [out / f"fold-{fold + 1}" for fold in range(settings.folds or 0)] or [out]
    with writing(out):
        for fold, model in enumerate(models):
            if not (model / "model.json").exists():
                training = [examples[at] for at in study.part(fold, "train")]
                checked_on = [pairs[at] for at in study.part(fold, "val")]
                fit(training, checked_on, model, settings, partial(on_step, fold))
        tested = _tested(study, models, settings)
        if tested and not (out / TEST_REPORT / FILES[-1]).exists():
            save_evaluation(tested, out / TEST_REPORT)
        (out / UNFINISHED).unlink()
    return Outcome(study, models, tested)


def _check_usable(study: Study, pairs: Sequence[Pair], settings: Settings) -> None:
    for fold in range(len(study.splits)):
        learnt, checked = (
            sum(pairs[at][1].any() for at in study.part(fold, part)) for part in ("train", "val")
        )
        if not (learnt and checked):
            part = "validation" if learnt else "training"
            raise InputError(f"No {part} mask holds a vessel. Vessels must be white, on black.")
        if settings.threshold == "fractal" and checked < FEWEST_TO_CORRELATE:
            raise InputError(
                f"A correlation needs {FEWEST_TO_CORRELATE} validation images with vessels, "
                f"not {checked}. Raise --validation-share, or pass --threshold half."
            )


def _claim(out: Path, study: Study, pairs: Sequence[Pair], settings: Settings) -> None:
    """Mark a new folder as this run's, or make sure that a used one is this run's."""
    splits, digest = _splits_csv(study), hashlib.sha256()
    digest.update(splits)
    for image, mask in pairs:
        digest.update(image.tobytes() + mask.tobytes())
    run = {**asdict(settings), "images, labels or patients": digest.hexdigest()}
    if (out / UNFINISHED).is_file():
        try:
            stopped = dict(json.loads((out / UNFINISHED).read_bytes()))
        except (TypeError, ValueError):
            stopped = {}
        if changed := [name for name in run if stopped.get(name) != run[name]]:
            raise OutputError(
                f"{out} holds a stopped run that differs in: {'; '.join(changed)}. "
                "Repeat that run's command to go on with it, or choose another folder."
            )
    elif out.exists() and (out.is_file() or any(out.iterdir())):
        raise OutputError(f"{out} is in use already. Choose a new folder for the model.")
    write_new(out / UNFINISHED, json.dumps(run, indent=2).encode(), overwrite=True)
    if not (out / "split.csv").exists():
        write_new(out / "split.csv", splits)


def _splits_csv(study: Study) -> bytes:
    count = len(study.splits)
    columns = [
        "image",
        "patient",
        *([f"fold_{n + 1}" for n in range(count)] if count > 1 else ["part"]),
    ]
    lines = zip([case.name for case in study.cases], study.patients, *study.splits, strict=True)
    return csv_bytes(columns, (dict(zip(columns, line, strict=True)) for line in lines))


def _tested(study: Study, models: Sequence[Path], settings: Settings) -> Evaluation | None:
    model_of = {at: model for fold, model in enumerate(models) for at in study.part(fold, "test")}
    if not model_of:
        return None
    by_file = {study.cases[at].file: model for at, model in model_of.items()}
    patients = [study.patients[at] for at in model_of]
    return compare(
        [study.cases[at] for at in model_of],
        {settings.network: lambda case, image: of_model(by_file[case.file])(case, image)},
        patients,
        ("patient", patients),
    )
