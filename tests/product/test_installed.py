"""The wheel, used outside the checkout by a user who is not in CI and has no torch."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import cine, statuses, write_dicom

PROJECT = Path(__file__).parents[2]
# Python runs this in the command's process and in each worker's.
WATCHER = """
import os, sys

sys.modules.update(dict.fromkeys(["torch", "onnxruntime", "nncf", "distributed", "highdicom"]))

def watch(event, arguments):
    if event.startswith(("socket.connect", "socket.getaddr", "socket.sendto", "urllib")):
        os.write(2, f"network: {event}\\n".encode())
        raise OSError("no network")

sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=PROJECT, check=True, capture_output=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder)
    (folder / "sitecustomize.py").write_text(WATCHER)
    return folder


@pytest.fixture
def python(site, tmp_path):
    for name in ("home", "temporary", "work"):
        (tmp_path / name).mkdir()
    places = {"HOME": tmp_path / "home", "TMPDIR": tmp_path / "temporary", "PYTHONPATH": site}
    environment = {"PATH": os.environ["PATH"]} | {name: str(path) for name, path in places.items()}
    return lambda *arguments: subprocess.run(
        [sys.executable, *arguments],
        cwd=tmp_path / "work",
        env=environment,
        capture_output=True,
        text=True,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="knows where the cache lies")
def test_it_opens_no_connection_and_writes_only_its_results_and_cache(python, site, tmp_path):
    assert python("-c", "import angiometry; print(angiometry.__file__)").stdout.startswith(
        str(site)
    )
    inputs = [write_dicom(tmp_path / f"work/{seed}.dcm", cine(seed)) for seed in range(2)]
    done = python("-m", "angiometry", "analyze", ".", "-o", "out")
    assert (done.returncode, done.stderr) == (0, "")
    out = tmp_path / "work/out"
    assert statuses(out) == {"0": "ok", "1": "ok"}
    written = {file for file in tmp_path.rglob("*") if file.is_file() and out not in file.parents}
    assert written == {*inputs, tmp_path / "home/.cache/angiometry/secret"}


def test_the_library_is_silent_and_leaves_its_host_alone(python, tmp_path):
    write_dicom(tmp_path / "work/run.dcm", cine())
    script = (
        "import logging, warnings, angiometry; angiometry.analyze('run.dcm');"
        "before = warnings.filters[:]; angiometry.analyze('run.dcm').save('case');"
        "assert warnings.filters == before and not logging.root.manager.disable;"
        "assert not any(one[:3] == ('ignore', None, Warning) for one in before)"
    )
    done = python("-c", script)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert not list((tmp_path / "home").iterdir())


@pytest.mark.parametrize(
    ("extra", "option"), [("export", "--export=dicom"), ("cluster", "--scheduler=unused")]
)
def test_a_missing_extra_gives_its_install_command(python, tmp_path, extra, option):
    write_dicom(tmp_path / "work/run.dcm", cine())
    done = python("-m", "angiometry", "analyze", "run.dcm", "-o", "out", option)
    assert done.stderr.endswith(f'pip install ".[{extra}]"\n')
