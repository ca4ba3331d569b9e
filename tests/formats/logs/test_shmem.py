import gzip
import struct

from pipeline.formats import logs
from tests.formats.loose_files import Result, saved
from tests.support import shared

COUNTERS = ("block_id", "frame_id", "cycles", "count")


def sample(name):
    return Result(logs, shared("samples/shmem") / name)


def table(*rows, third="Cycles"):
    cells = [("BlockID", "FrameID", third, "Count", "AvgTime(us)")]
    cells += [(*row, f"{row[2] / row[3] / 50:.3f}") for row in rows]
    header, *body = ("{:<10}{:<10}{:<15}{:<15}{:<15}".format(*each) for each in cells)
    return "\n".join(["=" * 60, header, "-" * 60, *body, "=" * 60, ""])


def test_published_output():
    rows = sample("allgather_published.txt").rows("shmem_cycles", *COUNTERS, "cycles_per_us")
    assert (len(rows), rows[0]) == (8, (0, 0, 7506966, 34050, 50))


def test_the_samples_hold_the_same_counters_in_each_form():
    cumulative = sample("synthetic_cumulative.txt").rows("shmem_cycles", *COUNTERS)
    assert len(cumulative) == 16
    assert sample("synthetic_interleaved.txt").rows("shmem_cycles", *COUNTERS) == cumulative[:8]
    assert sample("synthetic_pe.bin.gz").rows("shmem_cycles", *COUNTERS) == cumulative[8:]


def test_fused_and_negative_fields():
    result = sample("synthetic_overflow_950.txt")
    assert result.rows("shmem_cycles", *COUNTERS, "is_unbalanced") == [
        (0, 0, 4409000, 1000, False),
        (1, 0, 123456789012345, 34050, True),
        (2, 0, -86400000000000, 7, True),
        (3, 0, -1728000000000000, 12, True),
        (63, 1023, 2500, 2, False),
    ]
    assert set(result.rows("shmem_cycles", "table_number", "cycles_per_us")) == {(2, 1000)}
    assert result.findings == {"shmem_unbalanced_probes": 3}


def test_intervals_start_again_with_each_program(tmp_path):
    text = "".join(
        [
            table((0, 0, 100, 2), (1, 0, 100, 2)),
            table((0, 0, 350, 5), (1, 0, 100, 2)),
            table((0, 0, 400, 5), (1, 0, 150, 2)),  # The same counts, but other cycles.
            table((0, 0, 900, 9)),  # Block 1 is back at 0.
            table((0, 0, 50, 1)),
        ]
    )
    result = Result(logs, saved(tmp_path / "log", text))
    assert result.rows("shmem_cycles", "interval_cycles", "interval_count") == [
        (100, 2), (100, 2), (250, 3), (0, 0), (400, 5), (150, 2), (900, 9), (50, 1),
    ]  # fmt: skip


def test_damaged_rows_and_look_alikes_are_left_out(tmp_path):
    first = table((0, 0, 100, 2), (1, 0, 100, 2))
    second = (
        table((0, 0, 350, 5), (1, 0, 777, 3)).replace("777", "77 ").removesuffix("=" * 60 + "\n")
    )
    text = first + table((5, 0, 100, 2), third="B/PerBlock") + second
    result = Result(logs, saved(tmp_path / "log", text))
    assert result.column("shmem_cycles", "interval_cycles") == [100, 100, 250]
    assert result.findings == {"shmem_damaged_rows": 1, "shmem_unclosed_tables": 1}


def test_the_structure_of_version_1_3(tmp_path):
    data = bytearray(16_392)
    assert not logs.recognises(saved(tmp_path / "zeros", data))
    struct.pack_into("<i", data, 0, 3)
    struct.pack_into("<q", data, 8 + 512 * 2 + 8, 4)
    struct.pack_into("<q", data, 8 + 512 * 2 + 256 + 8, 900)
    for content in (data, gzip.compress(data)):
        result = Result(logs, saved(tmp_path / "pe", content))
        assert result.rows("shmem_cycles", "pe", *COUNTERS) == [(3, 2, 1, 900, 4)]
