"""Gathers the commands."""

from typing import Annotated

import typer

from angiometry.cli import analyze, evaluate, info, readers, steps, train
from angiometry.version import __version__

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    context_settings={"help_option_names": ["-h", "--help"]},
    # Rich doubles the time that help takes, and its tracebacks would show a header's values.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"angiometry {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Turns X-ray angiograms into vessel trees and numbers. For research, not for diagnosis."""


for command in (
    *(analyze.demo, analyze.analyze, info.info),
    *(steps.stitch, steps.segment, steps.enhance),
    *(train.train, evaluate.evaluate),
    *(readers.study, readers.agreement),
):
    app.command()(command)
