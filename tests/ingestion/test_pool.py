"""The local pool, and the places from which the library is called."""

import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import loky
import pytest

import pipeline
from pipeline.ingestion import pool
from pipeline.ingestion.discover import Source
from pipeline.ingestion.job import Job, Outcome
from tests.ingestion.captures import capture, tables

ALWAYS_A_POOL = """
import loky, multiprocessing, sys, pipeline
from pipeline.ingestion import pool
pool._WORTH_A_POOL_BYTES, loky.cpu_count = 0, lambda: 2
def ingest():
    print(*pipeline.ingest(sys.argv[1], memory_limit="2GB", store=sys.argv[2])["status"])
"""
IN_A_DAEMON = """
process = multiprocessing.get_context("fork").Process(target=ingest, daemon=True)
process.start()
process.join()
"""


@pytest.mark.parametrize("call", ["ingest()", IN_A_DAEMON], ids=["no main guard", "daemon"])
def test_a_script_gets_the_same_tables_as_one_process(tmp_path, store, call):
    for night in range(3):
        capture(tmp_path / "raw", night)
    (script := tmp_path / "script.py").write_text(ALWAYS_A_POOL + call)
    printed = subprocess.check_output([sys.executable, script, tmp_path / "raw", store], text=True)
    assert printed == "stored stored stored\n"
    pipeline.ingest(tmp_path / "raw", store=tmp_path / "alone")
    assert tables(store) == tables(tmp_path / "alone")


def jobs_of(*sizes):
    source = Source(Path(), True, (), 0, "", 0, "")
    sources = (replace(source, size=size, shown_path=str(i)) for i, size in enumerate(sizes))
    return [Job(each, "msprof", each.shown_path, None, {}) for each in sources]


def test_workers_are_as_many_as_cores_work_and_memory_allow(monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: 4)
    large = jobs_of(*[10**9] * 8)
    assert [pool._worker_count(large, gb * 10**9) for gb in (1, 2, 64)] == [1, 3, 4]
    assert pool._worker_count(large[:2], 64 * 10**9) == 2
    assert pool._worker_count(jobs_of(1000, 1000), 64 * 10**9) == 1


def test_a_capture_that_kills_its_worker_fails_alone(monkeypatch):
    def die_on_first(job):
        if job.capture_id == "0":
            os.kill(os.getpid(), signal.SIGKILL)
        return Outcome(job.source.shown_path, "stored")

    monkeypatch.setattr(pool, "run_job", die_on_first)
    monkeypatch.setattr(pool, "_worker_count", lambda *_: 2)
    outcomes = sorted(pool.run_locally(jobs_of(4, 3, 2, 1), None), key=lambda each: each.path)
    assert [each.status for each in outcomes] == ["failed", "stored", "stored", "stored"]
    assert "its worker was killed" in outcomes[0].problem


def test_a_capture_too_large_for_a_worker_gets_the_whole_limit(monkeypatch):
    def need_a_gigabyte(job):
        is_short = job.capture_id == "0" and job.memory_limit < 10**9
        status = "failed" if is_short else "stored"
        return Outcome(job.source.shown_path, status, wants_more_memory=is_short)

    monkeypatch.setattr(pool, "run_job", need_a_gigabyte)
    monkeypatch.setattr(pool, "_worker_count", lambda *_: 2)
    outcomes = [(each.path, each.status) for each in pool.run_locally(jobs_of(2, 1), 10**9)]
    assert outcomes == [("1", "stored"), ("0", "stored")]
