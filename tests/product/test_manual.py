"""Every example in the manual is run, in a folder that holds the files that it names."""

import re
import shlex
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import drawn_run, table, write_dicom, write_picture

from angiometry.demo import draw_runs

PROJECT = Path(__file__).parents[2]
PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
BRIEFLY = ["--steps", "1", "--batch", "2", "--crop", "64", "--frame-side", "64"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [shlex.split(one, comments=True)[1:] for one in lines if one.startswith("angiometry ")]


def pages_with(found):
    return pytest.mark.parametrize("page", [*filter(found, PAGES)], ids=lambda one: one.name)


@pytest.fixture(scope="module")
def named_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    coronary, leg = draw_runs(folder / "out/simulated")
    write_dicom(folder / "exports/other.dcm", drawn_run().frames)
    shutil.copy(coronary, folder / "exports/coronary.dcm")
    shutil.copy(leg, folder / "exports/leg.dcm")
    write_picture(folder / "corrected.png", drawn_run(side=512).vessels[4])
    (folder / "settings.csv").write_text(blocks(PROJECT / "docs/study.md", "csv")[0])
    for reader, scores in (("ann", "3 8 5"), ("ben", "4 9 5")):
        rows = map(",".join, zip(("coronary", "leg", "other"), scores.split(), strict=True))
        (folder / f"{reader}.csv").write_text("\n".join(["case,score", *rows]))
    for number in range(16):
        run = drawn_run(number % 4)
        write_picture(folder / f"labelled/images/p{number}.png", run.frames[4 + number % 2])
        for place in ("labelled/masks", "other-tool"):
            write_picture(folder / place / f"p{number}.png", run.vessels[4 + number % 2])
    machines = (f"p{number},{'AB'[number % 2]}" for number in range(16))
    (folder / "images.csv").write_text("\n".join(["image,machine", *machines]))
    return folder


@pytest.fixture
def folder(named_files, tmp_path, monkeypatch, in_process):
    monkeypatch.chdir(shutil.copytree(named_files, tmp_path, dirs_exist_ok=True))
    return tmp_path


@pages_with(lambda page: blocks(page, "python"))
def test_python_examples_run(page, folder):
    namespace = {}
    for block in blocks(page, "python"):
        exec(block, namespace)
    assert len(namespace) > 2


@pages_with(commands)
def test_commands_run(page, folder, cli):
    if any(name == "train" for name, *_ in commands(page)) and not find_spec("torch"):
        pytest.skip("torch is not installed")
    for command in commands(page):
        done = cli(*command, *(BRIEFLY if command[0] == "train" else []))
        assert done.code == 0, (command, done.err)
    if page.name == "study.md":
        assert table(folder / "results")["coronary"]["row_spacing_mm"] == "0.31"


@pages_with(None)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            assert re.search(rf"^#+ {anchor.replace('-', '.')}$", target.read_text(), re.M | re.I)
