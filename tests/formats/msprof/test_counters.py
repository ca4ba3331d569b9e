"""Counters in captures that differ from the reference ones in a setting or in a few bytes."""

import struct

import polars as pl
import pytest

import pipeline
from pipeline.schema.counters import PIPES
from pipeline.synthetic import Workload, write_capture
from tests.damage.harm import data_file, records_of, remove, reslice, rewrite
from tests.formats.msprof import planted
from tests.support import findings, stored

WORKLOAD = Workload(pmu=True, steps=2, layers=1)
TASK, BLOCK = 40, 41


def counters_of(capture, store):
    pipeline.ingest(capture, store=store)
    return stored(store, "op_counters", "start_ns, core").drop("capture_id", "run", "rank")


def edit_first(capture, function, offset, form, value):
    path = data_file(capture, "ffts_profile")
    records = [bytearray(each) for each in records_of(path)]
    struct.pack_into(
        form, next(each for each in records if each[0] & 63 == function), offset, value
    )
    rewrite(path, b"".join(records))


@pytest.fixture
def capture(tmp_path):
    return write_capture(tmp_path / "raw", WORKLOAD).path


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    return counters_of(write_capture(folder / "raw", WORKLOAD).path, folder / "store")


def test_the_busiest_pipe_is_the_one_with_the_highest_ratio(reference_store):
    for row in stored(reference_store, "counters", run="graph-910b").to_dicts():
        ratios = {pipe: row[f"{pipe}_ratio"] or 0 for pipe in PIPES}
        assert row["busiest_pipe"] == max(ratios, key=ratios.get)
    assert set(stored(reference_store, "counters", run="pmu-memory-910b")["busiest_pipe"]) == {None}


@pytest.mark.parametrize(
    ("function", "offset", "form", "value", "lost"),
    [
        (TASK, 16, "<H", 1 << 10, {"cycles", "icache_miss_rate", "scalar_ratio"}),
        (TASK, 32, "<Q", 2**64 - 1, {"cycles", "scalar_ratio"}),
        (TASK, 64, "<Q", 10**12, {"scalar_ratio"}),
        (BLOCK, 32, "<Q", 2**63, {"cycles", "scalar_ratio"}),
    ],
    ids=["overflow flag", "cycles", "one event", "cycles of one block"],
)
def test_only_what_rests_on_an_impossible_count_is_null(
    capture, store, sound, function, offset, form, value, lost
):
    edit_first(capture, function, offset, form, value)
    names = ["cycles", "icache_miss_rate", "scalar_ratio"]
    pairs = zip(
        counters_of(capture, store).select(names).rows(), sound.select(names).rows(), strict=True
    )
    ((ours, true),) = [pair for pair in pairs if pair[0] != pair[1]]
    assert ours == tuple(
        None if name in lost else each for name, each in zip(names, true, strict=True)
    )
    assert findings(store) == {"impossible_counters": 1}


def test_a_mix_op_that_lost_a_block_has_no_sum(capture, store, sound):
    edit_first(capture, BLOCK, 2, "<H", 0)
    counters = counters_of(capture, store)
    is_null = counters["cycles"].is_null()
    assert counters.filter(is_null).select("task_type", "core").rows() == [("MIX_AIC", "aiv")]
    assert counters.filter(~is_null).equals(sound.filter(~is_null))
    assert findings(store) == {"damaged_records": 1}


def test_custom_events_are_kept_as_counts(capture, store):
    planted.configure(capture, aiv_metrics="Custom", aiv_profiling_events="0x49,0x8")
    first = next(
        each for each in records_of(data_file(capture, "ffts_profile")) if each[0] & 63 == TASK
    )
    counters = counters_of(capture, store)
    events = stored(store, "counter_events", "op_id, position").head(2)
    counts = struct.unpack_from("<2Q", first, 48)
    assert events.select("event", "count").rows() == [("0x49", counts[0]), ("0x8", counts[1])]
    assert counters.filter(core="aiv")["vec_ratio"].is_null().all()


def clock_changes(*changes):
    slots = b"".join(struct.pack("<QI4x", *each) for each in changes)
    return (struct.pack("<II", len(changes), 0) + slots).ljust(888, b"\0")


def test_a_slower_clock_makes_the_same_cycles_longer(capture, store, sound):
    (first_end,) = struct.unpack_from("<Q", records_of(data_file(capture, "ffts_profile"))[0], 120)
    planted.add_device_file(capture, "lpmInfoConv.data", [clock_changes((first_end + 1, 900))])
    counters = counters_of(capture, store)
    assert counters["core_mhz"].to_list() == [1800] + [900] * (len(sound) - 1)
    assert (counters["core_ns"] - 2 * sound["core_ns"])[1:].abs().max() <= 1


def test_with_a_lost_change_of_clock_no_time_is_guessed(capture, store, sound):
    planted.add_device_file(capture, "lpmInfoConv.data", [clock_changes((1, 900)), bytes(888)])
    counters = counters_of(capture, store)
    assert counters.select("core_mhz", "core_ns", "mte2_ns").unique().rows() == [(None,) * 3]
    assert counters["mte2_ratio"].equals(sound["mte2_ratio"])
    assert "damaged_records" in findings(store)


def test_records_with_no_time_never_shift_to_another_execution(tmp_path, store, reference_store):
    capture = planted.copy_of("graph-310p", tmp_path)
    path = data_file(capture, "aicore")
    rewrite(path, b"".join(records_of(path)[1:]))
    true = stored(reference_store, "op_counters", "start_ns", run="graph-310p")
    others = true.filter(pl.col("name") != true["name"][0])
    assert (
        counters_of(capture, store)
        .select("start_ns", "cycles")
        .equals(others.select("start_ns", "cycles"))
    )
    assert findings(store) == {"unplaced_counters": len(true) - len(others) - 1}


def cut_inside_the_last_record(path):
    path.write_bytes(path.read_bytes()[:-10])


def lose_the_second_slice(path):
    remove(reslice(path, 250)[1])


def zero_the_second_page(path):
    content = path.read_bytes()
    path.write_bytes(content[:512] + bytes(512) + content[1024:])


@pytest.mark.parametrize(
    ("harm", "kept"),
    [
        (cut_inside_the_last_record, [*range(19)]),
        (lose_the_second_slice, [*range(3), *range(7, 20)]),
        (zero_the_second_page, [*range(7), *range(15, 20)]),
    ],
)
def test_l2_records_have_no_magic_number_but_survive_damage(
    tmp_path, store, reference_store, harm, kept
):
    capture = planted.copy_of("captures/910b-spmm-l2cache", tmp_path)
    harm(data_file(capture, "l2_cache"))
    pipeline.ingest(capture, store=store)
    names = "op_id", "task_id", "requests", "victims"
    true = stored(reference_store, "l2_cache", "record").select(names)
    assert stored(store, "l2_cache", "record").select(names).equals(true[kept])
    assert "damaged_records" in findings(store)
