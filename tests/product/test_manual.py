import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command

from angiometry.cli.app import app

PROJECT = Path(__file__).parents[2]
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("angiometry ")
    ]


@pytest.mark.parametrize(
    "page", [one for one in PAGES if blocks(one, "python")], ids=lambda one: one.name
)
def test_python_examples_run(page, tmp_path, monkeypatch, in_process):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in blocks(page, "python"):
        exec(block, namespace)
    assert len(namespace) > 1


@pytest.mark.parametrize("page", PAGES, ids=lambda one: one.name)
def test_commands_and_links_exist(page):
    for name, *arguments in commands(page):
        known = {
            option
            for one in get_command(app).commands[name].params
            for option in one.opts + one.secondary_opts
        }
        assert {word for word in arguments if re.match(r"--?[a-z]", word)} <= known
    for target in re.findall(r"]\((?!http)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
