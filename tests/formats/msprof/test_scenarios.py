"""Synthetic captures from an independent simulator, against its ground truth."""

import json

import polars as pl
import pytest

from tests.support import shared, stored

PMU_GROUPS = (
    "arithmeticutilization l2cache memory memoryaccess memoryl0 memoryub resourceconflictratio"
)
SCENARIOS = [
    *(f"graph-{chip}" for chip in ("310", "310b", "310p", "910a", "910b")),
    *(f"pmu-{group}-910b" for group in PMU_GROUPS.split()),
    *("aclgraph-910b", "eager-950", "hccl-2rank", "wrap-910b"),
    *("msproftx-910b", "msproftx-utf8-910b"),
]


@pytest.fixture(params=SCENARIOS)
def truth(request):
    return json.loads(shared(f"scenarios/{request.param}/truth.json").read_text())


def assert_same(rows, expected, order, ignored=()):
    """Times may differ by 1 ns for each value in their sum."""
    ours, expected = (
        sorted(each, key=lambda row: [row.get(name) or 0 for name in order])
        for each in (rows.to_dicts(), expected)
    )
    assert len(ours) == len(expected)
    for row, wanted in zip(ours, expected, strict=True):
        tolerance = max(1, wanted.get("op_count", 1), wanted.get("count", 1))
        for name in wanted.keys() - set(ignored):
            if name.endswith("_ns") and None not in (wanted[name], row[name]):
                assert abs(row[name] - wanted[name]) <= tolerance, (name, row, wanted)
            else:
                assert row[name] == wanted[name], (name, row, wanted)


def test_ops(reference_store, truth):
    ops = stored(reference_store, "ops", run=truth["scenario"]).rename({"op_type": "type"})
    assert_same(ops, truth["ops"], ("device_id", "stream_id", "start_ns"), ignored=["cycles"])


def test_captures(reference_store, truth):
    captures = stored(
        reference_store, "(SELECT * EXCLUDE (run, rank) FROM captures)", run=truth["scenario"]
    )
    tasks = stored(reference_store, "tasks", run=truth["scenario"])
    counts = tasks.group_by("capture_id").agg(
        task_count=pl.len(), device_ids=pl.col("device_id").unique().sort()
    )
    assert_same(
        captures.join(counts, "capture_id"), truth["captures"], ["name"], ignored=["metrics"]
    )
    assert captures["is_complete"].all()


def test_models(reference_store, truth):
    models = stored(reference_store, "models", run=truth["scenario"])
    assert_same(models, truth["models"], ["model_id"])


def test_steps(reference_store, truth):
    steps = stored(reference_store, "steps", run=truth["scenario"])
    marked = steps.filter(pl.col("source") != "inferred").with_columns(
        fp_to_bp_ns=pl.col("backward_end_ns") - pl.col("forward_start_ns")
    )
    assert_same(marked, truth["steps"], ("device_id", "start_ns"))
    parts = (
        pl.col("compute_ns") + pl.col("communication_ns") - pl.col("overlap_ns") + pl.col("idle_ns")
    )
    assert steps.select(parts).to_series().to_list() == steps["duration_ns"].to_list()


def test_stamps(reference_store, truth):
    stamps = stored(reference_store, "stamps", run=truth["scenario"]).with_columns(
        device_duration_ns=pl.col("device_end_ns") - pl.col("device_start_ns")
    )
    assert_same(stamps, truth["msproftx"], ["start_ns"], ignored=["api"])


def test_api_calls(reference_store, truth):
    calls = stored(reference_store, "api_calls", run=truth["scenario"])
    by = ["level", "name", *(["rank"] if "rank" in truth["api_calls"][0] else [])]
    totals = calls.group_by(by).agg(count=pl.len(), total_ns=pl.col("duration_ns").sum())
    assert_same(totals, truth["api_calls"], ["rank", "level", "name"])


def test_stamps_nest(reference_store):
    stamps = stored(reference_store, "stamps", "start_ns", run="msproftx-910b").head(7)
    assert stamps.select("message", "depth", "parent_id", "op_count").rows() == [
        ("model_load_mark", 0, None, None),
        ("forward_pass_push", 0, None, 8),
        ("preprocess_range", 1, 1, 2),
        ("数据预处理", 2, 2, 2),
        ("operator_dispatch_push", 1, 1, 6),
        ("forward_kernels", 2, 4, 6),
        ("inner_kernels", 3, 5, 4),
    ]
