from dataclasses import replace
from decimal import Decimal

import polars as pl
import pytest

import pipeline
from pipeline.exports import batches
from pipeline.exports.csv import write_csvs
from pipeline.reports.scope import Scope
from pipeline.synthetic import DEMO, Workload, write_capture
from tests.exports.exported import EVERYTHING, captures, csv_lines, csv_rows, ingest_dump
from tests.support import shared, stored, writable_copy


def exported(tmp_path, store, name="csv", **options):
    pipeline.export("csv", output=tmp_path / name, store=store, **options)
    return tmp_path / name


def ns(cell):
    return int(Decimal(cell) * 1000)


def test_times_are_exact_and_a_wait_is_the_gap_since_the_row_above(tmp_path, store):
    ingest_dump(tmp_path, store, [(1001, 9000), (2000, 3002), (3503, 3504)], "abc")
    columns = ("Op Name", "Task Start Time(us)", "Task Duration(us)", "Task Wait Time(us)")
    rows = csv_rows(exported(tmp_path, store) / "op_summary.csv")
    assert [tuple(row[each] for each in columns) for row in rows] == [
        ("a", "1.001\t", "7.999", "0"),
        ("b", "2.000\t", "1.002", "0"),
        ("c", "3.503\t", "0.001", "0.501"),
    ]


def test_text_stays_text(tmp_path, store):
    names = ["=1+1", '@SUM(A1),"x"', "-x", 'a,"b"\nc', "算子", "plain"]
    ingest_dump(tmp_path, store, [(10 * each, 10 * each + 5) for each in range(1, 7)], names)
    shown = ["'=1+1", '\'@SUM(A1),"x"', "'-x", *names[3:]]
    folder = exported(tmp_path, store)
    for kind, *columns in (
        ("op_summary", "Op Name", "OP Type"),
        ("kernel_details", "Name", "Type"),
    ):
        for column in columns:
            assert [row[column] for row in csv_rows(folder / f"{kind}.csv")] == shown
    assert {row["OP Type"] for row in csv_rows(folder / "op_statistic.csv")} == set(shown)


def test_many_batches_give_the_same_files_as_one(tmp_path, store, monkeypatch):
    truth = write_capture(tmp_path / "raw", EVERYTHING)
    pipeline.ingest(tmp_path / "raw", store=store)
    whole = exported(tmp_path, store, "whole")
    monkeypatch.setattr(batches, "BATCH_ROWS", 37)
    pieced = exported(tmp_path, store, "pieced")
    assert len(csv_rows(pieced / "op_summary.csv")) == truth.ops > 2 * 37
    for path in whole.glob("*.csv"):
        assert path.read_bytes() == (pieced / path.name).read_bytes()


def test_an_interrupted_capture_gives_files_with_only_a_header(tmp_path, reference_store):
    folder = exported(tmp_path, reference_store, run="310b-interrupted")
    for kind in ("op_summary", "kernel_details", "task_time"):
        (header,) = csv_lines(folder / f"{kind}.csv")
        assert header[0] == "Device_id"


def test_kernel_details_is_op_summary_under_other_names(tmp_path, reference_store):
    folder = exported(tmp_path, reference_store, run="910b-div-level1")
    (header, *kernels), (_, *ops) = (
        csv_lines(folder / f"{kind}.csv") for kind in ("kernel_details", "op_summary")
    )
    assert kernels == ops
    assert header[4:11] == [
        "Name", "Type", "OP State", "Accelerator Core", "Start Time(us)", "Duration(us)",
        "Wait Time(us)",
    ]  # fmt: skip


def test_kernel_details_is_brief_at_level_0(tmp_path, store):
    write_capture(tmp_path / "raw", Workload(steps=1, layers=1, level=0))
    pipeline.ingest(tmp_path / "raw", store=store)
    assert ",".join(csv_lines(exported(tmp_path, store) / "kernel_details.csv")[0]) == (
        "Device_id,Name,Type,Accelerator Core,Start Time(us),Duration(us),Wait Time(us),Block Num,"
        "Input Shapes,Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats"
    )


