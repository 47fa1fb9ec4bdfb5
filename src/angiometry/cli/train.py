"""`angiometry train`."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from angiometry.cli.evaluate import Labelled, Labels, Table, say_scores
from angiometry.cli.messages import counted, progress_bar, say
from angiometry.cli.options import OutFolder
from angiometry.errors import needs_extra


def _number(text: str) -> Any:
    return Option(metavar="N", help=text)


def _name(text: str) -> Any:
    return Option(metavar="NAME", help=text)


def train(
    folder: Labelled,
    out: OutFolder,
    labels: Labels = None,
    table: Table = None,
    preset: Annotated[str, _name("fine-tune, dfa-net or leg-unet.")] = "fine-tune",
    minutes: Annotated[float | None, _number("How long to train. Fine-tuning takes 8.")] = None,
    epochs: Annotated[int | None, _number("The length in epochs instead.")] = None,
    steps: Annotated[int | None, _number("The length in steps instead.")] = None,
    seed: Annotated[int | None, _number("For the split, the weights and the crops.")] = None,
    folds: Annotated[int | None, _number("Cross-validate by patient.")] = None,
    validation_share: Annotated[float | None, _number("Of the patients, like 0.15.")] = None,
    test_share: Annotated[float | None, _number("Of the patients, like 0.1.")] = None,
    network: Annotated[str | None, _name("small, dfa-net, leg-unet, unet and others.")] = None,
    start: Annotated[str | None, _name("shipped, scratch, a model, or ResNet-34 weights.")] = None,
    preparation: Annotated[str | None, _name("local-contrast, original, enhanced or both.")] = None,
    loss: Annotated[str | None, _name("risk+dice, risk, dice, cross-entropy or focal.")] = None,
    threshold: Annotated[str | None, _name("half or fractal.")] = None,
    learning_rate: Annotated[float | None, _number("At its peak.")] = None,
    batch: Annotated[int | None, _number("Crops in a step.")] = None,
    crop: Annotated[int | None, _number("A crop's side, in pixels.")] = None,
    frame_side: Annotated[int | None, _number("The side that images are brought to.")] = None,
    augment: Annotated[bool | None, Option(help="Turn, zoom and re-expose the crops.")] = None,
) -> None:
    """Train a model on your own labels.

    The options after --preset change that preset. To go on after a stop, repeat the command.
    """
    options = dict(locals())
    from angiometry.training.settings import Settings, from_preset

    changes = {name: options[name] for name in options.keys() & Settings.__dataclass_fields__}
    settings = from_preset(preset, **changes)
    with needs_extra("train"):
        from angiometry.training import loop, study

    with progress_bar() as show:

        def on_step(fold: int, at: loop.Progress) -> None:
            stage = f"Fold {fold + 1}" if settings.folds else "Training"
            show(stage, int(100 * at.done), 100)
            if at.checked == at.step:
                score = f"validation {settings.keep_best} {at.score:.4f}"
                say(f"{stage}, step {at.step}: loss {at.loss:.3f}, {score}")

        outcome = study.train(folder, out, settings, labels=labels, table=table, on_step=on_step)
    images, patients = len(outcome.study.cases), len(set(outcome.study.patients))
    say(f"{counted(images, 'image')} of {counted(patients, 'patient')}: see {out / 'split.csv'}")
    for model in outcome.models:
        _say_result(model)
    if outcome.tested:
        say(f"The test patients: {out / study.TEST_REPORT / 'report.html'}")
        say_scores(outcome.tested)


def _say_result(model: Path) -> None:
    card = json.loads((model / "model.json").read_bytes())
    record = card["training"]
    before = record.get("validation_dice_before")
    say(
        f"Validation Dice {record['validation_dice']:.3f}"
        + ("" if before is None else f" (before: {before:.3f})")
        + f" at threshold {card['threshold']}. Use it with --model {model}"
    )
    if record["settings"]["threshold"] == "fractal" and record["fractal_correlation"] is None:
        say("Its masks are too empty or too alike to choose a threshold by. Train for longer.")
