"""Records that no reference capture has, packed by hand and planted in a copy of a scenario."""

import json
import struct

from pipeline.strings import hash_id
from tests.damage.harm import data_file, records_of, rewrite, slices_of
from tests.support import shared, writable_copy

ATTRIBUTES = "transpose_x1:false|transpose_x2:true"
KB = 1024
_TYPES = (
    "10000_6:task_memory_info\n10000_9:node_attr_info\n5000_801:memcpy_info\n5000_5:MEMCPY_ASYNC\n"
)


def copy_of(source, folder):
    """A copy of the first capture of a scenario, or of a real capture if its folder is given."""
    source = shared(source if "/" in source else f"scenarios/{source}")
    return writable_copy(min(source.rglob("PROF_*/")), folder / "capture")


def configure(capture, **settings):
    for path in capture.glob("*/sample.json"):
        path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def append(capture, pattern, content):
    last = slices_of(data_file(capture, pattern))[-1]
    rewrite(last, last.read_bytes() + content)


def add_host_file(capture, name, records):
    rewrite(capture / "host" / "data" / f"{name}.slice_0", b"".join(records))


def add_device_file(capture, name, records):
    device = min(capture.glob("device_*"))
    number = device.name.removeprefix("device_")
    rewrite(device / "data" / f"{name}.{number}.slice_0", b"".join(records))


def record(size, level, kind, thread, time, fields, *values):
    header = struct.pack("<HHIIIQ", 0x5A5A, level, kind, thread, size - 24, time)
    return (header + struct.pack(f"<{fields}", *values)).ljust(size, b"\0")


def named(capture, text):
    append(capture, "hash_dic", f"{hash_id(text)}:{text}\n".encode())
    return hash_id(text)


def graph_with_details(folder):
    """graph-910b with attributes, memory, copies and AI CPU timings."""
    capture = copy_of("graph-910b", folder)
    configure(capture, taskMemory="on")
    append(capture, "type_info_dic", _TYPES.encode())
    first_node = records_of(data_file(capture, "node_basic_info"))[0]
    thread, _, time, op = struct.unpack_from("<IIQQ", first_node, 8)
    attributes = record(64, 10000, 9, thread, time, "QIQ", op, 0, named(capture, ATTRIBUTES))
    add_host_file(capture, "unaging.compact.node_attr_info", [attributes])
    _plant_memory(capture)
    _plant_copies(capture)
    _plant_ai_cpu_timings(capture)
    return capture


def _plant_memory(capture):
    first_run = records_of(data_file(capture, "/aging.compact.task_track"))[-1]
    thread, _, time = struct.unpack_from("<IIQ", first_run, 8)
    conv, relu = named(capture, "conv"), named(capture, "relu")
    events = [
        (0x1000, 4 * KB, conv, 4 * KB, 64 * KB),
        (0x2000, 2 * KB, relu, 6 * KB, 64 * KB),
        (0x1000, -4 * KB, conv, 2 * KB, 64 * KB),
        (0x1000, 1 * KB, conv, 3 * KB, 64 * KB),
    ]
    add_host_file(
        capture,
        "aging.additional.task_memory_info",
        [
            record(256, 10000, 6, thread, time + 100 * place, "QqQQQII", *each, 2, 0)
            for place, each in enumerate(events)
        ],
    )
    plan = [(8 * KB, conv, 0, 3), (2 * KB, relu, 1, 0xFFFFFFFE), (10 * KB, 0, 0, 0xFFFFFFFE)]
    add_host_file(
        capture,
        "unaging.additional.static_op_mem",
        [record(256, 10000, 11, thread, time, "qQQQQQI", *each, 10 * KB, 0, 7) for each in plan],
    )


def _plant_copies(capture):
    """The graph's tasks 2 and 3 on stream 29 become one copy of 5,000 bytes, 4,096 at a time."""
    path = data_file(capture, "unaging.compact.task_track")
    tracks = [bytearray(each) for each in records_of(path)]
    copies = [each for each in tracks if struct.unpack_from("<HH", each, 26) in ((29, 2), (29, 3))]
    for each in copies:
        each[32:48] = struct.pack("<QQ", 5, 0)
    rewrite(path, b"".join(tracks))
    thread, _, time = struct.unpack_from("<IIQ", copies[0], 8)
    call = record(64, 5000, 801, thread, time - 1, "QQH", 5000, 4096, 1)
    add_host_file(capture, "unaging.compact.memcpy_info", [call])


def _plant_ai_cpu_timings(capture):
    """One for each execution of task 7 on stream 29, which lasts 1,000 ticks, or 20 µs."""
    logs = [
        struct.unpack_from("<HHHHQ", each) for each in records_of(data_file(capture, "stars_soc"))
    ]
    starts = [tick for head, _, *ids, tick in logs if head & 0x3F == 0 and ids == [29, 7]]
    timings = [
        record(
            256, 6000, 0, 1, tick, "HHIQQQQQQQIIQQQQII",
            *(29, 7, 0, 0, tick + 500, 100, 112, 115, 0, tick + 1500),
            *(0, 0, tick + 100, 0, 0, tick + 1600, 0, 4),
        )
        for tick in starts
    ]  # fmt: skip
    add_device_file(capture, "aicpu.data", timings)


def graph_with_scheduled_copies(folder):
    """graph-310p with two copies that the scheduler timed, and one that never ended."""
    capture = copy_of("graph-310p", folder)
    (tick,) = struct.unpack_from("<Q", records_of(data_file(capture, "ts_track"))[-1], 8)
    states = [
        (1, 0, 100),
        (1, 1, 196),
        (1, 2, 580),
        (2, 0, 600),
        (2, 1, 792),
        (2, 2, 984),
        (3, 1, 990),
    ]
    records = (
        struct.pack("<BBHIQHHB19x", 1, 11, 40, 0, tick + ticks, 60, task, state)
        for task, state, ticks in states
    )
    append(capture, "ts_track", b"".join(records))
    return capture
