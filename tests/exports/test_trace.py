import gzip
import json
import random
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

import pipeline
from pipeline.exports import batches
from tests.exports.exported import csv_rows, ingest_dump, trace_events
from tests.support import shared, stored


def exported(tmp_path, store, name="trace.json", **options):
    (path,) = pipeline.export("trace", output=tmp_path / name, store=store, **options)
    return path


def ns(microseconds):
    exact = Decimal(repr(microseconds)) * 1000
    assert exact == int(exact)
    return int(exact)


def span(event):
    return ns(event["ts"]), ns(event["ts"]) + ns(event["dur"])


def origin_ns(path):
    (origin,) = {
        each["origin_ns"] for each in json.loads(path.read_bytes())["otherData"]["captures"]
    }
    return int(origin)


def assert_nested(path):
    """As viewers do it: in the order of time, and of the file, with a stack for each track."""
    stacks = defaultdict(list)
    for event in sorted(trace_events(path, ph="X"), key=lambda each: each["ts"]):
        (start, end), stack = span(event), stacks[event["tid"]]
        while stack and stack[-1] <= start:
            stack.pop()
        assert 0 <= start <= end <= min(stack, default=end), event
        stack.append(end)


def test_a_real_captures_ops_are_where_the_vendor_has_them(tmp_path, reference_store):
    path = exported(tmp_path, reference_store, run="910b-qwen")
    theirs = csv_rows(shared("captures/910b-qwen/expected/op_summary.csv"))
    ours, origin = sorted(trace_events(path, cat="op"), key=span), origin_ns(path)
    for event, row in zip(ours, theirs, strict=True):
        assert (event["name"], event["track"]) == (row["Op Name"], f"Stream {row['Stream ID']}")
        assert abs(origin + ns(event["ts"]) - Decimal(row["Task Start Time(us)"]) * 1000) <= 1
        assert abs(ns(event["dur"]) - Decimal(row["Task Duration(us)"]) * 1000) <= 1
    assert [each["name"] for each in trace_events(path, cat="step")] == [
        "Step 1",
        "Step 2",
        "Step 3",
    ]
    assert_nested(path)
    # By the recorded clocks, nearly all of these ops start before they are launched.
    tails, heads = ({each["id"]: each["ts"] for each in trace_events(path, ph=end)} for end in "sf")
    assert min(heads[arrow] - tails[arrow] for arrow in heads) == 0


@pytest.mark.parametrize(
    "run", ["910b-pypto-mix", "310b-interrupted", "msproftx-910b", "hccl-2rank", "graph-310p"]
)
def test_every_call_and_task_is_there_once_and_nests(tmp_path, reference_store, run):
    path = exported(tmp_path, reference_store, run=run)
    origin = origin_ns(path)
    slices = Counter((each["name"], *span(each)) for each in trace_events(path, ph="X"))
    for table in ("api_calls", "ops"):
        rows = stored(reference_store, table, run=run).select("name", "start_ns", "end_ns").rows()
        assert Counter((name, start - origin, end - origin) for name, start, end in rows) <= slices
    others = stored(reference_store, "tasks", run=run)["op_id"].null_count()
    assert len(trace_events(path, cat="task")) == others
    assert_nested(path)


def test_ranks_share_a_time_axis_and_each_has_its_tracks(tmp_path, two_ranks):
    path = exported(tmp_path, two_ranks)
    tracks = defaultdict(set)
    for event in trace_events(path, ph="X"):
        kind = " ".join(word for word in event["track"].split() if not word.isdigit())
        tracks[event["process"]].add(kind)
    host = {"Thread", "Thread stamps"}
    device = {"Steps", "Stream", "Stream stamps", "Stream collectives"}
    assert tracks == {
        "Host, rank 0": host,
        "NPU 0, rank 0": device,
        "Host, rank 1": host,
        "NPU 1, rank 1": device,
    }
    starts = [origin_ns(path) + ns(each["ts"]) for each in trace_events(path, cat="step")]
    assert sorted(starts) == sorted(stored(two_ranks, "steps", source="user")["start_ns"])


@pytest.mark.parametrize("options", [{}, {"step": 2}])
def test_an_arrow_leads_from_inside_a_call_to_each_op(tmp_path, two_ranks, options):
    path = exported(tmp_path, two_ranks, **options)
    ops = trace_events(path, cat="op") + trace_events(path, cat="collective")
    tails, heads = ({each["id"]: each for each in trace_events(path, ph=end)} for end in "sf")
    assert tails.keys() == heads.keys()
    assert sorted((each["tid"], each["ts"]) for each in heads.values()) == sorted(
        (each["tid"], each["ts"]) for each in ops
    )
    launches = [(each["tid"], *span(each)) for each in trace_events(path, name="launch", ph="X")]
    for tail in tails.values():
        assert any(
            tid == tail["tid"] and start <= ns(tail["ts"]) <= end for tid, start, end in launches
        )


def test_a_choice_of_steps_and_device(tmp_path, two_ranks):
    path = exported(tmp_path, two_ranks, step="2-", device=1)
    steps = stored(two_ranks, "steps", "step", source="user", device_id=1)
    assert [each["name"] for each in trace_events(path, cat="step")] == ["Step 2", "Step 3"]
    ops = trace_events(path, cat="op") + trace_events(path, cat="collective")
    assert len(ops) == steps["op_count"][1:].sum()
    assert {each["process"] for each in trace_events(path)} == {"Host, rank 1", "NPU 1, rank 1"}
    assert len(trace_events(path, name="launch", ph="X")) == len(ops)
    with pytest.raises(pipeline.PipelineError, match="No step or op is left"):
        exported(tmp_path, two_ranks, step=9)


@pytest.mark.parametrize("batch_rows", [7, 1000])
def test_ops_that_overlap_in_part_move_to_further_lanes(tmp_path, store, monkeypatch, batch_rows):
    monkeypatch.setattr(batches, "BATCH_ROWS", batch_rows)
    draw = random.Random(1).randrange
    spans = [(start, start + draw(1, 90)) for start in (draw(1, 900) for _ in range(80))]
    ingest_dump(tmp_path, store, spans)
    path = exported(tmp_path, store)
    ops, origin = trace_events(path, cat="op"), origin_ns(path)
    expected = stored(store, "ops").select("start_ns", "end_ns").rows()
    assert sorted(map(span, ops)) == sorted(
        (start - origin, end - origin) for start, end in expected
    )
    assert {"Stream", "Stream (2)"} <= {each["track"] for each in ops}
    assert_nested(path)


def test_names_survive_also_when_compressed(tmp_path, store):
    names = ['a"b\\', "line\nbreak", "算子"]
    ingest_dump(tmp_path, store, [(10, 20), (30, 40), (50, 60)], names)
    plain, packed = (exported(tmp_path, store, name) for name in ("t.json", "t.json.gz"))
    assert [each["name"] for each in trace_events(plain, cat="op")] == names
    assert gzip.decompress(packed.read_bytes()) == plain.read_bytes()
