"""The commands `study` and `agreement`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from angiometry.cli import options
from angiometry.cli.messages import counted, progress_bar, say
from angiometry.errors import InputError


def study(
    results: Annotated[Path, Argument(help="The folder that `angiometry analyze` wrote.")],
    out: options.OutFolder,
    runs: Annotated[
        list[Path] | None,
        Option(metavar="INPUT", help="The analysed files, for the videos. May be repeated."),
    ] = None,
    view: Annotated[
        list[str] | None,
        Option(metavar="video|mosaic|mask", help="Show only this. May be repeated."),
    ] = None,
    masks: Annotated[
        Path | None,
        Option(metavar="FOLDER", help="Show these masks, named CASE.png, in place of ours."),
    ] = None,
) -> None:
    """Make a blinded page on which readers score the cases."""
    from angiometry.study import make_study

    asked = [name for listed in view or () for name in listed.lower().split(",")]
    with progress_bar() as progress:
        cases, views, empty = make_study(
            results, out, views=asked, runs=runs or (), masks=masks, progress=progress
        )
    if empty:
        say(f"Left out, since they show no vessels: {', '.join(empty)}")
    if not (asked or runs):
        say("To show the videos too, name the analysed files with --runs.")
    say(
        f"{counted(len(cases), 'case')} as {', '.join(views)}. "
        f"Give readers the folder; they open {out / 'index.html'}"
    )


def agreement(
    ratings: Annotated[list[Path], Argument(help="CSV or xlsx files, wide or long.")],
    out: Annotated[
        Path | None,
        Option(
            "--out", "-o", metavar="FOLDER", help="Where to write the page with plots, and JSON."
        ),
    ] = None,
    cohort: Annotated[
        Path | None, Option(metavar="CSV", help="A cohort.csv to correlate the scores with.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Its column; by default fractal_dimension. May be repeated."),
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Measure how well readers agree, with each other and with us."""
    from angiometry.agreement import agreement, save_agreement

    if column and not cohort:
        raise InputError(
            "--column names a column of the table that --cohort gives, so give that too."
        )
    record = agreement(ratings, cohort, column or ["fractal_dimension"])
    page = out and save_agreement(record, out, overwrite)
    for view in filter(lambda view: view["icc"], record["views"]):
        say(
            f"{view['view']}: {counted(view['case_count'], 'case')}, "
            f"scored by {', '.join(view['readers'])}"
        )
        for form, estimate in view["icc"].items():
            say(f"  ICC({form})  {_shown(estimate)}")
    for one in record["differences"]:
        say(
            f"ICC(A,k) of {one['view']} less that of {one['against']}: "
            f"{_shown(one)}, p = {one['p_value']:.2g}"
        )
    for one in record["correlations"]:
        pair = "{column} and the median score of {view}, {case_count} cases".format(**one)
        say(f"{pair}: r = {_shown(one['pearson'])}, p = {one['p_value']:.2g}")
    for note in record["notes"]:
        say(note)
    if page:
        say(f"Open {page}")


def _shown(estimate: dict[str, Any]) -> str:
    return "{value:.4f} ({low:.4f} to {high:.4f})".format(**estimate)
