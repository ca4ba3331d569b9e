"""Counters, fusions and the L2 cache against the vendor's analyser and the simulator's truth."""

import csv
import json
import re

import pytest

import pipeline
from tests.formats.msprof.test_scenarios import PMU_GROUPS
from tests.support import shared, stored

SCENARIOS = [
    *(f"scenarios/graph-{chip}" for chip in ("310", "310b", "310p", "910a", "910b")),
    *(f"scenarios/pmu-{group}-910b" for group in PMU_GROUPS.split()),
    *(f"scenarios/{name}" for name in ("aclgraph-910b", "eager-950", "wrap-910b")),
]
CAPTURES = [
    *(f"captures/910b-{name}" for name in ("div-level1", "div-slices", "pypto-mix")),
    *("captures/910b-spmm-l2cache", "captures/310b-addcmul"),
]
DERIVED = ("memory_bound", "cube_utilization(%)")


def vendor_rows(source, kind):
    with shared(f"{source}/expected/{kind}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def counters_by_op(store, source):
    """For each op, in the order of op_summary, its ids and its rows of `counters` by core."""
    run = source.partition("/")[2]
    ops = stored(store, "ops", "device_id, start_ns", run=run).to_dicts()
    rows = {
        (each["op_id"], each["core"]): each
        for each in stored(store, "counters", run=run).to_dicts()
    }
    return [(op, {core: rows.get((op["op_id"], core)) for core in ("aic", "aiv")}) for op in ops]


def our_column(vendor_name):
    """The kind of core, our column, and how many of our units make one of the vendor's."""
    core, name = re.fullmatch(r"(?:(aic|aiv)_)?(.*)", vendor_name).groups()
    name = name.replace("_exe_", "_").removesuffix("(GB/s)").lower()
    name = {"total_cycles": "cycles", "time(us)": "core_ns", "aicore_time(us)": "core_ns"}.get(
        name, name
    )
    name = name.replace("_time(us)", "_ns").replace("_datas(kb)", "_bytes")
    return core or "aic", name, {"ns": 1000, "bytes": 1024}.get(name.rpartition("_")[2], 1)


@pytest.mark.parametrize("source", SCENARIOS + CAPTURES)
def test_counters_equal_the_columns_of_op_summary(reference_store, source):
    expected = vendor_rows(source, "op_summary")
    ours = counters_by_op(reference_store, source)
    if source.endswith("graph-310"):  # The vendor exports only one run of one model.
        starts = [float(row["Task Start Time(us)"]) * 1000 for row in expected]
        ours = [min(ours, key=lambda each: abs(each[0]["start_ns"] - start)) for start in starts]
    names = list(expected[0])
    columns = {
        name: our_column(name)
        for name in names[names.index("aicore_time(us)") :]
        if name not in DERIVED
    }
    (device, *_) = stored(reference_store, "devices", run=source.partition("/")[2]).to_dicts()
    compared = 0
    for (op, cores), row in zip(ours, expected, strict=True):
        assert op["name"] == row["Op Name"]
        for name, (core, column, unit) in columns.items():
            value = cores[core] and cores[core][column]
            if value is None:
                # The vendor prints 0 for a core that was not used, and for a time that is unknown.
                assert row[name] == "N/A" or float(row[name]) == 0, (name, row)
                continue
            if core == "aiv" and cores["aic"] and op["mix_block_count"] is None:
                continue  # Without a block count, the vendor drops a MIX op's second side.
            if "_bw" in column:  # The vendor takes no account of a change of clock.
                value *= device["core_mhz"] / cores[core]["core_mhz"]
            # On all chips but the 910B the vendor rounds a core's time to 10 ns.
            tolerance = 0.0065 if unit == 1000 and device["platform"] != 5 else 0.0015
            assert value / unit == pytest.approx(float(row[name]), abs=tolerance, rel=0), (
                name,
                row,
            )
            compared += 1
    assert compared >= len(expected)


@pytest.mark.parametrize("source", SCENARIOS)
def test_cycles_equal_the_truth(reference_store, source):
    truth = json.loads(shared(f"{source}/truth.json").read_text())["ops"]
    truth.sort(key=lambda op: (op["device_id"], op["start_ns"]))
    for (_, cores), op in zip(counters_by_op(reference_store, source), truth, strict=True):
        cycles = [each["cycles"] if each else 0 for each in cores.values()]
        assert cycles == [*op["cycles"], 0, 0][:2]


def test_an_impossible_counter_is_null_with_a_warning(reference_store):
    """Its cycles are garbage, and so is all that rests on them."""
    (row,) = stored(reference_store, "counters", run="910b-eye-shapes").drop("rank").to_dicts()
    assert {name for name, value in row.items() if value is not None} == {
        *("capture_id", "run", "op_id", "core", "core_mhz", "icache_miss_rate")
    }
    health = pipeline.report("health", run="910b-eye-shapes", store=reference_store)
    assert health.filter(severity="warning").select("code", "count").rows() == [
        ("impossible_counters", 1)
    ]


@pytest.mark.parametrize("source", SCENARIOS[:5])
def test_fusions_equal_the_truth_and_have_the_vendors_sizes(reference_store, source):
    fusions = stored(reference_store, "fusions", run=source.partition("/")[2]).to_dicts()
    truth = json.loads(shared(f"{source}/truth.json").read_text())["fusions"]
    assert {
        (each["model_id"], each["name"]): each["original_ops"].split(";") for each in fusions
    } == {(each["model_id"], each["name"]): each["original_ops"] for each in truth}
    parts = ("Input", "Output", "Weight", "Workspace", "Total")
    assert {
        (each["name"], *(each[f"{part.lower()}_bytes"] / 1024 for part in parts))
        for each in fusions
    } == {
        (row["Fusion Op"], *(float(row[f"Memory {part}(KB)"]) for part in parts))
        for row in vendor_rows(source, "fusion_op")
    }


def test_l2_cache_equals_the_vendors_file(reference_store):
    query = """
        SELECT l2_cache.stream_id, l2_cache.task_id, name, hit_rate, victim_rate
        FROM l2_cache LEFT JOIN ops USING (capture_id, op_id) ORDER BY record"""
    assert pipeline.sql(query, store=reference_store).rows() == [
        (
            int(row["Stream Id"]),
            int(row["Task Id"]),
            row["Op Name"],
            None,
            pytest.approx(float(row["Victim Rate"]), abs=1e-6),
        )
        for row in vendor_rows("captures/910b-spmm-l2cache", "l2_cache")
    ]
