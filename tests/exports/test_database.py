import json
from decimal import Decimal

import pytest

import pipeline
from pipeline.exports import batches
from tests.exports.exported import captures, csv_rows, ingest_dump, queried
from tests.support import shared, stored

TEXTS = {
    "name": "Op Name", "opType": "OP Type", "taskType": "Task Type", "opState": "OP State",
    "inputShapes": "Input Shapes", "inputDataTypes": "Input Data Types",
    "inputFormats": "Input Formats", "outputShapes": "Output Shapes",
    "outputDataTypes": "Output Data Types", "outputFormats": "Output Formats",
    "hf32Eligible": "HF32 Eligible",
}  # fmt: skip


def exported(tmp_path, store, **options):
    (path,) = pipeline.export("db", output=tmp_path / "msprof.db", store=store, **options)
    return path


def text(column):
    return f"(SELECT value FROM STRING_IDS WHERE id = {column})"


@pytest.mark.parametrize(
    "folder", ["captures/910b-qwen", "captures/910b-eye-shapes", "scenarios/graph-910b"]
)
def test_ops_and_calls_equal_the_vendors_csv_files(tmp_path, reference_store, folder):
    expected = shared(folder) / "expected"
    path = exported(tmp_path, reference_store, run=expected.parent.name)
    ops = queried(
        path,
        f"""SELECT startNs, endNs - startNs, streamId, taskId, modelId, blockNum,
          {", ".join(text(f"op.{column}") for column in TEXTS)}
        FROM COMPUTE_TASK_INFO AS op JOIN TASK USING (globalTaskId) ORDER BY startNs""",
    )
    columns = ("Stream ID", "Task ID", "Model ID", "Block Num", *TEXTS.values())
    for (start, duration, *cells), row in zip(
        ops, csv_rows(expected / "op_summary.csv"), strict=True
    ):
        assert abs(start - Decimal(row["Task Start Time(us)"]) * 1000) <= 1
        assert abs(duration - Decimal(row["Task Duration(us)"]) * 1000) <= 1
        assert list(map(str, cells)) == [row[column] for column in columns]
    calls = queried(
        path,
        f"""SELECT level.name, {text("call.name")}, count(*)
        FROM CANN_API AS call JOIN ENUM_API_TYPE AS level ON level.id = type GROUP BY 1, 2""",
    )
    theirs = csv_rows(expected / "api_statistic.csv")
    assert set(calls) == {(row["Level"], row["API Name"], int(row["Count"])) for row in theirs}


def test_computing_and_free_equal_torch_npus(tmp_path, reference_store):
    path = exported(tmp_path, reference_store, run="910b-qwen")
    (theirs,) = csv_rows(shared("captures/910b-qwen/expected/step_trace_time.csv"))
    totals = queried(path, "SELECT type, sum(endNs - startNs) FROM OVERLAP_ANALYSIS GROUP BY 1")
    compute_ns, free_ns = (round(float(theirs[each]) * 1000) for each in ("Computing", "Free"))
    assert totals == [(0, compute_ns), (3, free_ns)]


def test_counters_equal_the_vendors(tmp_path, reference_store):
    path = exported(tmp_path, reference_store, run="910b-div-level1")
    theirs = csv_rows(shared("captures/910b-div-level1/expected/op_summary.csv"))
    for name, column, unit in (
        ("aiv_total_time", "aiv_time(us)", 1000),
        ("aiv_total_cycles", "aiv_total_cycles", 1),
        ("aiv_vec_ratio", "aiv_vec_ratio", 1),
    ):
        ours = queried(
            path,
            f"""SELECT value FROM TASK_PMU_INFO JOIN TASK USING (globalTaskId)
            WHERE {text("name")} = '{name}' ORDER BY startNs""",
        )
        expected = [float(row[column]) for row in theirs]
        assert [value / unit for (value,) in ours] == pytest.approx(expected, abs=0.0015)


def test_ids_tie_the_tables_together(tmp_path, two_ranks, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ROWS", 150)
    capture_id = captures(two_ranks, rank=1)["capture_id"].item()
    path = exported(tmp_path, two_ranks, capture=capture_id)
    ((tasks, ids),) = queried(path, "SELECT count(*), count(DISTINCT globalTaskId) FROM TASK")
    assert tasks == ids

    def starts(table, column="start_ns"):
        return sorted(stored(two_ranks, table, rank=1)[column].drop_nulls())

    def joined(tables):
        return [
            start for (start,) in queried(path, f"SELECT TASK.startNs FROM {tables} ORDER BY 1")
        ]

    launched = "COMPUTE_TASK_INFO JOIN TASK USING (globalTaskId) JOIN CANN_API USING (connectionId)"
    assert sorted(joined(launched) + starts("collectives")) == starts("ops")
    assert joined(
        "COMMUNICATION_OP JOIN COMMUNICATION_TASK_INFO USING (opId) JOIN TASK USING (globalTaskId)"
    ) == starts("communication_tasks")
    assert joined("MSTX_EVENTS JOIN TASK USING (connectionId)") == starts(
        "stamps", "device_start_ns"
    )
    whole = stored(two_ranks, "device_times", rank=1).row(0, named=True)
    assert queried(
        path, "SELECT sum(endNs - startNs) FROM OVERLAP_ANALYSIS WHERE type < 3 GROUP BY type"
    ) == [
        (whole["compute_ns"],),
        (whole["communication_ns"],),
        (whole["communication_ns"] - whole["overlap_ns"],),
    ]


def test_a_dump_gets_the_folder_that_the_vendors_tools_look_for(tmp_path, store):
    ingest_dump(tmp_path, store, [(10, 20)], ["it's; --"])
    info, database = pipeline.export("db", output=tmp_path / "db", store=store)
    assert info == tmp_path / "db/PROF_dump/device_0/info.json.0"
    assert json.loads(info.read_text()) == {"rank_id": 0}
    assert database.match(f"db/PROF_dump/msprof_{'[0-9]' * 14}.db")
    assert queried(database, f"SELECT {text('name')} FROM COMPUTE_TASK_INFO") == [("it's; --",)]
    assert queried(database, "SELECT * FROM SESSION_TIME_INFO") == [(10, 20)]


def test_an_interrupted_capture_gives_a_valid_database(tmp_path, reference_store):
    path = exported(tmp_path, reference_store, run="310b-interrupted")
    assert queried(path, "PRAGMA integrity_check") == [("ok",)]
    assert queried(path, "SELECT * FROM TASK") == []
    assert queried(path, "SELECT * FROM NPU_INFO") == [(0, "Ascend310B")]
    assert queried(path, "SELECT startTimeNs <= endTimeNs FROM SESSION_TIME_INFO") == [(1,)]
