"""A real Dask scheduler and workers, each a process that listens on 127.0.0.1 only."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from importlib.util import find_spec

import pytest

import pipeline
from pipeline.ingestion import cluster
from tests.ingestion.captures import capture, facts, failure, leftovers, packed, statuses, tables

pytestmark = pytest.mark.skipif(not find_spec("distributed"), reason="needs the extra `dask`")

LOCAL_ONLY = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
# Holds a worker at its first Parquet file in a store named `stall`, so that it is killed midway.
STALL = """
import os, pathlib, sys, time
def stall(event, arguments):
    if event == "open" and "/stall/" in (path := str(arguments[0])) and path.endswith(".parquet"):
        pathlib.Path(path.partition("/stall/")[0], "stalled").touch()
        time.sleep(600)
sys.addaudithook(stall)
"""


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


class Cluster:
    def __init__(self, folder, stack):
        self._folder, self._stack = folder, stack
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, *options):
        return self._start("worker", self.address, "--nthreads", "1", "--no-nanny", *options)

    def _start(self, role, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOCAL_ONLY, *options]
        process = self._stack.enter_context(subprocess.Popen(command, cwd=self._folder))
        self._stack.callback(process.kill)
        return process


@pytest.fixture
def dask(tmp_path):
    with ExitStack() as stack:
        yield Cluster(tmp_path, stack)


def test_a_cluster_gives_the_local_tables_also_when_a_worker_is_killed(tmp_path, dask):
    from distributed import Client

    (tmp_path / "stall.py").write_text(STALL)
    victim, _ = dask.add_worker("--preload", "stall.py"), dask.add_worker()
    raw = tmp_path / "raw"
    for rank in range(4):
        capture(raw, rank=rank, collectives=True)
    packed(capture(tmp_path / "other", rank=4), raw / "rank4.tgz")
    pipeline.ingest(raw, store=(local := tmp_path / "local"))
    with Client(dask.address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)

    assert statuses(raw, tmp_path / "calm", scheduler=dask.address) == ["stored"] * 5
    with ThreadPoolExecutor(1) as thread:
        ingest = thread.submit(statuses, raw, tmp_path / "stall", scheduler=dask.address)
        wait_for((tmp_path / "stalled").exists)
        victim.kill()
        assert ingest.result() == ["stored"] * 5
    for store in (tmp_path / "calm", tmp_path / "stall"):
        assert tables(store) == tables(local)
        assert facts(store, "run", "path", "op_count") == facts(local, "run", "path", "op_count")

    assert leftovers(store)
    (capture(raw, 1) / "host" / "sample.json").write_text("{")
    assert "sample.json is not valid JSON" in str(failure(raw, store, scheduler=dask.address))
    assert not leftovers(store)


def test_a_scheduler_that_has_no_workers_or_dies_is_given_up(tmp_path, store, dask, monkeypatch):
    prof = capture(tmp_path)
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    assert "has had no worker" in str(failure(prof, store, scheduler=dask.address))

    monkeypatch.setattr(cluster, "WORKER_SECONDS", 60)
    monkeypatch.setattr(cluster.log, "info", lambda _: dask.scheduler.kill())
    assert "the Dask cluster failed" in str(failure(prof, store, scheduler=dask.address))


def test_nothing_answers(tmp_path, store, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(
            pipeline.PipelineError, match=f"No Dask scheduler answered at {address}"
        ):
            pipeline.ingest(capture(tmp_path), scheduler=address, store=store)


def test_an_address_that_is_none(tmp_path, store):
    with pytest.raises(pipeline.UsageError, match="not the address of a Dask scheduler"):
        pipeline.ingest(capture(tmp_path), scheduler="tcp://127.0.0.1:port", store=store)


def test_without_dask_the_extra_is_named(tmp_path, store, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(pipeline.PipelineError, match=r"needs Dask.*\[dask\]"):
        pipeline.ingest(capture(tmp_path), scheduler="tcp://127.0.0.1:port", store=store)
