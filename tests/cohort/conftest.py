import pytest
from support import angiogram, write_picture


@pytest.fixture
def drive(tmp_path, in_process):
    """Two cases, a and b, in the folder "drive"."""
    for name, seed in (("a", 0), ("b", 1)):
        write_picture(tmp_path / f"drive/{name}.png", angiogram(seed))
    return tmp_path / "drive"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"
