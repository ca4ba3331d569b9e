import pytest
from hypothesis import settings

import pipeline
from tests.support import ingest_anyway, shared

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="Fail the tests that cannot run here.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report


@pytest.fixture(autouse=True)
def no_ambient_store(monkeypatch):
    monkeypatch.delenv("PIPELINE_STORE", raising=False)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture(scope="session")
def demo_store(tmp_path_factory):
    """The store that `pipeline demo` writes. Read only."""
    store = tmp_path_factory.mktemp("demo")
    pipeline.demo(store=store)
    return store


@pytest.fixture(scope="session")
def reference_store(tmp_path_factory):
    """Every real capture and every scenario, each as the run named after its folder. Read only."""
    store = tmp_path_factory.mktemp("reference")
    ingest_anyway([*shared("captures").glob("*/"), *shared("scenarios").glob("*/")], store)
    return store
