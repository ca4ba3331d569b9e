"""Steps from the framework, and steps cut anew by --steps-from."""

import json
import struct

import pytest

import pipeline
from pipeline import PipelineError, UsageError
from pipeline.synthetic import SlowOp, Workload, ops_per_step, write_capture
from pipeline.synthetic.metadata import host_ticks
from tests.reports.by_hand import Op, Stamp, Task, store_capture, table
from tests.support import shared, writable_copy

STEPS = "source start_ns duration_ns op_count"


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("user", [("user", 0, 98, 3), ("user", 200, 100, 3), ("user", 400, 268, 3)]),
        ("op:add", [("op", 62, 200, 3), ("op", 262, 368, 3), ("op", 630, 38, 1)]),
        ("op:Mat*", [("op", 0, 200, 3), ("op", 200, 200, 3), ("op", 400, 268, 3)]),
        ("stamp:pass", [("stamp", -10, 120, 3), ("stamp", 190, 120, 3), ("stamp", 390, 280, 3)]),
        ("stamp:p*", [("stamp", -10, 120, 3), ("stamp", 190, 120, 3), ("stamp", 390, 280, 3)]),
        # The range closes at 410, and the device is done with what it launched at 530.
        ("stamp:project", [("stamp", 392, 138, 2)]),
        ("stamp:allocated", [("stamp", 621, 47, 1)]),
    ],
)
def test_steps_from(eager, spec, expected):
    assert table(eager, "steps", STEPS, steps_from=spec) == expected


def test_every_report_follows_the_cut(eager):
    cut = {"steps_from": "op:add", "step": 2}
    assert table(eager, "op-types", "op_type total_ns", **cut)[0] == ("MatMul", 90)
    assert table(eager, "idle", "responsible idle_ns", **cut) == [
        ("matmul", 100),
        ("aclrtMalloc", 100),
    ]
    assert table(eager, "idle", "responsible idle_ns", steps_from="stamp:pass", step=1) == [
        ("aclrtSynchronizeStream", 12),
        ("matmul", 10),
        (None, 2),
    ]


@pytest.mark.parametrize(
    ("spec", "error", "message"),
    [
        ("layers", UsageError, "not understood"),
        ("op:", UsageError, "not understood"),
        ("model", PipelineError, "no 'model' steps. It has: user"),
        ("op:a_d", PipelineError, "gives no steps. `pipeline report ops`"),
        ("stamp:%'", PipelineError, "gives no steps. `pipeline report stamps`"),
    ],
)
def test_a_spec_that_gives_no_steps_says_why(eager, spec, error, message):
    with pytest.raises(error, match=message):
        pipeline.report("steps", steps_from=spec, store=eager)


@pytest.mark.parametrize("spec", ["inferred", "stamp:forward", "stamp:model", "op:GatherV2"])
def test_all_ways_of_cutting_find_the_same_passes(tmp_path, store, spec):
    fault = SlowOp("Mul", 9.0, step=4)
    workload = Workload(steps=6, step_marks=True, stamp_depth=1, mstx=True, faults=(fault,))
    pipeline.ingest(write_capture(tmp_path, workload).path, store=store)
    assert table(store, "steps", "op_count", steps_from=spec) == [(ops_per_step(workload),)] * 6
    assert table(store, "slow-steps", "step responsible", steps_from=spec)[0] == (4, "Mul")


def op_range(name, start, end):
    """A record of FRAMEWORK/torch.op_range, after OpRangeData::encode in Ascend/pytorch."""

    def tagged(tag, data):
        return struct.pack("<HI", tag, len(data)) + data

    fixed = struct.pack("<3q4QB?", start, end, -1, 1, 1, 1, 0, 7, False)
    return tagged(1, fixed + tagged(2, name.encode()) + tagged(8, b"ProfilerStep#9"))


