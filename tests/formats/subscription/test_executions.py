import json

import pytest

from pipeline.budget import Budget
from pipeline.formats import subscription
from tests.formats.loose_files import Result, record, saved


def decode(tmp_path, *records, meta=None, budget=None):
    if meta is not None:
        saved(tmp_path / "dump.meta.json", meta if isinstance(meta, str) else json.dumps(meta))
    return Result(subscription, saved(tmp_path / "dump", b"".join(records)), budget)


@pytest.mark.parametrize("budget", [None, Budget(part_rows=64, spills=True)])
def test_with_no_threads_brackets_are_the_outermost_holders(tmp_path, budget):
    spans = [(10, 90), (11, 20), (30, 80), (40, 50), (0, 99)]
    records = [
        record(1, base + start, base + end, thread=0)
        for base in range(100, 6100, 100)
        for start, end in spans
    ]
    result = decode(tmp_path, *records, record(1, 150, 160, model=2, thread=0), budget=budget)
    assert result.column("steps", "start_ns") == list(range(100, 6100, 100))
    assert len(result.column("ops", "start_ns")) == 4 * 60 + 1


def test_a_subgraph_counts_only_if_its_parts_are_absent(tmp_path):
    result = decode(
        tmp_path,
        record(1, 100, 200, flag=1),
        record(2, 110, 150, flag=2),
        record(3, 150, 190, flag=2),
        record(4, 300, 400, flag=1),
        record(5, 310, 320, flag=2, model=2),
    )
    assert result.column("ops", "start_ns") == [110, 150, 300, 310]
    assert result.findings["split_subgraphs"] == 1


def test_the_recording_gives_the_device_and_the_wall_clock(tmp_path):
    meta = {"device_id": 3, "mode": "graph", "started_unix_ns": 5, "ended_unix_ns": 9}
    result = decode(
        tmp_path,
        record(1, 110, 150, model=0),
        record(2, 100, 200, model=0, thread=0),
        meta=meta | {"clock_offset_ns": 10**18},
    )
    assert result.rows("ops", "device_id", "model_id", "start_ns") == [(3, 0, 10**18 + 110)]
    assert result.rows("steps", "device_id", "end_ns") == [(3, 10**18 + 200)]
    assert result.rows("models", "device_id", "model_id", "graph_id") == [(3, 0, 0)]
    assert (result.facts.start_ns, result.facts.end_ns) == (5, 9)


def test_single_ops_are_outside_any_model(tmp_path):
    result = decode(tmp_path, record(1, 100, 200, model=0), record(2, 300, 400, model=0))
    assert result.column("ops", "model_id") == [None, None]
    assert result.rows("models", "model_id") == []


@pytest.mark.parametrize(
    ("meta", "code"),
    [
        ({"device_id": 0, "started_unix_ns": 5}, "unfinished_recording"),
        ('{"device_id": 0, "sta', "unreadable_recording"),
        ({"clock_offset_ns": 1e30}, "unreadable_recording"),
        ("[" * 100_000, "unreadable_recording"),
    ],
    ids=["killed", "cut", "huge", "deep"],
)
def test_a_doubtful_recording_warns_and_keeps_the_ops(tmp_path, meta, code):
    result = decode(tmp_path, record(1, 100, 200), meta=meta)
    assert result.column("ops", "start_ns") == [100]
    assert result.findings[code] == 1


def test_impossible_times_are_left_out(tmp_path):
    result = decode(tmp_path, record(1, 0, 0), record(2, 200, 100), record(3, 100, 200))
    assert result.column("ops", "start_ns") == [100]
    assert result.findings["untimed_records"] == 2
