from pipeline.formats import logs
from tests.formats.loose_files import Result, saved
from tests.support import shared


def callback(second, kind, mask, device, process=7):
    return (
        f"[INFO] PROFILING({process},secret.py):2026-01-01-08:00:{second:02}.000.000 [a.cpp:1] "
        f"(tid:7) call GE(45) callback, type:NAME({kind}), switch:{mask:#x}, switchHi:0x0, "
        f"model:4294967295, devNums:1, dev:{device}, cache: 0\n"
    )


def test_the_sample_log_is_one_period():
    switches = Result(logs, shared("samples/ge-profiler/synthetic_plog.log")).frame("switches")
    period = ("process_id", "device_id", "level", "mask", "local_start", "duration_ns", "ended_by")
    assert switches.select(period).unique().rows() == [
        (4242, 0, 1, 13835058055349275203, "2026-01-01 08:00:00.004310", 8_996_590_000, "stop")
    ]
    assert switches.filter("is_on")["bit"].to_list() == [0, 1, 6, 9, 11, 26, 62, 63]


def test_periods_are_kept_apart_by_process_and_device(tmp_path):
    text = "".join(
        [
            callback(0, 2, 0x841, 3, process=8),
            callback(0, 0, 0, 0),
            callback(1, 1, 0x841, 0) * 2,
            callback(2, 1, 0x841, 1),
            callback(4, 2, 0x841, 0) * 2,
            callback(5, 1, 0x843, 0),
            callback(9, 3, 0, 0),
            callback(10, 1, 0x841, 0),
        ]
    )
    switches = Result(logs, saved(tmp_path / "log", text)).frame("switches").filter(bit=1)
    assert switches.select(
        "process_id", "device_id", "is_on", "duration_ns", "ended_by"
    ).rows() == [
        (8, 3, False, None, "stop"),
        (7, 0, False, 3 * 10**9, "stop"),
        (7, 1, False, 7 * 10**9, "finalize"),
        (7, 0, True, 4 * 10**9, "finalize"),
        (7, 0, False, None, None),
    ]
    assert "secret" not in switches.write_csv()
