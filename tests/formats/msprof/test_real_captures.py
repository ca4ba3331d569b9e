"""Captures from real hardware, against what the vendor's analyser made of them."""

import csv
from decimal import Decimal

import polars as pl
import pytest

import pipeline
from tests.support import cli, shared, stored

WITH_OPS = [
    "910b-qwen",
    "910b-div-level1",
    "910b-div-slices",
    "910b-pypto-mix",
    "910b-spmm-l2cache",
    "910b-eye-shapes",
    "310b-addcmul",
]
HEALTHY = [*WITH_OPS, "310b-no-ops"]
OP_COLUMNS = {
    "Device_id": "device_id",
    "Model ID": "model_id",
    "Stream ID": "stream_id",
    "Task ID": "task_id",
    "Context ID": "context_id",
    "Op Name": "name",
    "OP Type": "op_type",
    "OP State": "op_state",
    "Task Type": "task_type",
    "Input Shapes": "input_shapes",
    "Input Data Types": "input_dtypes",
    "Input Formats": "input_formats",
    "Output Shapes": "output_shapes",
    "Output Data Types": "output_dtypes",
    "Output Formats": "output_formats",
}


def vendor_rows(capture, kind):
    with shared(f"captures/{capture}/expected/{kind}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def ns(microseconds):
    return int(Decimal(microseconds) * 1000)


def vendor_text(cell):
    return None if cell in ("N/A", "4294967295") else cell.strip('"')


@pytest.mark.parametrize("capture", WITH_OPS)
def test_ops_equal_op_summary(reference_store, capture):
    ops = stored(reference_store, "ops", "start_ns", run=capture)
    texts = ops.select(pl.col(OP_COLUMNS.values()).cast(pl.String)).rows()
    expected = vendor_rows(capture, "op_summary")
    assert texts == [tuple(vendor_text(row[name]) for name in OP_COLUMNS) for row in expected]
    # On the 310B the vendor keeps Unix microseconds in a float, whose steps are 250 ns.
    start_tolerance = 250 if capture.startswith("310b") else 1
    for op, row in zip(ops.to_dicts(), expected, strict=True):
        assert abs(op["start_ns"] - ns(row["Task Start Time(us)"])) <= start_tolerance
        assert abs(op["duration_ns"] - ns(row["Task Duration(us)"])) <= 1
        assert op["end_ns"] == op["start_ns"] + op["duration_ns"]


@pytest.mark.parametrize("capture", HEALTHY)
def test_tasks_equal_task_time(reference_store, capture):
    tasks = stored(reference_store, "tasks", "start_ns, stream_id", run=capture)
    expected = vendor_rows(capture, "task_time")
    expected.sort(key=lambda row: (ns(row["task_start(us)"]), int(row["stream_id"])))
    assert tasks.select("stream_id", "task_id", "kernel_name", "task_type").rows() == [
        (
            int(row["stream_id"]),
            int(row["task_id"]),
            vendor_text(row["kernel_name"]),
            row["kernel_type"],
        )
        for row in expected
    ]
    assert tasks["duration_ns"].to_list() == pytest.approx(
        [ns(row["task_time(us)"]) for row in expected], abs=1, rel=0
    )


@pytest.mark.parametrize("capture", HEALTHY)
def test_calls_add_up_to_api_statistic(reference_store, capture):
    report = pipeline.report("api", run=capture, store=reference_store)
    ours = {(row["level"], row["name"]): row for row in report.to_dicts()}
    expected = {
        (row["Level"], row["API Name"]): row for row in vendor_rows(capture, "api_statistic")
    }
    assert ours.keys() == expected.keys()
    for key, row in expected.items():
        assert ours[key]["count"] == int(row["Count"])
        assert abs(ours[key]["total_ns"] - ns(row["Time(us)"])) <= ours[key]["count"]


@pytest.mark.parametrize("capture", sorted(set(HEALTHY) - {"910b-eye-shapes"}))
def test_a_healthy_capture_has_no_warning(reference_store, capture):
    assert set(stored(reference_store, "diagnostics", run=capture)["severity"]) <= {"info"}


def test_an_interrupted_capture_fails_and_says_why(store):
    result = cli("ingest", shared("captures/310b-interrupted"), "--store", store)
    assert result.exit_code == 1
    assert "no device data" in result.stderr
    assert "end_info" in result.stderr
    assert len(stored(store, "api_calls")) == 35


def test_qwen_has_three_steps_that_add_up_to_torch_npus_own_figures(reference_store):
    steps = pipeline.report("steps", run="910b-qwen", store=reference_store)
    (expected,) = vendor_rows("910b-qwen", "step_trace_time")
    assert steps.select("source", "op_count").rows() == [("inferred", 1319)] * 3
    assert abs(steps["compute_ns"].sum() - ns(expected["Computing"])) <= 1
    assert abs(steps["idle_ns"].sum() - ns(expected["Free"])) <= 1
