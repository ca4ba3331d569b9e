import pytest
from hypothesis import settings

from tests.support import ingest_anyway, shared

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def no_ambient_store(monkeypatch):
    monkeypatch.delenv("PIPELINE_STORE", raising=False)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture(scope="session")
def reference_store(tmp_path_factory):
    """Every real capture and every scenario, each as the run named after its folder. Read only."""
    store = tmp_path_factory.mktemp("reference")
    ingest_anyway([*shared("captures").glob("*/"), *shared("scenarios").glob("*/")], store)
    return store
