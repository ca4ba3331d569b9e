"""Records of ts_track that no reference capture has."""

import struct

import pipeline
from pipeline.synthetic import Workload, write_capture
from pipeline.synthetic.metadata import device_ticks
from tests.formats.msprof import planted
from tests.support import stored

WORKLOAD = Workload(steps=2, layers=1)


def scheduler_record(tag, ns, fields, *values):
    packed = struct.pack(f"<BBHIQ{fields}", 1, tag, 40, 0, device_ticks(ns), *values)
    return packed.ljust(40, b"\0")


def test_a_block_count_that_the_device_chose_replaces_the_hosts(tmp_path, store):
    capture = write_capture(tmp_path, WORKLOAD).path
    pipeline.ingest(capture, store=tmp_path / "host")
    expected = stored(tmp_path / "host", "ops", "start_ns")
    op = expected.row(0, named=True)
    ns = op["start_ns"] - int(WORKLOAD.start.timestamp()) * 10**9
    chosen = scheduler_record(15, ns, "HHHH", op["stream_id"], op["task_id"], 7, 2)
    planted.add_device_file(capture, "ts_track.data", [chosen])
    pipeline.ingest(capture, store=store, strict=True)
    blocks = "block_count", "mix_block_count"
    assert stored(store, "ops", "start_ns").select(blocks).rows() == [
        (7, 14),
        *expected.select(blocks).rows()[1:],
    ]


def test_the_frameworks_tags_are_steps_with_its_numbers(tmp_path, store):
    truth = write_capture(tmp_path, WORKLOAD)
    origin = int(WORKLOAD.start.timestamp()) * 10**9
    marks = [
        scheduler_record(10, ns - origin, "QQHHH", number, 2**32 - 1, 0, 0, tag)
        for number, span in enumerate(truth.passes, 40)
        for tag, ns in enumerate(span, 60000)
    ]
    planted.add_device_file(truth.path, "ts_track.data", marks)
    pipeline.ingest(truth.path, store=store, strict=True)
    steps = stored(store, "steps", "step", source="framework")
    assert steps.select("start_ns", "end_ns").rows() == truth.passes
    assert steps.select("label", "op_count").rows() == [
        ("40", truth.ops // 2),
        ("41", truth.ops // 2),
    ]
