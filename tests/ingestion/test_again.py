"""Ingesting what the store has seen before."""

import json
import os
import shutil

import pytest

import pipeline
from pipeline.ingestion import batches, job, known
from tests.formats.loose_files import record
from tests.ingestion.captures import (
    capture,
    cut,
    facts,
    failure,
    leftovers,
    snapshot,
    statuses,
    tables,
    task_log,
)


def forbid_reading(monkeypatch):
    for module, name in ((known, "identify"), (job, "digest_of")):
        monkeypatch.setattr(module, name, lambda *_: pytest.fail("an input was read"))


def test_again_reads_nothing_and_changes_nothing(tmp_path, store, monkeypatch):
    prof = capture(tmp_path)
    assert statuses(prof, store) == ["stored"]
    before = snapshot(store)
    forbid_reading(monkeypatch)
    assert statuses([prof, prof], store) == ["unchanged"]
    assert snapshot(store) == before


def test_a_copy_a_move_and_a_touch_are_the_same_capture(tmp_path, store):
    prof = capture(tmp_path / "first")
    pipeline.ingest(prof.parent, store=store)
    before = snapshot(store)
    os.utime(task_log(prof), (1, 1))
    assert statuses(prof, store) == ["unchanged"]
    assert statuses(shutil.copytree(prof, tmp_path / "copy"), store) == ["unchanged"]
    assert statuses(prof.rename(tmp_path / "moved"), store) == ["unchanged"]
    assert snapshot(store) == before


def test_large_copies_and_foreign_files_are_read_only_once(tmp_path, store, monkeypatch):
    monkeypatch.setattr(batches, "_WORTH_RECEIPTS_BYTES", 0)
    pipeline.ingest(capture(tmp_path / "first"), store=store)
    moved = (tmp_path / "first").rename(tmp_path / "moved")
    (moved / "train.log").write_text("loss 0.3\n")
    assert statuses(moved, store) == ["unchanged"]
    forbid_reading(monkeypatch)
    assert statuses(moved, store) == ["unchanged"]


def test_a_capture_that_was_half_copied_is_replaced(tmp_path, store):
    prof = capture(tmp_path)
    whole = cut(task_log(prof), 1000)
    pipeline.ingest(prof, run="night", label=["commit=abc"], store=store)
    assert facts(store, "is_complete") == [(False,)]
    task_log(prof).write_bytes(whole)
    assert statuses(prof, store) == ["replaced"]
    assert facts(store, "is_complete", "run", "labels") == [(True, "night", '{"commit": "abc"}')]
    pipeline.ingest(prof, store=tmp_path / "fresh")
    assert tables(store) == tables(tmp_path / "fresh")
    assert not leftovers(store)


def test_a_file_that_gets_its_final_name_counts_as_a_change(tmp_path, store):
    log = task_log(prof := capture(tmp_path))
    unfinished = log.rename(f"{log}-partial")
    failure(prof, store)
    unfinished.rename(log)
    assert statuses(prof, store) == ["replaced"]


def test_a_half_copy_never_replaces_the_whole(tmp_path, store):
    prof = capture(tmp_path / "tree")
    cut(task_log(half := shutil.copytree(prof, tmp_path / "tree" / "A half")))
    assert statuses(tmp_path / "tree", store) == ["stored"]
    assert statuses(half, store) == ["unchanged"]
    assert facts(store, "is_complete", "path") == [(True, str(prof))]


def test_two_copies_that_differ_do_not_take_turns(tmp_path, store):
    prof = capture(tmp_path / "tree")
    other = task_log(shutil.copytree(prof, tmp_path / "tree" / "other"))
    other.write_bytes(other.read_bytes()[:-1] + b"\x01")
    pipeline.ingest(tmp_path / "tree", store=store)
    assert statuses(tmp_path / "tree", store) == ["unchanged", "unchanged"]


def test_a_dump_that_has_grown_is_replaced(tmp_path, store):
    dump = tmp_path / "ops.bin"
    dump.write_bytes(record(1, 100, 200))
    pipeline.ingest(dump, store=store)
    dump.write_bytes(record(1, 100, 200) + record(2, 200, 300))
    assert statuses(dump, store) == ["replaced"]
    assert facts(store, "op_count") == [(2,)]


def test_a_folder_that_is_filled_anew_is_a_new_run_and_a_late_rank_is_not(tmp_path, store):
    folder = tmp_path / "profiles"
    pipeline.ingest(capture(folder, rank=0).parent, store=store)
    shutil.rmtree(folder)
    for rank in (0, 1):
        pipeline.ingest(capture(folder, 1, rank=rank).parent, store=store)
    assert facts(store, "run", "rank") == [("profiles", 0), ("profiles-2", 0), ("profiles-2", 1)]


def test_run_workload_and_labels_can_be_changed_without_decoding(tmp_path, store, monkeypatch):
    prof = capture(tmp_path)
    pipeline.ingest(prof, label=["commit=a=b", "host=one"], store=store)
    before = tables(store)
    forbid_reading(monkeypatch)
    assert statuses(prof, store, run="r", workload="w", label={"host": 2}) == ["refiled"]
    assert statuses(prof, store) == ["unchanged"]
    ((run, workload, labels),) = facts(store, "run", "workload", "labels")
    assert (run, workload, json.loads(labels)) == ("r", "w", {"commit": "a=b", "host": "2"})
    assert tables(store) == before


def test_strict_fails_on_a_warning_each_time_and_still_stores(tmp_path, store):
    cut(task_log(prof := capture(tmp_path)))
    for status in ("stored", "unchanged"):
        error = failure(prof, store, strict=True)
        assert "no warnings" in str(error)
        assert error.rows["status"].to_list() == [status]
    assert statuses(prof, store) == ["unchanged"]
    assert statuses(capture(tmp_path, 1), store, strict=True) == ["stored"]
