"""Runs of several ranks as they come from the field."""

import json
import shutil
from dataclasses import replace
from datetime import timedelta

import pipeline
from pipeline.synthetic import SlowRank, Workload, write_capture, write_run
from tests.reports.by_hand import Op, Step, store_capture, table
from tests.support import ingest_anyway, shared

JOB = Workload(steps=4, layers=1, step_marks=True, collectives=True)


def ingest(paths, store):
    for path in paths:
        ingest_anyway(path, store, run="job")


def test_the_slower_rank_of_the_scenario_is_the_straggler(reference_store):
    truth = json.loads(shared("scenarios/hccl-2rank/truth.json").read_text())["steps"]
    compute = {
        rank: sum(row["compute_ns"] for row in truth if row["rank"] == rank) for rank in (0, 1)
    }
    rows = table(reference_store, "ranks", "rank finding last_share", run="hccl-2rank")
    slower, faster = sorted(compute, key=compute.get, reverse=True)
    assert rows == [(slower, "straggler", 100), (faster, "waits", 0)]


def test_seven_of_eight(tmp_path, store):
    """Without the last rank, only the size of the communication group tells of it."""
    ingest([each.path for each in write_run(tmp_path, JOB, 8)[:7]], store)
    assert table(store, "ranks", "rank finding") == [*((n, None) for n in range(7)), (7, "missing")]
    assert ("missing_ranks", 1) in table(store, "health", "code count")
    assert table(store, None, "subject")[0] == ("No.",)


def test_a_broken_rank_is_named_and_the_others_are_still_compared(tmp_path, store):
    ranks = write_run(tmp_path, replace(JOB, faults=(SlowRank(rank=2),)), 3)
    shutil.rmtree(ranks[1].path / "device_1/data")
    ingest([each.path for each in ranks], store)
    assert table(store, "ranks", "rank finding") == [
        (2, "straggler"),
        (0, "waits"),
        (1, "incomplete"),
    ]


def test_a_rank_that_idles_is_no_straggler(store):
    passes = [(0, 100), (100, 200), (200, 300)]
    for rank in (0, 1):
        store_capture(
            store, [Op("A", *at) for at in passes], [Step(*at) for at in passes], rank=rank
        )
    store_capture(store, [Op("Poll", 0, 1), Op("Wake", 900, 901)], rank=2)
    assert table(store, "ranks", "rank finding steps idle_ns") == [
        (0, None, 3, 0),
        (1, None, 3, 0),
        (2, None, 0, 899),
    ]


def test_rank_device_and_process_stay_distinct(tmp_path, store):
    alone = replace(JOB, collectives=False, device_id=1)
    ingest([write_capture(tmp_path, replace(alone, rank=rank)).path for rank in (9, 1)], store)
    rows = pipeline.report("ranks", store=store).drop_nulls("capture_id")
    assert rows["rank", "device_id", "steps"].rows() == [(1, 1, 4), (9, 1, 4)]
    assert rows["process_id"].n_unique() == 2
    assert ("missing_ranks", 8) in table(store, "health", "code count")
    assert table(store, "steps", "rank step", step=2) == [(1, 2), (9, 2)]


def test_captures_without_ranks_do_not_hold_each_other_up(store):
    for end in (100, 300):
        store_capture(store, [Op("A", 0, end)], [Step(0, end)])
    assert table(store, "ranks", "finding delay_ns") == [(None, None), (None, None)]


def test_without_collectives_the_straggler_is_found_by_duration(store):
    for rank, end in enumerate((100, 130, 101)):
        store_capture(store, [Op("A", 0, end)], [Step(0, end)], rank=rank)
    assert table(store, "ranks", "rank finding delay_ns") == [
        (1, "straggler", 29),
        (0, None, -1),
        (2, None, 0),
    ]


def test_clocks_that_differ_by_minutes_change_nothing(tmp_path):
    job = replace(JOB, faults=(SlowRank(rank=1),))
    agreeing = write_run(tmp_path / "a", job, 2)
    later = write_run(tmp_path / "b", replace(job, start=job.start + timedelta(minutes=7)), 2)
    ingest([agreeing[0].path, agreeing[1].path], tmp_path / "same")
    ingest([later[0].path, agreeing[1].path], tmp_path / "apart")
    columns = "rank finding p50_ns wait_ns delay_ns last_share"
    assert table(tmp_path / "apart", "ranks", columns) == table(tmp_path / "same", "ranks", columns)
    assert table(tmp_path / "apart", "ranks", "rank finding") == [(1, "straggler"), (0, "waits")]
