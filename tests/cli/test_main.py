import json
import os
import subprocess
import sys

import pytest

import pipeline
from tests.ingestion.captures import capture
from tests.support import cli, shared


def test_the_demo_says_that_it_is_synthetic_and_fills_the_default_store(tmp_path):
    result = cli("demo", cwd=tmp_path)
    assert result.exit_code == 0
    assert "synthetic" in result.stderr and "synthetic" in result.stdout
    assert "report models" in result.stdout and "report steps" in result.stdout
    assert (tmp_path / "trace-store/store.json").exists()


def test_the_demo_never_hides_a_real_run(store):
    pipeline.demo(store=store)
    pipeline.ingest(shared("captures/310b-addcmul"), store=store)
    assert set(pipeline.report("kernels", store=store)["run"]) == {"310b-addcmul"}


def test_data_goes_to_stdout_and_remarks_to_stderr(demo_store):
    environment = os.environ | {"PIPELINE_STORE": str(demo_store)}
    result = cli("report", "steps", "--format", "json", env=environment)
    assert [row["step"] for row in json.loads(result.stdout)] == list(range(1, 13))
    assert "latest run, 'demo'" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "exit_code", "cause"),
    [
        (["sql"], 2, "either a query or --file"),
        (["report", "--no-such-option"], 2, "--no-such-option"),
        (["sql", "FROM nothing"], 1, "nothing"),
    ],
)
def test_failures_have_their_exit_code_and_print_no_data(arguments, exit_code, cause, demo_store):
    result = cli(*arguments, "--store", demo_store)
    assert (result.exit_code, result.stdout) == (exit_code, "")
    assert cause in result.stderr


def test_a_reader_that_stops_early_is_no_error(demo_store):
    arguments = ["sql", "FROM ops", "--format", "csv", "--store", demo_store]
    command = [sys.executable, "-m", "pipeline", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_help_loads_no_data_library():
    script = "import sys, pipeline.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"duckdb", "numpy", "polars", "pyarrow"} & set(loaded)


def test_an_ingest_loads_none_of_the_slow_modules_that_it_can_do_without(tmp_path):
    command = ["-X", "importtime", "-m", "pipeline", "ingest", capture(tmp_path / "raw")]
    done = subprocess.run(
        [sys.executable, *command, "--store", tmp_path / "store"],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = set(done.stderr.split())
    assert "polars" in loaded
    assert not {"duckdb", "loky", "pyarrow.compute", "pydantic", "rich"} & loaded


def test_a_closed_standard_output_is_named(demo_store):
    command = ["sh", "-c", '"$0" -m pipeline report --store "$1" >&-', sys.executable, demo_store]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr == "error: Standard output is closed. Name a file with --output.\n"
