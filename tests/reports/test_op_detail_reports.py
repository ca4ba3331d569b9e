"""The reports communication, fusions and kernels, against the truth and the vendor's files."""

import json
import statistics
from collections import defaultdict

import polars as pl
import pytest

import pipeline
from tests.formats.msprof.test_counters_against_vendor import vendor_rows
from tests.support import shared, stored


def truth_of(scenario):
    return json.loads(shared(f"scenarios/{scenario}/truth.json").read_text())


@pytest.mark.parametrize(
    "narrowing", [{}, {"step": 2}, {"device": 7}], ids=["all", "step", "device"]
)
def test_communication_adds_up_to_the_true_steps(reference_store, narrowing):
    report = pipeline.report("communication", run="hccl-2rank", store=reference_store, **narrowing)
    steps = [
        each
        for each in truth_of("hccl-2rank")["steps"]
        if narrowing.items() <= {"step": each["step"], "device": each["device_id"]}.items()
    ]
    total, hidden = (
        sum(each[name] for each in steps) for name in ("communication_ns", "overlap_ns")
    )
    assert 0 < hidden < total
    assert report["total_ns"].sum() == pytest.approx(total, abs=report["count"].sum())
    assert report["exposed_ns"].sum() == pytest.approx(total - hidden, abs=100)


def test_communication_per_collective(reference_store):
    report = pipeline.report("communication", run="hccl-2rank", store=reference_store)
    assert report.select("collective", "group_name", "rank_count", "count").rows() == [
        ("hcom_allReduce_", "group_name_66", 2, 20),
        ("hcom_allGather_", "group_name_66", 2, 10),
    ]
    for row in report.to_dicts():
        own = stored(reference_store, "collectives", op_type=row["collective"])
        assert row["size_bytes"] == own["size_bytes"].sum()
        assert row["gb_per_s"] == pytest.approx(row["size_bytes"] / 1e9 / (row["total_ns"] / 1e9))
        assert row["exposed_share"] == own["exposed_ns"].sum() / own["duration_ns"].sum()


def test_fusions_have_the_time_of_their_ops(reference_store):
    truth = truth_of("graph-910b")
    report = pipeline.report("fusions", run="graph-910b", store=reference_store)
    assert len(report) == len(truth["fusions"])
    for fusion in truth["fusions"]:
        durations = [op["duration_ns"] for op in truth["ops"] if op["name"] == fusion["name"]]
        (row,) = report.filter(name=fusion["name"]).to_dicts()
        assert row["original_op_count"] == len(fusion["original_ops"])
        assert row["count"] == len(durations)
        assert row["total_ns"] == pytest.approx(sum(durations), abs=len(durations))


def test_fusions_of_one_model_in_two_steps(reference_store):
    report = pipeline.report(
        "fusions", run="graph-910b", model="ocr", step="2-3", store=reference_store
    )
    assert set(report.select("model", "count").rows()) == {("ocr", 2)}


@pytest.mark.parametrize("skip_first", [False, True])
@pytest.mark.parametrize(
    "source", ["captures/910b-div-level1", "scenarios/graph-910b", "captures/910b-qwen"]
)
def test_kernels_equal_the_vendors_rows_grouped(reference_store, source, skip_first):
    groups = defaultdict(list)
    for row in vendor_rows(source, "op_summary"):
        op_type = row["Op Name"] if row["OP Type"] == "N/A" else row["OP Type"]
        key = op_type, row["Input Shapes"].strip('"'), row["Input Data Types"]
        groups[key].append(float(row["Task Duration(us)"]) * 1000)
    report = pipeline.report(
        "kernels", run=source.partition("/")[2], skip_first=skip_first, store=reference_store
    )
    keys = report.select(pl.col("op_type", "input_shapes", "input_dtypes").fill_null("N/A")).rows()
    ours = dict(
        zip(keys, report.select("count", "min_ns", "median_ns", "max_ns").rows(), strict=True)
    )
    assert ours == {
        key: (
            len(kept),
            *(pytest.approx(each(kept), abs=1.6) for each in (min, statistics.median, max)),
        )
        for key, durations in groups.items()
        if (kept := durations[skip_first:])
    }


def test_only_the_very_first_launch_is_skipped_in_a_later_step(reference_store):
    options = {"run": "graph-910b", "model": "ocr", "step": "2-3", "store": reference_store}
    assert pipeline.report("kernels", skip_first=True, **options).equals(
        pipeline.report("kernels", **options)
    )


def test_the_bounding_pipe_has_the_vendors_highest_ratio(reference_store):
    rows = vendor_rows("captures/910b-div-level1", "op_summary")
    means = {
        name.removesuffix("_ratio").replace("_", " "): statistics.mean(
            float(row[name]) for row in rows
        )
        for name in rows[0]
        if name.endswith("_ratio")
    }
    report = pipeline.report("kernels", run="910b-div-level1", store=reference_store)
    assert report.select("bounding_pipe", "pipe_ratio").rows() == [
        (max(means, key=means.get), pytest.approx(max(means.values()), abs=0.001))
    ]
    without_counters = pipeline.report("kernels", run="910b-qwen", store=reference_store)
    assert set(without_counters["bounding_pipe"]) == {None}
