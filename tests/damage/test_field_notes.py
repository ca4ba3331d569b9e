"""Inputs that have broken other tools, each with the right values."""

import shutil
import struct

import polars as pl
import pytest

import pipeline
from pipeline.synthetic import Workload, with_ops, write_capture
from tests.damage.harm import contents, data_file, records_of, remove, reslice, rewrite, slices_of
from tests.formats.msprof import planted
from tests.support import findings, stored

SMALL = Workload(steps=4, layers=1, step_marks=True)
CHIPS = ["graph-310", "graph-310b", "graph-310p", "graph-910a", "graph-910b", "eager-950"]


class Case:
    """A capture to damage, and what it gave while it was sound."""

    def __init__(self, source, folder):
        is_workload = isinstance(source, Workload)
        self.path = (
            write_capture(folder, source).path if is_workload else planted.copy_of(source, folder)
        )
        self.sound, self.store = folder / "sound", folder / "store"
        pipeline.ingest(self.path, store=self.sound, strict=True)
        self.true_ops = ops_in(self.sound)
        self.ids = pipeline.sql(
            "SELECT stream_id, task_id FROM ops ORDER BY start_ns", store=self.sound
        )

    def edit(self, kind, change, is_noticed=False):
        """Pass a kind's records through `change`. Unless it `is_noticed`, the sidecar agrees."""
        (path,) = reslice(data_file(self.path, kind), 2**30)
        content = b"".join(change(records_of(path)))
        path.write_bytes(content) if is_noticed else rewrite(path, content)

    def ops(self):
        pipeline.ingest(self.path, store=self.store)
        return ops_in(self.store)


@pytest.fixture
def case_of(tmp_path):
    return lambda source: Case(source, tmp_path)


def ops_in(store):
    return pipeline.sql("SELECT start_ns, end_ns, name FROM ops ORDER BY ALL", store=store).rows()


def steps_in(store, source):
    return stored(store, "steps", "start_ns", source=source).select("start_ns", "end_ns").rows()


def without(*places):
    return lambda records: [each for place, each in enumerate(records) if place not in places]


def put(record, offset, value):
    return record[:offset] + struct.pack("<Q", value) + record[offset + 8 :]


def field(record, offset, form="<H"):
    return struct.unpack_from(form, record, offset)[0]


def logs_of(case, task):
    """The places of the starts and ends of a task in the log of a synthetic capture."""
    logs = records_of(data_file(case.path, "stars_soc"))
    stream = case.ids["stream_id"][0]
    return [
        place
        for place, each in enumerate(logs)
        if struct.unpack_from("<HH", each, 4) == (stream, task)
    ]


def task_ids(case):
    return case.ids["task_id"].to_list()


@pytest.mark.parametrize("scenario", [*CHIPS, "aclgraph-910b", "hccl-2rank", "msproftx-910b"])
def test_files_cut_inside_their_last_record_keep_every_whole_one(tmp_path, scenario):
    capture = planted.copy_of(scenario, tmp_path)
    sound = contents(capture, tmp_path / "sound")
    # Counters are withheld where they depend on a whole file: the clock's, or one with no times.
    spared = ("lpm", "aicore")
    streams = [each for each in capture.rglob("*.slice_0") if not each.name.startswith(spared)]
    for stream in streams:
        last = slices_of(stream)[-1]
        whole, another = last.read_bytes(), stream.read_bytes()[:40]
        rewrite(last, whole + another)
        last.write_bytes(whole + another[:10])
    cut = contents(capture, tmp_path / "cut")
    assert cut.measurements == sound.measurements
    assert cut.descriptions == sound.descriptions
    assert findings(tmp_path / "cut")["wrong_file_size"] == len(streams)


