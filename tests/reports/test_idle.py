"""The causes of gaps, and that the parts of a step and of its excess add up."""

import csv

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pipeline
from pipeline.budget import Budget
from tests.reports.by_hand import ALL_REDUCE, Call, Op, Step, Task, store_capture, table
from tests.support import shared

LATE, EARLY = 1995, 500


@pytest.mark.parametrize(
    ("launch", "others", "expected"),
    [
        (LATE, {}, ("late launch", "next")),
        (LATE, {"calls": [Call("aclrtMalloc", 900, 1990)]}, ("slow host call", "aclrtMalloc")),
        (LATE, {"calls": [Call("aclrtMemcpy", 5, 1010)]}, ("synchronising call", "aclrtMemcpy")),
        (LATE, {"calls": [Call("aclrtSynchronizeEvent", 0, 9000, 0, 8)]}, ("late launch", "next")),
        (LATE, {"calls": [Call("aclrtMalloc", 1900, 1990)]}, ("late launch", "next")),
        (EARLY, {"calls": [Call("aclrtMalloc", 900, 1990)]}, ("dispatch", "next")),
        (EARLY, {"tasks": [Task("EVENT_WAIT", 1000, 1999)]}, ("wait on another stream", "next")),
        (EARLY, {"tasks": [Task("EVENT_WAIT", 1000, 1999, stream_id=2)]}, ("dispatch", "next")),
        (EARLY, {"tasks": [Task("MEMCPY", 1000, 1999)]}, ("other device task", "MEMCPY")),
        (
            None,
            {"tasks": [Task("MODEL_EXECUTE", 1998, 1999, launch=LATE)]},
            ("late launch", "next"),
        ),
        (None, {}, ("unknown", "next")),
    ],
)
def test_the_cause_of_a_gap(store, launch, others, expected):
    store_capture(
        store, [Op("First", 0, 1000, launch=-5), Op("Next", 2000, 2100, launch)], **others
    )
    assert table(store, "idle", "cause responsible idle_ns") == [(*expected, 1000)]


def test_a_step_that_begins_before_the_first_op_and_ends_after_the_last(store):
    calls = [Call("aclrtMalloc", 0, 490)]
    store_capture(store, [Op("A", 500, 600, launch=495)], [Step(0, 700)], calls)
    assert table(store, "idle", "responsible idle_ns", step=1) == [
        ("aclrtMalloc", 500),
        (None, 100),
    ]
    assert table(store, "idle", "idle_ns") == []


def test_qwen_is_idle_for_as_long_as_torch_npu_says(reference_store):
    with shared("captures/910b-qwen/expected/step_trace_time.csv").open() as file:
        (vendor,) = csv.DictReader(file)
    idle = pipeline.report("idle", run="910b-qwen", store=reference_store)
    steps = pipeline.report("steps", run="910b-qwen", store=reference_store)
    assert steps["op_count"].to_list() == [1319] * 3
    assert steps["compute_ns"].sum() == round(float(vendor["Computing"]) * 1000)
    assert idle["idle_ns"].sum() == steps["idle_ns"].sum()
    # Its times pass through floating-point microseconds, which are exact to a quarter.
    assert idle["idle_ns"].sum() == pytest.approx(float(vendor["Free"]) * 1000, abs=250)
    assert idle["cause"][0] == "late launch"


@pytest.mark.parametrize("run", ["910b-div-slices", "910b-pypto-mix"])
def test_the_causes_of_real_slow_steps_add_up(reference_store, run):
    rows = pipeline.report("slow-steps", run=run, store=reference_store)
    steps = rows.group_by("step", "excess_ns").agg(pl.sum("extra_ns"))
    assert len(steps) > 1
    assert steps["extra_ns"].to_list() == steps["excess_ns"].to_list()


intervals = st.tuples(st.integers(0, 300), st.integers(0, 60)).map(lambda at: (at[0], sum(at)))
ops = st.builds(lambda kind, at: Op(kind, *at), st.sampled_from(["A", "B", ALL_REDUCE]), intervals)


@settings(max_examples=10)
@given(
    st.lists(ops, min_size=1, max_size=14),
    st.sets(st.integers(-20, 380), min_size=4, max_size=6).map(sorted),
    st.sampled_from([8, 1000]),
)
def test_the_parts_add_up(tmp_path_factory, ops, borders, part_rows):
    """Against sets of microseconds. Few rows to a part make ops cross from window to window."""
    steps = [Step(*borders[n : n + 2]) for n in range(len(borders) - 1)]
    store = store_capture(tmp_path_factory.mktemp("s"), ops, steps, budget=Budget(part_rows))
    compute, communication = (
        {us for op in ops if (op.op_type == ALL_REDUCE) == wanted for us in range(op.start, op.end)}
        for wanted in (False, True)
    )
    spans = [set(range(step.start, step.end)) for step in steps]
    idle = [span - compute - communication for span in spans]
    assert table(store, "steps", "compute_ns communication_ns overlap_ns idle_ns") == [
        (
            len(span & compute),
            len(span & communication),
            len(span & compute & communication),
            len(free),
        )
        for span, free in zip(spans, idle, strict=True)
    ]

    def in_long_gap(us):
        busy = compute | communication | {op.start - 0.5 for op in ops}
        edges = {
            min(borders[0], *(op.start for op in ops)) - 1,
            max(borders[-1], *(op.end for op in ops)),
        }
        before = max(each for each in busy | edges if each < us)
        return min(each for each in busy | edges if each > us) - int(before // 1) - 1 >= 4.5

    causes = dict.fromkeys(("short gaps", "long gaps"), 0)
    for cause, idle_us in table(store, "idle", "cause idle_ns", step="1-"):
        causes[cause if cause == "short gaps" else "long gaps"] += idle_us
    assert sum(causes.values()) == sum(map(len, idle))
    assert causes["long gaps"] == sum(in_long_gap(us) for free in idle for us in free)

    longest = max(range(len(spans)), key=lambda n: len(spans[n])) + 1
    parts = table(store, "slow-steps", "excess_ns extra_ns", step=longest)
    assert all(excess == sum(extra for _, extra in parts) for excess, _ in parts)
