import ast
import subprocess
import sys
from pathlib import Path

import pytest

import angiometry

PACKAGE = Path(angiometry.__file__).parent
SHARED = {"arrays", "choices", "datatypes", "errors", "threads", "version"}
STAGES = {"composition", "io", "measurement", "report", "segmentation", "simulation", "statistics"}


def imports(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def importers(*prefix):
    files = [
        one
        for one in PACKAGE.rglob("*.py")
        if any(name[: len(prefix)] == [*prefix] for name in imports(one))
    ]
    return {file.relative_to(PACKAGE).as_posix() for file in files}


@pytest.mark.parametrize("stage", sorted(STAGES | {"datatypes"}))
def test_stages_do_not_import_each_other(stage):
    used = {
        name[1]
        for file in (PACKAGE / stage).rglob("*.py")
        for name in imports(file)
        if name[0] == "angiometry"
    }
    assert used <= SHARED | {stage}


def test_only_training_needs_torch_and_only_its_command_needs_training():
    assert all(file.startswith("training/") for file in importers("torch"))
    assert {
        one for one in importers("angiometry", "training") if not one.startswith("training/")
    } == {"cli/train.py"}


def test_the_library_does_not_import_the_command_line():
    users = importers("angiometry", "cli") | importers("typer") | importers("rich")
    assert {file for file in users if not file.startswith("cli/")} == {"__main__.py"}


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "angiometry", "analyze", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "cv2", "rich", "pydicom", "jinja2"}


def test_every_public_name_exists():
    assert all(getattr(angiometry, name) for name in angiometry.__all__)
