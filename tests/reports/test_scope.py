"""Choosing a run, narrowing it, and what reports say about that."""

import pytest

import pipeline
from pipeline import PipelineError, UsageError
from pipeline.query.catalog import files_in
from tests.reports.by_hand import Op, Step, store_capture, table
from tests.support import cli


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [("conv", 95), ("gelu", 20), ("relu", 20)]),
        ({"top": 1}, [("conv", 95)]),
        ({"device": 1}, [("conv", 5)]),
        ({"model": "speech"}, [("gelu", 20)]),
        ({"model": 1, "device": 0}, [("conv", 90), ("relu", 20)]),
        ({"model": "ocr", "step": 1}, [("conv", 35), ("relu", 10)]),
        ({"step": "2-"}, [("conv", 60), ("relu", 10)]),
        ({"step": "1-2", "device": 0}, [("conv", 90), ("gelu", 20), ("relu", 20)]),
        ({"model": "'; DROP TABLE ops"}, []),
    ],
)
def test_narrowing_ops(graphs, options, expected):
    assert table(graphs, "ops", "name total_ns", **options) == expected


@pytest.mark.parametrize(
    ("name", "columns", "options", "expected"),
    [
        ("steps", "model step", {"model": "ocr", "device": 0}, [("ocr", 1), ("ocr", 2)]),
        ("models", "name executions max_ns", {"step": 2}, [("ocr", 1, 70)]),
        ("models", "device_id name", {"model": "ocr"}, [(0, "ocr"), (1, "ocr")]),
        ("op-types", "op_type", {"model": 2}, [("Gelu",)]),
        ("api", "name", {"model": "ocr"}, [("a",), ("b",), ("d",)]),
        ("api", "name", {"step": "1-2"}, [("a",), ("b",), ("c",), ("d",)]),
        ("api", "name", {"step": 2}, [("d",)]),
        ("ranks", "device_id steps", {"device": 1}, [(1, 1)]),
        ("idle", "cause idle_ns", {"model": "ocr"}, [("short gaps or other models", 10)]),
        ("idle", "cause", {"device": 1}, []),
    ],
)
def test_narrowing_the_other_reports(graphs, name, columns, options, expected):
    assert table(graphs, name, columns, **options) == expected


def test_narrowing_stamps_and_idle_time_to_a_step(eager):
    assert table(eager, "stamps", "path count", step=2) == [("pass", 1)]
    assert table(eager, "idle", "responsible idle_ns", step=3) == [("aclrtMalloc", 100)]


@pytest.mark.parametrize("step", ["x", "-3", "1-x", "0", "5-3", "1.5"])
def test_a_bad_step_is_wrong_usage(eager, step):
    with pytest.raises(UsageError, match=step):
        pipeline.report("steps", step=step, store=eager)


def test_an_unknown_report_or_run_names_the_choices(eager):
    with pytest.raises(UsageError, match=r"no report named 'slow'.*slow-steps"):
        pipeline.report("slow", store=eager)
    with pytest.raises(PipelineError, match=r"no run named 'x'.*by-hand"):
        pipeline.report(run="x", store=eager)
    with pytest.raises(UsageError, match="--top"):
        pipeline.report("ops", top=0, store=eager)


def test_the_latest_run_is_the_default(store, said):
    store_capture(store, [Op("New", 0, 1)], run="new", start_ns=2)
    store_capture(store, [Op("Old", 0, 1)], run="old", start_ns=1)
    assert table(store, "ops", "op_type") == [("New",)]
    assert said.messages == ["Using the latest run, 'new'."]


@pytest.mark.parametrize(
    ("name", "step"),
    [
        *((name, None) for name in (None, "models", "steps", "slow-steps", "ranks")),
        *((name, 2) for name in ("ops", "op-types", "api", "stamps", "idle", "slow-steps")),
    ],
)
def test_a_report_names_its_source_of_steps_once(eager, name, step, said, capsys):
    pipeline.report(name, step=step, store=eager, output="-")
    assert (capsys.readouterr().out + said.text).count("user") == 1


@pytest.mark.parametrize("name", [None, "models", "steps", "slow-steps", "ranks"])
def test_with_no_steps_a_report_says_why(store, name, said, capsys):
    pipeline.report(name, store=store_capture(store, [Op("A", 0, 1)]), output="-")
    text = capsys.readouterr().out + said.text
    assert text.count("no steps could be inferred") == 1
    assert "--steps-from" in text


def test_a_narrowing_that_matches_nothing_names_what_there_is(graphs, said):
    assert pipeline.report("steps", model="oct", store=graphs).is_empty()
    assert "devices: 0, 1; model steps: 1 to 2; models: ocr, speech, unused" in said.text


def test_sources_are_never_added(store):
    steps = [Step(0, 30), Step(0, 10, "model", 1), Step(20, 30, "model", 1)]
    store_capture(store, [Op("A", 0, 10, model_id=1), Op("A", 20, 30, model_id=1)], steps)
    assert table(store, "steps", "source op_count") == [("user", 2)]
    assert table(store, "steps", "source op_count", steps_from="model") == [("model", 1)] * 2


def test_the_list_has_every_report():
    assert pipeline.report(list=True)["name"].to_list() == [*files_in("reports")]


def test_rows_go_to_stdout_and_remarks_to_stderr(eager):
    result = cli("report", "ops", "--step", 3, "--top", 1, "--format", "csv", "--store", eager)
    assert (result.exit_code, len(result.stdout.splitlines())) == (0, 2)
    assert "matmul,MatMul,,1,90000" in result.stdout
    assert "Steps are from the source 'user'." in result.stderr


def test_a_pruned_run_is_not_said_to_have_had_no_idle_time(store, said):
    store_capture(store, [Op("A", 0, 1), Op("B", 90, 91)], is_pruned=True)
    assert pipeline.report("idle", store=store).is_empty()
    assert "is pruned" in said.text
    assert "No device was idle" not in said.text
