"""The benchmark's own instruments: the repeated real capture, and the measuring of processes."""

import sys

import pytest

import pipeline
from benchmarks.measure import Failure, measure
from benchmarks.repeat import repeat_capture
from tests.support import shared


def test_a_repeated_capture_keeps_each_ops_name_and_time_across_a_wrap(tmp_path):
    original, copies = shared("captures/910b-qwen"), 17
    repeated = repeat_capture(original, tmp_path / "raw", ops=copies * 3957)
    ops = {}
    for name, path in (("once", original), ("repeated", repeated.path)):
        pipeline.ingest(path, store=tmp_path / name)
        query = "SELECT name, duration_ns FROM ops ORDER BY start_ns"
        ops[name] = pipeline.sql(query, store=tmp_path / name).rows()
    assert ops["repeated"] == ops["once"] * copies
    assert repeated.ops == len(ops["repeated"])
    query = "SELECT code FROM diagnostics WHERE severity <> 'info'"
    assert pipeline.sql(query, store=tmp_path / "repeated").is_empty()


def test_peak_memory_adds_up_the_workers_and_leaves_out_the_caller():
    worker = "import time; held = b'x' * 100_000_000; time.sleep(1.5)"
    pool = (
        "import subprocess, sys\n"
        f"workers = [subprocess.Popen([sys.executable, '-c', {worker!r}]) for _ in range(2)]\n"
        "[worker.wait() for worker in workers]"
    )
    assert 200e6 < measure(sys.executable, "-c", pool).peak_bytes < 300e6
    assert measure(sys.executable, "-c", "pass").peak_bytes < 50e6


def test_a_failed_command_is_not_a_measurement():
    with pytest.raises(Failure, match="exit code 1: broken"):
        measure(sys.executable, "-c", "raise SystemExit('broken')")
