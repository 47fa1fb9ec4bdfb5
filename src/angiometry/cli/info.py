"""The command `info`."""

from typing import Annotated

from typer import Option

from angiometry.cli import options
from angiometry.cli.messages import say


def info(
    source: options.Source,
    vessels: options.Vessels = "auto",
    folders: options.Folders = "auto",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show what angiometry sees in a file, without identifiers."""
    import json

    from angiometry.inspection import facts_about, in_words
    from angiometry.steps import read

    facts = facts_about(read(source, vessels=vessels, folders=folders))
    if as_json:
        say(json.dumps(facts))
        return
    for label, value in in_words(facts).items():
        say(f"{label:<14}{value}")
