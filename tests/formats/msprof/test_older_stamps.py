"""The layouts of msproftx before the current one, packed by hand from the collector's history."""

import struct

import pytest

import pipeline
from tests.damage.harm import data_file, records_of, remove
from tests.formats.msprof import planted
from tests.support import stored

MAGIC, PROCESS, THREAD = 0x5A5A, 41, 42
TICK_NS = 10
MARKER, PUSH_POP, START_END = range(3)


def without_domain(event, start, end, text):
    header = struct.pack("<HH20xHH4xHH", MAGIC, 20500, 0, 0, MAGIC, 120)
    body = struct.pack("<IIIIiQQQQi128s", PROCESS, THREAD, 3, event, 0, 0, start, end, 0, 0, text)
    return (header + body).ljust(256, b"\0")


def unpadded(event, start, end, text):
    return struct.pack(
        "<HHIIIIiQQQi128s", MAGIC, 120, PROCESS, THREAD, 3, event, 0, 0, start, end, 0, text
    )


def padded(*stamp):
    return unpadded(*stamp).ljust(256, b"\0")


def extended(event, start, end, text):
    return struct.pack("<HH4xII8xQQQ128s", MAGIC, event, PROCESS, THREAD, start, end, start, text)


def mark_only(event, start, end, text):
    return struct.pack("<H6xIIQQ128s", MAGIC, PROCESS, THREAD, start, start, text)


RANGES = [("push/pop", 0, 900), ("marker", 100, 0), ("start/end", 200, 300)]
MARKS = [("marker_ex", 0, 0), ("marker_ex", 100, 0), ("marker_ex", 200, 0)]


@pytest.mark.parametrize(
    ("name", "pack", "category", "expected"),
    [
        ("aging.additional.msproftx", without_domain, 3, RANGES),
        ("Msprof.msproftx", padded, 3, RANGES),
        ("Msprof.msproftx", unpadded, 3, RANGES),
        ("Msprof.msproftx_ex", extended, None, RANGES),
        ("Msprof.mark_ex", mark_only, None, MARKS),
    ],
)
def test_an_older_layout(tmp_path, store, reference_store, name, pack, category, expected):
    capture = planted.copy_of("msproftx-910b", tmp_path)
    current = data_file(capture, "msproftx")
    tick = min(struct.unpack_from("<Q", each, 64)[0] for each in records_of(current))
    remove(current)
    stamps = [
        (MARKER, tick + 100, tick + 100, "数据".encode()),
        (START_END, tick + 200, tick + 500, b"x" * 128),
        (PUSH_POP, tick, tick + 900, b"forward\0junk"),
    ]
    planted.add_host_file(capture, name, [pack(*each) for each in stamps])
    pipeline.ingest(capture, store=store, strict=True)

    first_ns = stored(reference_store, "stamps", run="msproftx-910b")["start_ns"].min()
    rows = stored(store, "stamps", "start_ns")
    assert rows["message"].to_list() == ["forward", "数据", "x" * 128]
    assert rows.select("kind", rows["start_ns"] - first_ns, "duration_ns").rows() == [
        (kind, start * TICK_NS, length * TICK_NS) for kind, start, length in expected
    ]
    assert set(rows.select("process_id", "thread_id", "category", "domain").rows()) == {
        (PROCESS, THREAD, category, None)
    }
