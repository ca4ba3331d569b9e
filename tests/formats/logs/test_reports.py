"""From the files through ingest to the reports."""

import logging

import polars as pl
import pytest

import pipeline
from tests.formats.loose_files import ge_dump, saved
from tests.support import cli, shared


@pytest.mark.parametrize("name", ["pytorch_acl", "pytorch_ns"])
def test_ge_agrees_with_the_vendors_summary(store, name):
    samples = shared("samples/ge-profiler")
    pipeline.ingest(samples / f"{name}.log", store=store)
    events = pipeline.report("ge", store=store).drop_nulls("event")
    found = {
        event: rest
        for event, *rest in events["event", "count", "mean_ns", "total_ns", "execute_share"].rows()
    }
    assert found == {
        event[1:-1]: [
            count,
            pytest.approx(mean * 1000, abs=0.5001),
            round(total * 1000),
            pytest.approx(share),
        ]
        for event, count, mean, total, share in pl.read_csv(
            samples / f"{name}_summary_0.csv"
        ).rows()
    }


def test_ge_lists_the_time_once_by_event_and_once_by_op(tmp_path, store):
    text = ge_dump(
        "100 1 UNKNOWN(-1) [Execute] Start",
        "110 1 [add] [Launch] Start",
        "120 1 UNKNOWN(-1) [Tiling] Start",
        "150 1 UNKNOWN(-1) [Tiling] End",
        "160 1 [add] [Launch] End",
        "200 1 UNKNOWN(-1) [Execute] End",
    )
    pipeline.ingest(saved(tmp_path / "log", text), store=store)
    assert pipeline.report("ge", store=store)[
        "event", "op", "count", "total_ns", "self_ns"
    ].rows() == [
        ("Execute", None, 1, 100, 50),
        ("Tiling", None, 1, 30, 30),
        ("Launch", None, 1, 50, 20),
        (None, "add", 1, 50, 50),
        (None, None, 1, 100, 50),
    ]


def shmem_report(store, name, *columns):
    pipeline.ingest(shared("samples/shmem") / name, store=store)
    return pipeline.report("shmem", store=store).select(columns).rows()


def test_shmem_shows_each_interval(store):
    columns = ("table_number", "frame_id", "count", "mean_ns", "slowest_block", "slowest_ns")
    assert shmem_report(
        store, "synthetic_cumulative.txt", *columns, pl.col("imbalance").round(3)
    ) == [
        (1, 0, 200, 5352, 2, 8000, 1.495),
        (1, 1, 200, 1024, 3, 1048, 1.023),
        (2, 0, 200, 18552, 2, 21200, 1.143),
        (2, 1, 200, 3664, 3, 3688, 1.007),
    ]


def test_shmem_leaves_unbalanced_probes_out_and_names_them(store):
    columns = ("frame_id", "blocks", "mean_ns", "slowest_block", "unbalanced_blocks")
    assert shmem_report(store, "synthetic_overflow_950.txt", *columns) == [
        (0, 1, 4409, 0, "1, 2, 3"),
        (1023, 1, 1250, 63, None),
    ]


def test_switches_of_a_log(store):
    pipeline.ingest(shared("samples/ge-profiler/synthetic_plog.log"), store=store)
    (period,) = pipeline.report("switches", store=store).to_dicts()
    assert (period["started"], period["level"]) == ("2026-01-01 08:00:00.004310", 1)
    assert period["switches_on"].startswith("ACL_API TASK_TIME TRAINING_TRACE GE_API_L0 ")


@pytest.mark.parametrize(
    ("ask", "option"),
    [
        (lambda store: pipeline.report("stamps", store=store), "--msproftx=on"),
        (lambda store: pipeline.report("op-types", store=store), "--task-time=l1"),
        (lambda store: pipeline.sql("FROM stamps", store=store), "--msproftx=on"),
        (lambda store: pipeline.sql("SELECT input_shapes FROM ops", store=store), "--task-time=l1"),
        (lambda store: pipeline.sql("SELECT name FROM ops", store=store), None),
    ],
)
def test_what_is_empty_names_its_switch(store, caplog, ask, option):
    pipeline.ingest(shared("captures/910b-div-slices"), store=store)
    with caplog.at_level(logging.INFO, "pipeline"):
        ask(store)
    remarks = [message for message in caplog.messages if " was off " in message]
    assert [message.split("`")[1] for message in remarks] == [f"msprof {option}"] * bool(option)


def test_a_file_with_nothing_of_ours_is_an_error_only_when_named(tmp_path, store):
    (folder := tmp_path / "job").mkdir()
    saved(folder / "weights.bin", ge_dump("1 1 [a] [X] Start", "2 1 [a] [X] End"))
    notes = saved(folder / "ge_profiling_1.txt", "loss 0.5\n")
    assert len(pipeline.ingest(folder, store=store)) == 1
    result = cli("ingest", notes, "--store", store)
    assert result.exit_code == 1
    assert notes.name in result.stderr


def test_the_rest_of_a_log_does_not_reach_the_store(tmp_path, store):
    text = shared("samples/ge-profiler/synthetic_plog.log").read_text().replace("python3", "secret")
    pipeline.ingest(saved(tmp_path / "log", "secret-host$ run --secret\n" + text), store=store)
    contents = [pl.read_parquet(each).write_csv() for each in store.rglob("*.parquet")]
    contents += [each.read_text() for each in store.rglob("*.json")]
    assert len(contents) > 2
    assert "secret" not in "".join(contents)


def test_a_log_may_be_far_larger_than_the_memory_limit_allows_a_capture(tmp_path, store):
    with (log := tmp_path / "log").open("wb") as file:
        file.write(ge_dump("1 1 [a] [X] Start", "2 1 [a] [X] End").encode())
        file.truncate(150_000_000)
    pipeline.ingest(log, memory_limit="300MB", store=store)
    assert pipeline.report("ge", store=store)["total_ns"].to_list() == [1, 1]
