import pytest

from tests.nightly.nights import QUIET, Nights


@pytest.fixture(scope="session")
def quiet_nights(tmp_path_factory):
    nights = Nights(tmp_path_factory.mktemp("quiet"))
    for factor in QUIET[:5]:
        nights.add(time_factor=factor)
    return nights


@pytest.fixture
def nights(quiet_nights, tmp_path):
    """Five quiet nights of a model named llm."""
    return quiet_nights.copy_to(tmp_path)