def test_steps_from_gives_torch_npus_files_their_steps(tmp_path, two_ranks):
    folder = min(exported(tmp_path, two_ranks, steps_from="user").glob("PROF*"))
    capture_id = captures(two_ranks, name=folder.name)["capture_id"].item()
    steps = stored(two_ranks, "steps", "step", capture_id=capture_id, source="user")
    parts = ("Computing", "Communication", "Overlapped", "Free")
    assert [
        (int(row["Step"]), *(ns(row[each]) for each in parts))
        for row in csv_rows(folder / "step_trace_time.csv")
    ] == steps.select("step", "compute_ns", "communication_ns", "overlap_ns", "idle_ns").rows()
    assert [row["Step Id"] for row in csv_rows(folder / "kernel_details.csv")] == [
        str(step) for step, count in steps.select("step", "op_count").rows() for _ in range(count)
    ]


def test_one_iteration_of_one_model(tmp_path, store):
    truth = write_capture(tmp_path / "raw", replace(DEMO, steps=3, layers=1, faults=()))
    pipeline.ingest(tmp_path / "raw", store=store)
    model_id = stored(store, "models")["model_id"].item()
    rows = csv_rows(exported(tmp_path, store, model_id=model_id, iteration_id=2) / "op_summary.csv")
    assert len(rows) == truth.ops // 3
    assert ns(rows[0]["Task Start Time(us)"]) == truth.passes[1][0]
    assert {(row["Model Name"], row["Infer ID"]) for row in rows} == {("tiny-llm", "2")}
    with pytest.raises(pipeline.PipelineError, match=f"model {model_id} has 1 to 3"):
        exported(tmp_path, store, model_id=model_id, iteration_id=4)


def test_each_all_reduce_of_an_iteration_gets_two_columns(tmp_path, store):
    truth = write_capture(tmp_path / "raw", Workload(graph="llm", steps=2, layers=1))
    pipeline.ingest(tmp_path / "raw", store=store)
    (first, _), (second, _) = truth.model_steps
    edges = [
        (8, 10000, first + 10), (7, 10002, first + 20), (7, 10003, first + 25),
        (8, 10001, first + 40), (7, 10000, second + 10), (7, 10001, second + 17),
    ]  # fmt: skip
    ids = stored(store, "models").select("capture_id", "device_id", "model_id")
    marks = pl.DataFrame(edges, ["stream_id", "tag", "time_ns"], orient="row").join(
        ids, how="cross"
    )

    def write(session):
        session.replace("step_marks", marks)
        write_csvs(session, tmp_path, None, None)

    Scope().read(store, write)
    header, one, two = (line[10:] for line in csv_lines(tmp_path / "step_trace.csv"))
    assert header == ["Reduce Start(us)", "Reduce Duration(us)"] * 2
    assert list(map(ns, one)) == [first + 10, 30, first + 20, 5]
    assert (list(map(ns, two[:2])), two[2:]) == ([second + 10, 7], ["N/A", "N/A"])


def test_custom_counters_are_named_by_their_events(tmp_path, store):
    raw = writable_copy(shared("scenarios/pmu-l2cache-910b"), tmp_path / "raw")
    for path in raw.rglob("sample.json"):
        path.write_text(path.read_text().replace('"L2Cache"', '"Custom"'))
    pipeline.ingest(raw, store=store)
    (header, *ours), (_, *theirs) = (
        csv_lines(folder / "op_summary.csv")
        for folder in (exported(tmp_path, store), raw / "expected")
    )
    assert header[-7:-4] == ["aiv_total_cycles", "aiv_r500", "aiv_r502"]
    assert [row[-7:] for row in ours] == [row[-7:] for row in theirs]
