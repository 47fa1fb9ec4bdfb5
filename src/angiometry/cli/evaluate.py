"""`angiometry evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from angiometry.cli.messages import counted, progress_bar, say
from angiometry.cli.options import Overwrite, Threshold
from angiometry.errors import OutputError

if TYPE_CHECKING:
    from angiometry.datatypes.evaluation import Estimate, Evaluation

Labelled = Annotated[Path, Argument(metavar="FOLDER", help="Images and their masks.")]
Labels = Annotated[
    Path | None, Option(metavar="PATH", help="The masks or COCO file, if they lie elsewhere.")
]
Table = Annotated[
    Path | None, Option(metavar="CSV", help="Columns: image, patient, and any others.")
]


def evaluate(
    folder: Labelled,
    out: Annotated[
        Path | None, Option("--out", "-o", metavar="FOLDER", help="Where to write a report.")
    ] = None,
    model: Annotated[
        list[str] | None, Option(metavar="FOLDER", help='A model, or "shipped". Repeat to compare.')
    ] = None,
    masks: Annotated[
        list[Path] | None, Option(metavar="PATH", help="Another tool's masks.")
    ] = None,
    probabilities: Annotated[
        list[Path] | None, Option(metavar="FOLDER", help="Another tool's probabilities.")
    ] = None,
    labels: Labels = None,
    table: Table = None,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Group by patient, or by a column of the table.")
    ] = None,
    threshold: Threshold = None,
    overlays: Annotated[int, Option(min=0, metavar="N", help="Show the N worst images.")] = 8,
    overwrite: Overwrite = False,
) -> None:
    """Score models, or other tools' masks, against labelled images."""
    from angiometry import evaluation
    from angiometry.io.scores import FILES

    if out and not overwrite and any((out / name).exists() for name in FILES):
        raise OutputError(f"{out} holds a report. Choose another folder, or pass --overwrite.")
    with progress_bar() as show:
        result = evaluation.evaluate(
            folder,
            models=model or (),
            masks=masks or (),
            probabilities=probabilities or (),
            labels=labels,
            table=table,
            by=by,
            threshold=threshold,
            overlays=overlays,
            on_image=lambda done, total: show("Scoring", done, total),
        )
    say_scores(result)
    if out:
        evaluation.save_evaluation(result, out, overwrite)
        say(f"Report: {out / 'report.html'}")


def say_scores(result: "Evaluation") -> None:
    from angiometry.datatypes.evaluation import SCORES

    for summary in (one for one in result.summaries if one.group is None):
        images, patients = summary.scores["dice"].images, summary.patients
        say(f"{summary.method}, on {counted(images, 'image')} of {counted(patients, 'patient')}:")
        for name, estimate in summary.scores.items():
            if estimate.images:
                say(f"  {SCORES[name]:<25}{_shown(estimate, images)}")


def _shown(estimate: "Estimate", images: int) -> str:
    interval = "" if estimate.low is None else f" ({estimate.low:.4f} to {estimate.high:.4f})"
    partly = "" if estimate.images == images else f", on {counted(estimate.images, 'image')}"
    return f"{estimate.mean:.4f}{interval}{partly}"
