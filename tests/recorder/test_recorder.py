import csv
import ctypes
import json
import os
import shutil
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest

import pipeline
from pipeline import recorder
from pipeline.recorder import Recorder, RecorderError
from tests.recorder import stand_in

EXECUTION = [*stand_in.OPS, ("keypoint_op", "na")]


@pytest.fixture
def device(tmp_path):
    return stand_in.build(tmp_path / "lib")


@pytest.fixture
def dump(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "run.bin"


def record(dump, device, **target):
    return Recorder(dump, device_id=3, library_dir=device.folder, **target)


def named_records(dump, size=80):
    with Path(f"{dump}.names.csv").open(encoding="utf-8", newline="") as file:
        names = {int(r["op_index"]): (r["op_name"], r["op_type"]) for r in csv.DictReader(file)}
    records = struct.iter_unpack(f"<16xQ{size - 24}x", dump.read_bytes())
    return [names.get(index) for (index,) in records]


def meta(dump):
    return json.loads(Path(f"{dump}.meta.json").read_text())


def open_descriptors():
    return {path.name for path in Path("/dev/fd").iterdir()}


def run_alone(dump, device, body):
    """Runs a program that has only the standard library and a copy of the recorder."""
    folder = device.folder
    for source in (recorder.__file__, stand_in.__file__):
        shutil.copy(source, folder)
    program = f"""
import os, resource, signal, sys, time, recorder, stand_in
device = stand_in.Device(".")
with recorder.Recorder(sys.argv[1], device_id=3, model_id=7) as recording:
    {body}
"""
    python = os.environ.get("RECORDER_PYTHON", sys.executable)
    return subprocess.run(
        [python, "-S", "-c", program, dump],
        cwd=folder,
        env={**os.environ, "LD_LIBRARY_PATH": str(folder)},
        capture_output=True,
        text=True,
        timeout=60,
    )


@pytest.mark.parametrize(
    ("mode", "code", "target"),
    [("model", 1, {"model_id": 0}), ("graph", 2, {"graph_id": 9}), ("op", 3, {})],
)
def test_each_mode_writes_a_dump_names_and_meta(dump, device, mode, code, target):
    before = time.time_ns()
    with record(dump, device, **target):
        assert device.variable("mode").value == code
        assert meta(dump).keys() == {"device_id", "mode", "started_unix_ns"}
        device.execute(2)
    found = meta(dump)
    last_end = device.now_ns - stand_in.EXECUTION_NS
    assert named_records(dump) == EXECUTION * 2
    assert (found["device_id"], found["mode"]) == (3, mode)
    assert before <= found["started_unix_ns"] <= found["clock_offset_ns"] + last_end
    assert found["clock_offset_ns"] + last_end <= found["ended_unix_ns"] <= time.time_ns()
    assert len(list(dump.parent.iterdir())) == 3


@pytest.mark.parametrize("size", [72, 80])
@pytest.mark.parametrize("flush", [True, False], ids=["while running", "at unsubscribe"])
def test_a_burst_larger_than_the_pipe(dump, device, size, flush):
    device.variable("record_size", ctypes.c_size_t).value = size
    with record(dump, device, model_id=7) as recording:
        device.execute(1000, flush=flush)
    assert named_records(dump, size) == EXECUTION * 1000
    assert recording.record_count == 4000


def test_a_record_without_a_name_is_kept(dump, device):
    with record(dump, device, model_id=7):
        device.library.stand_in_run(None, None, 77, 1, 2)
        device.execute()
    assert named_records(dump) == [None, *EXECUTION]


def test_a_failed_subscribe_leaves_nothing_behind(dump, device):
    before = open_descriptors()
    with (
        pytest.raises(RecorderError, match=r"aclprofModelSubscribe\(404\) failed with code 100000"),
        record(dump, device, model_id=stand_in.MISSING_ID),
    ):
        pass
    assert open_descriptors() == before
    assert device.variable("live_configs").value == 0
    assert list(dump.parent.iterdir()) == []


def test_the_descriptor_that_cann_closed_is_not_closed_again(dump, device):
    before = open_descriptors()
    with record(dump, device, model_id=7):
        device.execute()
    os.close(device.variable("reused_descriptor").value)  # fails if the recorder closed it
    assert open_descriptors() == before
    assert device.variable("live_configs").value == 0


def test_a_failed_unsubscribe_leaves_the_descriptor_to_cann(dump, device):
    with (
        pytest.raises(RecorderError, match="aclprofModelUnSubscribe failed"),
        record(dump, device, model_id=stand_in.STUCK_ID),
    ):
        pass
    os.close(device.variable("descriptor").value)  # fails if the recorder closed it
    assert "ended_unix_ns" not in meta(dump)


def test_the_programs_exception_passes_through(dump, device):
    with pytest.raises(KeyError), record(dump, device, model_id=7):
        device.execute(flush=False)
        raise KeyError
    assert named_records(dump) == EXECUTION


@pytest.mark.parametrize("suffix", ["", ".names.csv"])
def test_an_earlier_recording_is_never_overwritten(dump, device, suffix):
    earlier = Path(f"{dump}{suffix}")
    earlier.write_text("earlier")
    with pytest.raises(RecorderError, match=f"{earlier.name} exists"), record(dump, device):
        pass
    assert {path: path.read_text() for path in dump.parent.iterdir()} == {earlier: "earlier"}


def test_a_missing_library_is_named(dump):
    with (
        pytest.raises(RecorderError, match=r"libmsprofiler\.so"),
        Recorder(dump, device_id=0, model_id=1, library_dir=dump.parent),
    ):
        pass


def test_a_killed_program_leaves_a_usable_dump(dump, device):
    result = run_alone(dump, device, "device.execute(2000); os.kill(os.getpid(), signal.SIGKILL)")
    assert result.returncode == -signal.SIGKILL, result.stderr
    os.truncate(dump, dump.stat().st_size // 80 * 80)
    kept = named_records(dump)
    assert len(kept) >= 8000 - 2 * recorder.PIPE_BYTES // 80  # one pipe, and one read in hand
    assert kept == (EXECUTION * 2000)[: len(kept)]
    assert meta(dump).keys() == {"device_id", "mode", "started_unix_ns", "clock_offset_ns"}


def test_a_full_disk_is_reported_and_does_not_stall_the_program(dump, device):
    body = "resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)); device.execute(2000); print(1)"
    result = run_alone(dump, device, body)
    assert result.stdout == "1\n"
    assert f"RecorderError: {dump}: recording stopped after" in result.stderr


def test_from_the_recorder_to_the_models_report(dump, device, tmp_path):
    with pytest.raises(RecorderError), record(dump, device, model_id=stand_in.MISSING_ID):
        pass
    with record(dump, device, model_id=7):
        device.execute(1000)  # five pipes full
    store = tmp_path / "store"
    pipeline.ingest(dump, store=store)
    models = pipeline.report("models", store=store)
    assert models.select("device_id", "model_id", "executions", "p50_ns", "op_count").rows() == [
        (3, 7, 1000, stand_in.EXECUTION_NS, 3000)
    ]
    assert models["heaviest_op_type"].item() in {op_type for _, op_type in stand_in.OPS}
    ops = pipeline.sql("SELECT name, op_type FROM ops ORDER BY start_ns", store=store)
    assert ops.rows() == [*stand_in.OPS] * 1000
