import os
import shutil
import sys
from collections import namedtuple
from pathlib import Path

import pytest
from hypothesis import settings

from angiometry.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

if "PYTEST_XDIST_WORKER" in os.environ:
    # The tests already run side by side.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")

Call = namedtuple("Call", "code out err")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets and sample files, which is not part of the project."""
    if not os.environ.get("ANGIOMETRY_DATA"):
        pytest.skip("ANGIOMETRY_DATA is not set")
    return Path(os.environ["ANGIOMETRY_DATA"])


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Calls the command line in this process, from the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["angiometry", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Call(ended.value.code, *capsys.readouterr())

    return call


@pytest.fixture
def in_process(monkeypatch):
    """Spares a cohort's test the start of workers, where they are not what it is about."""
    from angiometry.cohort import workers

    monkeypatch.setattr(workers, "Processes", lambda _: workers.ThisProcess())


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A tab in which a script's error, or a request beyond the disk, fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.on("weberror", lambda event: faults.append(event.error))
        context.on("request", lambda one: one.url.startswith("http") and faults.append(one.url))
        context.set_default_timeout(20_000)
        yield context.new_page()
    assert not faults
