import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets and sample files, which is not part of the project."""
    if not os.environ.get("ANGIOMETRY_DATA"):
        pytest.skip("ANGIOMETRY_DATA is not set")
    return Path(os.environ["ANGIOMETRY_DATA"])
