import pytest

from angiometry import stitch
from angiometry.simulation.runs import leg_run


@pytest.fixture(scope="package")
def leg():
    return leg_run(101, side=384, frame_count=40)


@pytest.fixture(scope="package")
def mosaic(leg):
    return stitch(leg.frames)
