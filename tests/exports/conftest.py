import pytest

import pipeline
from pipeline.synthetic import write_run
from tests.exports.exported import EVERYTHING


@pytest.fixture(scope="session")
def two_ranks(tmp_path_factory):
    """A store with one run that has every kind of record. Read only."""
    folder = tmp_path_factory.mktemp("two_ranks")
    write_run(folder / "raw", EVERYTHING, ranks=2)
    pipeline.ingest(folder / "raw", store=folder / "store")
    return folder / "store"
