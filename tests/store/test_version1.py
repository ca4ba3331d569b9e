"""A store as release 0.1.0 wrote it, from synthetic inputs. Never rewrite it or tables.json."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

import pipeline
from pipeline.query.catalog import files_in
from pipeline.synthetic import Workload, write_capture

RELEASED = Path(__file__).parent / "version1"


@pytest.fixture
def store(tmp_path):
    return shutil.copytree(RELEASED / "store", tmp_path / "store")


def fingerprint(store, table, columns):
    rows = pipeline.sql(f"SELECT {columns.replace(' ', ', ')} FROM {table}", store=store).rows()
    return len(rows), hashlib.sha256(ascii(sorted(map(ascii, rows))).encode()).hexdigest()


def test_every_table_has_the_rows_that_it_had(store):
    for table, was in json.loads((RELEASED / "tables.json").read_text()).items():
        assert fingerprint(store, table, was["columns"]) == (was["rows"], was["sha256"]), table


def test_every_report_opens_it(store):
    reports = {
        name: pipeline.report(name, run="tuesday", store=store) for name in files_in("reports")
    }
    assert len(reports["steps"]) == 8
    assert reports["ops"]["total_ns"].sum() == 5_396_800 + 5_410_540
    assert reports["trend"]["run"].unique(maintain_order=True).to_list() == ["monday", "tuesday"]


def test_its_history_holds_and_it_takes_new_captures(store, tmp_path):
    assert pipeline.sql("SELECT reason FROM acceptances", store=store).item() == "Two ranks now"
    assert pipeline.report("models", run="monday", store=store)["name"].to_list() == ["llm"]
    pipeline.ingest(write_capture(tmp_path / "new", Workload(seed=7)).path, store=store)
    assert len(pipeline.sql("FROM captures", store=store)) == 7