@pytest.mark.parametrize(("lost", "code"), [([0, 1], "aged_out"), ([2], "missing_slices")])
def test_device_slices_that_end_inside_records_are_lost(case_of, lost, code):
    case, size = case_of(SMALL), 1000
    logs = {task: logs_of(case, task) for task in task_ids(case)}
    slices = reslice(data_file(case.path, "stars_soc"), size)
    for number in lost:
        remove(slices[number])
    gone = set(range(lost[0] * size // 64, -(-(lost[-1] + 1) * size // 64)))
    ops = case.ops()
    # A MIX op has its ids swapped, so `logs` does not find it.
    is_kept = [gone.isdisjoint(logs[task]) if logs[task] else None for task in task_ids(case)]
    assert set(ops) < set(case.true_ops)
    assert all(
        (op in ops) == kept
        for op, kept in zip(case.true_ops, is_kept, strict=True)
        if kept is not None
    )
    assert findings(case.store)[code] == len(lost)


@pytest.mark.parametrize(("lost", "code"), [(0, "aged_out"), (2, "missing_slices")])
def test_a_slice_of_launches_is_lost(case_of, lost, code):
    case = case_of(SMALL)
    path = reslice(data_file(case.path, "/aging.compact.task_track"), 20 * 64)[lost]
    gone = {field(each, 28) for each in records_of(path)}
    remove(path)
    assert case.ops() == [
        op for op, task in zip(case.true_ops, task_ids(case), strict=True) if task not in gone
    ]
    assert findings(case.store)[code] == 1
    assert len(stored(case.store, "tasks")) >= len(stored(case.sound, "tasks"))


@pytest.mark.parametrize("edge", [0, 1], ids=["an end with no start", "start, start, end"])
def test_a_lost_start_or_end_makes_no_long_task(case_of, edge):
    case = case_of(Workload(graph="llm", steps=4, layers=1))
    name = case.true_ops[0][2]
    lost = [op for op in case.true_ops if op[2] == name][1]
    case.edit("stars_soc", without(logs_of(case, task_ids(case)[0])[2 + edge]))
    assert case.ops() == [op for op in case.true_ops if op != lost]
    assert findings(case.store) == {"unpaired_logs": 1, "lost_device_records": 1}


@pytest.mark.parametrize(
    ("kind", "is_flip"),
    [
        ("ts_track", lambda record: record[1] == 14),
        ("/aging.compact.task_track", lambda record: field(record, 32) == 98),
    ],
    ids=["device", "host"],
)
def test_a_lost_flip_gives_no_op_anothers_name(case_of, kind, is_flip):
    case = case_of("wrap-910b")
    case.edit(kind, lambda records: without([*map(is_flip, records)].index(True))(records))
    assert case.ops() == case.true_ops
    assert findings(case.store) == {"lost_flips": 1}


@pytest.mark.parametrize("kind", ["stars_soc", "/aging.api_event", "/aging.compact.task_track"])
def test_thousands_of_wrong_magic_numbers_are_one_diagnostic(case_of, kind):
    case = case_of(SMALL)
    case.edit(
        kind, lambda records: [*records[:9], *[b"\xee" * len(records[0])] * 5000, *records[9:]]
    )
    assert case.ops() == case.true_ops
    assert findings(case.store) == {"damaged_records": 5000}


def test_a_call_with_begin_0_is_left_out(case_of):
    case = case_of(SMALL)
    case.edit("/aging.api_event", lambda records: [put(records[0], 16, 0), *records])
    assert case.ops() == case.true_ops
    calls, true = (
        stored(each, "api_calls", "start_ns, end_ns") for each in (case.store, case.sound)
    )
    assert calls.drop("call_id", "run").equals(true.drop("call_id", "run"))
    assert findings(case.store, "info")["calls_cut_off"] == 1


def test_a_record_with_time_0_is_left_out(case_of):
    case = case_of(SMALL)
    start, _ = logs_of(case, task_ids(case)[2])
    case.edit("stars_soc", lambda logs: [*logs[:start], put(logs[start], 8, 0), *logs[start + 1 :]])
    assert case.ops() == without(2)(case.true_ops)
    assert steps_in(case.store, "user") == steps_in(case.sound, "user")
    assert findings(case.store)["impossible_times"] == 1


@pytest.mark.parametrize("what", ["data/*", "data", ""], ids=["empty", "absent", "no device"])
def test_no_device_data_is_an_error(tmp_path, store, what):
    capture = write_capture(tmp_path, SMALL).path
    for path in capture.glob(f"device_0/{what}".rstrip("/")):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    with pytest.raises(pipeline.IngestError, match="Task time was on, but there is no device data"):
        pipeline.ingest(capture, store=store)


def test_a_launch_with_no_task_keeps_its_call(case_of):
    case = case_of(SMALL)
    case.edit("stars_soc", without(*logs_of(case, task_ids(case)[2])))
    assert case.ops() == without(2)(case.true_ops)
    assert len(stored(case.store, "api_calls")) == len(stored(case.sound, "api_calls"))
    assert findings(case.store)["kernels_without_time"] == 1


def test_a_task_with_no_launch_is_kept_without_a_name(case_of):
    case = case_of(SMALL)
    task = task_ids(case)[2]
    case.edit(
        "/aging.compact.task_track",
        lambda tracks: [each for each in tracks if field(each, 28) != task],
    )
    assert case.ops() == without(2)(case.true_ops)
    kept = stored(case.store, "tasks", task_id=task).select("start_ns", "end_ns", "kernel_name")
    assert kept.rows() == [(*case.true_ops[2][:2], None)]
    assert findings(case.store) == {"kernels_without_name": 1}


def test_a_graph_with_no_capture_records_keeps_its_tasks_and_says_why(case_of):
    case = case_of(Workload(graph="llm", steps=3, layers=1))
    for path in case.path.glob("host/data/unaging.compact.task_track*"):
        path.unlink()
    assert case.ops() == []
    tasks = stored(case.store, "tasks")
    assert len(tasks) == len(stored(case.sound, "tasks"))
    (row,) = pipeline.report("health", store=case.store).filter(severity="warning").to_dicts()
    assert row["code"] == "kernels_without_name"
    assert "start profiling before that" in row["advice"]


@pytest.mark.parametrize(("lost_marks", "kept"), [((), [0, 1, 2, 3]), ((3, 5), [2, 3])])
def test_an_mstx_range_in_a_graph_has_one_device_interval_per_replay(case_of, lost_marks, kept):
    """The marks of the model's runs are copied as the two edges of one range."""
    case = case_of(Workload(graph="llm", steps=4, layers=1, mstx=True))
    case.edit("msproftx", lambda stamps: stamps[:1])
    mark_id = field(records_of(data_file(case.path, "msproftx"))[0], 80, "<Q")

    def as_edges(marks):
        runs = [each for each in marks if field(each, 36) in (0, 1)]
        edges = (
            each[:16] + struct.pack("<QQHHH2x", mark_id, 2**32 - 1, 9, field(each, 36), 12)
            for each in runs
        )
        return [record for pair in zip(runs, edges, strict=True) for record in pair]

    case.edit("ts_track", as_edges)
    case.edit("ts_track", without(*lost_marks), is_noticed=True)
    case.ops()
    stamps, replays = stored(case.store, "stamps", "replay"), steps_in(case.sound, "model")
    assert stamps.select("device_start_ns", "device_end_ns").rows() == [
        replays[each] for each in kept
    ]
    assert stamps["op_count"].to_list() == [len(case.true_ops) // 4] * len(kept)


def test_ranges_with_no_kernel_one_or_many(case_of):
    case = case_of(Workload(steps=1, layers=1, stamp_depth=3))

    def with_an_empty_range(stamps):
        after = max(field(each, 72, "<Q") for each in stamps)
        return [*stamps, put(put(stamps[0], 64, after + 1), 72, after + 9)]

    case.edit("msproftx", with_an_empty_range)
    durations = [end - start for start, end, _ in case.ops()]
    stamps = stored(case.store, "stamps", "start_ns")
    costs = stamps.select("op_count", "op_time_ns").rows()
    assert costs[0] == (len(durations), sum(durations))
    assert [time for count, time in costs if count == 1] == durations
    assert costs[-1] == (0, 0)


def test_slice_10_follows_slice_2(case_of):
    case = case_of(SMALL)
    for path in list(case.path.rglob("*.slice_0")):
        assert len(reslice(path, max(1, path.stat().st_size // 12))) > 10
    assert case.ops() == case.true_ops
    assert findings(case.store) == {}


def test_more_than_a_million_ops_are_one_table(tmp_path, store):
    workload = with_ops(Workload(graph="llm", level=0, layers=32), 1_000_001)
    truth = write_capture(tmp_path / "raw", workload)
    pipeline.ingest(truth.path, store=store, strict=True)
    shutil.rmtree(truth.path)
    totals = pipeline.sql("SELECT count(DISTINCT op_id), sum(duration_ns) FROM ops", store=store)
    assert truth.ops > 1_000_000
    assert totals.rows() == [(truth.ops, truth.op_time_ns)]


def test_busy_time_of_overlapping_streams_is_a_union(reference_store):
    ops = stored(reference_store, "ops", "start_ns", run="eager-950")
    steps = stored(reference_store, "steps", run="eager-950", source="user")
    for step in steps.to_dicts():
        own = ops.filter(pl.col("start_ns").is_between(step["start_ns"], step["end_ns"]))
        busy, until = 0, 0
        for start, end in own.select("start_ns", "end_ns").rows():
            busy, until = busy + max(0, end - max(start, until)), max(until, end)
        assert (step["compute_ns"], step["idle_ns"]) == (busy, step["duration_ns"] - busy)
    assert steps["compute_ns"].sum() < steps["op_time_ns"].sum()


def loop_marks(case, *tags):
    """The places in ts_track of the marks with these tags, of the model that loops."""
    marks = list(enumerate(records_of(data_file(case.path, "ts_track"))))
    return [
        place
        for place, each in marks
        if each[1] == 10 and field(each, 24) == 5 and field(each, 36) in tags
    ]


@pytest.mark.parametrize("is_noticed", [True, False], ids=["file too short", "no sign of loss"])
@pytest.mark.parametrize(
    ("lost_marks", "lost_steps"),
    [([0], [0, 1]), ([3, 4], [3, 4, 5])],
    ids=["one loop end", "two loop ends"],
)
def test_lost_loop_marks_make_no_long_step(case_of, is_noticed, lost_marks, lost_steps):
    case = case_of("graph-910a")
    places = loop_marks(case, 4)
    case.edit("ts_track", without(*(places[each] for each in lost_marks)), is_noticed)
    assert case.ops() == case.true_ops
    ours, true = (
        stored(each, "steps", "start_ns", model_id=5).select("start_ns", "end_ns").rows()
        for each in (case.store, case.sound)
    )
    assert ours == without(*lost_steps)(true)
    assert findings(case.store)["lost_step_marks"] == 1


def test_a_loop_iteration_does_not_swallow_the_pause_between_two_runs(case_of):
    case = case_of("graph-910a")
    case.edit("ts_track", without(*loop_marks(case, 0, 1)[1:3]), is_noticed=True)
    case.ops()
    assert set(steps_in(case.store, "model")) < set(steps_in(case.sound, "model"))
    assert "lost_step_marks" in findings(case.store)


def test_runs_that_share_an_index_are_not_merged(case_of):
    case = case_of(Workload(graph="llm", steps=4, layers=1))
    case.edit("ts_track", lambda marks: [put(each, 16, 1) for each in marks])
    case.edit("ts_track", without(1, 2), is_noticed=True)
    case.ops()
    assert steps_in(case.store, "model") == steps_in(case.sound, "model")[2:]


def test_replays_that_lack_their_first_op_are_no_steps_even_if_most_do(case_of):
    case = case_of("aclgraph-910b")
    steps = stored(case.sound, "steps", "start_ns", source="aclgraph")
    harmed = steps.filter(model_id=steps["model_id"][0])[1:]
    first = stored(case.sound, "ops", start_ns=harmed["start_ns"][0])
    ids = struct.pack("<HH", first["stream_id"][0], first["task_id"][0])
    logs = records_of(data_file(case.path, "stars_soc"))
    case.edit(
        "stars_soc", without(*[place for place, log in enumerate(logs) if log[4:8] == ids][2:])
    )
    case.ops()
    kept = steps.join(harmed, "start_ns", "anti").sort("start_ns")
    assert steps_in(case.store, "aclgraph") == kept.select("start_ns", "end_ns").rows()