def test_profiler_steps_in_a_real_capture(tmp_path, store):
    """The ranges are made up: 910b-qwen has no FRAMEWORK folder. Its clocks and ops are real."""
    wrapper = writable_copy(next(shared("captures/910b-qwen").glob("*_pt")), tmp_path / "w_pt")
    start = json.loads((wrapper / "profiler_info.json").read_text())["start_info"]
    cann = json.loads(next(wrapper.glob("PROF*/host/start_info")).read_text())
    boot_ns = int(cann["collectionTimeBegin"]) * 1000 - int(cann["clockMonotonicRaw"])
    epoch_ns = boot_ns + start["start_monotonic"]
    # Just before each pass's first launch, and after the last op.
    borders_ns = [1780496172_764_100_000, 1780496172_789_600_000, 1780496172_814_500_000]
    ticks = [
        start["start_cnt"] + (ns - epoch_ns) * start["freq"] // 1000
        for ns in (*borders_ns, 1780496172_840_000_000)
    ]
    (wrapper / "FRAMEWORK").mkdir()
    (wrapper / "FRAMEWORK/torch.op_range").write_bytes(
        op_range("aten::mul", ticks[0] + 5, ticks[0] + 9)
        + b"".join(op_range(f"ProfilerStep#{n}", *ticks[n : n + 2]) for n in range(3))
    )
    pipeline.ingest(wrapper, store=store)
    assert table(store, "steps", "source label op_count") == [
        ("framework", f"ProfilerStep#{n}", 1319) for n in range(3)
    ]


def test_the_empty_step_after_the_last_is_not_the_typical_one(tmp_path, store):
    workload = Workload(steps=3, faults=(SlowOp("Mul", 9.0, step=3),))
    truth = write_capture(tmp_path / "w_pt", workload)
    origin_ns = int(workload.start.timestamp()) * 10**9
    borders = [start - 50_000 for start, _ in truth.passes] + [truth.passes[-1][1] + 50_000]
    ticks = [host_ticks(ns - origin_ns) for ns in (*borders, borders[-1] + 10_000)]
    (tmp_path / "w_pt/profiler_info.json").write_text('{"start_info": {"syscnt_enable": true}}')
    (tmp_path / "w_pt/FRAMEWORK").mkdir()
    (tmp_path / "w_pt/FRAMEWORK/torch.op_range").write_bytes(
        b"".join(op_range(f"ProfilerStep#{n}", *ticks[n : n + 2]) for n in range(4))
    )
    pipeline.ingest(tmp_path / "w_pt", store=store)
    assert table(store, "steps", "op_count") == [(ops_per_step(workload),)] * 3 + [(0,)]
    assert table(store, "slow-steps", "step responsible")[0] == (3, "Mul")


def test_framework_steps_from_tags_60000_and_60001(tmp_path, store):
    workload = Workload(steps=3, step_marks=True)
    truth = write_capture(tmp_path, workload)
    (path,) = truth.path.glob("device_0/data/ts_track*slice_0")
    records = bytearray(path.read_bytes())
    for at in range(0, len(records), 40):
        (tag,) = struct.unpack_from("<H", records, at + 36)
        struct.pack_into("<H", records, at + 36, 60000 + tag)
    path.write_bytes(records)
    pipeline.ingest(truth.path, store=store)
    rows = pipeline.report("steps", store=store)["source", "start_ns", "duration_ns"].rows()
    assert rows == [("framework", start, end - start) for start, end in truth.user_steps]


def test_a_range_around_a_replay_has_the_replays_ops(tmp_path, store):
    workload = Workload(graph="llm", steps=3, stamp_depth=1)
    truth = write_capture(tmp_path, workload)
    pipeline.ingest(truth.path, store=store)
    stamps = pipeline.report("stamps", store=store)
    assert stamps["op_count", "op_time_ns"].rows() == [(truth.ops, truth.op_time_ns)]
    per_stamp = pipeline.sql("SELECT count(*) FROM op_stamps GROUP BY stamp_id", store=store)
    assert per_stamp.rows() == [(ops_per_step(workload),)] * 3


def test_a_step_lasts_until_the_replay_that_it_launched_has_run(store):
    store_capture(
        store,
        [Op("A", 20, 90, model_id=1), Op("A", 100, 170, model_id=1)],
        tasks=[Task("MODEL_EXECUTE", 15, 16, launch=2), Task("MODEL_EXECUTE", 95, 96, launch=12)],
        stamps=[Stamp("pass", 0, 5), Stamp("pass", 10, 14)],
    )
    assert table(store, "steps", STEPS, steps_from="stamp:pass") == [
        ("stamp", 0, 90, 1),
        ("stamp", 90, 80, 1),
    ]
