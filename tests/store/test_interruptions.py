"""Kills, a full disk and other processes all leave the store whole."""

import os
import random
import resource
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

import pipeline
from pipeline.ingestion import job
from pipeline.store.folder import Store
from pipeline.store.staging import create, remove_leftovers, workspace
from tests.ingestion.captures import (
    capture,
    cut,
    facts,
    leftovers,
    packed,
    snapshot,
    statuses,
    tables,
    task_log,
)
from tests.store import history

KILLS = int(os.environ.get("PIPELINE_TEST_KILLS", "3"))
FACTS = "run", "labels", "op_count", "is_complete", "is_pruned"


def run_history(raw, store, fatal):
    command = [sys.executable, "-B", history.__file__, raw, store, str(fatal)]
    return subprocess.run(command, stdout=subprocess.PIPE, check=False)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    raw = tmp_path_factory.mktemp("history")
    packed(capture(raw / "old").parent, raw / "old.tgz")
    cut(task_log(shutil.copytree(capture(raw / "whole", 1), raw / "half")), 1000)
    changes = int(run_history(raw, raw / "store", -1).stdout)
    pipeline.ingest([raw / "half", raw / "old"], store=raw / "early")
    states = [*tables(raw / "early").values(), *tables(raw / "store").values()]
    return SimpleNamespace(raw=raw, store=raw / "store", changes=changes, states=states)


@pytest.mark.parametrize("seed", range(KILLS))
def test_a_kill_leaves_whole_captures_and_a_rerun_the_same_tables(store, undisturbed, seed):
    moments = random.Random(0).sample(range(undisturbed.changes), undisturbed.changes)
    killed = run_history(undisturbed.raw, store, moments[seed % len(moments)])
    assert killed.returncode == -signal.SIGKILL
    assert all(each in undisturbed.states for each in tables(store).values())

    history.live_through(undisturbed.raw, store)
    assert tables(store) == tables(undisturbed.store)
    assert facts(store, *FACTS) == facts(undisturbed.store, *FACTS)
    assert not leftovers(store)


@contextmanager
def full_disk(free_bytes):
    """A write past the limit on file size fails just as one on a full disk does."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (free_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_is_named_and_leaves_the_store_as_it_was(tmp_path, store):
    old, new = capture(tmp_path / "old"), capture(tmp_path / "new", 1)
    archive = packed(new, tmp_path / "new.tgz")
    pipeline.ingest(old, store=store)
    before = snapshot(store)
    for write in (
        lambda: pipeline.ingest(new, store=store),
        lambda: pipeline.ingest(archive, store=store),
        lambda: pipeline.ingest(old, force=True, store=store),
        lambda: pipeline.ingest(old, run="other", store=store),
        lambda: pipeline.prune(keep=0, store=store),
    ):
        with pytest.raises(pipeline.PipelineError, match=r"too large.* space"), full_disk(500):
            write()
        assert snapshot(store) == before
    assert statuses(archive, store) == ["stored"]


def meanwhile(monkeypatch, action):
    """Do `action` once, between the decoding and the publishing of a capture."""
    decode = job._decode

    def decode_then_act(*arguments):
        monkeypatch.setattr(job, "_decode", decode)
        draft = decode(*arguments)
        action()
        return draft

    monkeypatch.setattr(job, "_decode", decode_then_act)


def test_of_two_ingests_of_one_capture_the_first_to_finish_stores_it(tmp_path, store, monkeypatch):
    prof = capture(tmp_path)
    meanwhile(monkeypatch, lambda: pipeline.ingest(prof, store=store))
    assert statuses(prof, store) == ["unchanged"]
    assert len(tables(store)) == 1
    assert not leftovers(store)


def test_a_replacement_is_not_lost_to_a_prune_or_a_new_label(tmp_path, store, monkeypatch):
    whole = cut(task_log(prof := capture(tmp_path)))
    pipeline.ingest(prof, store=store)
    half = shutil.copytree(prof, tmp_path / "half")
    task_log(prof).write_bytes(whole)

    def publish_twice():
        pipeline.ingest(half, label=["a=b"], store=store)
        pipeline.prune(keep=0, store=store)

    meanwhile(monkeypatch, publish_twice)
    assert statuses(prof, store) == ["replaced"]
    assert facts(store, "is_complete", "is_pruned") == [(True, False)]


def test_two_processes_write_at_once(store, undisturbed):
    with ThreadPoolExecutor(2) as threads:
        ended = threads.map(lambda _: run_history(undisturbed.raw, store, -1), range(2))
    assert [each.returncode for each in ended] == [0, 0]
    assert all(each in undisturbed.states for each in tables(store).values())
    history.live_through(undisturbed.raw, store)
    assert tables(store) == tables(undisturbed.store)


def test_a_query_during_ingest_and_prune_sees_whole_captures(tmp_path, store):
    prof = capture(tmp_path)
    (op_count,) = pipeline.ingest(prof, store=store)["op_count"]

    def churn():
        for _ in range(6):
            pipeline.prune(keep=0, store=store)
            pipeline.ingest(prof, force=True, store=store)

    query = (
        "SELECT is_pruned, (SELECT count(*) FROM ops), (SELECT count(*) FROM steps) FROM captures"
    )
    seen = set()
    with ThreadPoolExecutor(1) as thread:
        writer = thread.submit(churn)
        while not seen or not writer.done():
            seen.add(tuple(pipeline.sql(query, store=store).rows()))
    writer.result()
    assert seen <= {((False, op_count, 3),), ((True, 0, 3),)}


def test_cleaning_spares_a_folder_that_is_in_use(store):
    create(opened := Store.at(store))
    (opened.staging / "dead").mkdir()
    (opened.staging / "dead.owner").touch()
    with workspace(opened) as folder:
        remove_leftovers(opened)
        assert {each.stem for each in opened.staging.iterdir()} == {folder.name}
        assert folder.is_dir()


def test_a_file_in_place_of_the_store_is_named(tmp_path, store):
    store.write_text("mine")
    with pytest.raises(pipeline.PipelineError, match="cannot be written: Not a directory"):
        pipeline.ingest(capture(tmp_path), store=store)
    assert store.read_text() == "mine"
