"""ffts_profile.data, aicore.data and the 310's tag 4: the PMU counters of a task or of a block."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.columnar.column import Bools, ints
from pipeline.diagnostics import Finding
from pipeline.formats.layout import Records, layout
from pipeline.formats.msprof.device.ids import unpack_ids
from pipeline.formats.msprof.device.scheduler import COUNTERS_TAG, SchedulerTrack
from pipeline.formats.msprof.device.task_logs import LOST_DEVICE_RECORDS, MAGIC, NO_CONTEXT
from pipeline.formats.msprof.host.header import within
from pipeline.formats.msprof.slices import IMPOSSIBLE_TIMES, DataFolder

FFTS_KIND, AICORE_KIND, VECTOR_KIND = "ffts_profile.data", "aicore.data", "aiVectorCore.data"

COUNTER_RECORD = layout(
    128,
    head=(0, "<u2"),  # Bits 0-5: function, 40 for a task and 41 for a block. 6-9: sequence number.
    magic=(2, "<u2"),
    stream_word=(4, "<u2"),
    task_word=(6, "<u2"),
    subtask_word=(16, "<u2"),  # Bits 0-7: sub-task type. 10: overflow.
    context=(18, "<u2"),
    ffts_word=(20, "<u2"),  # Bits 13-15: FFTS type. For a block, 0: is vector; 1-7: core id.
    sub_block=(28, "<u2"),
    block=(30, "<u2"),
    cycles=(32, "<u8"),
    counters=(48, ("<u8", 8)),
    start=(112, "<i8"),
    end=(120, "<i8"),
)
WIDE_COUNTER_RECORD = layout(
    128,
    head=(0, "<u2"),  # As above, but 42 for a task.
    magic=(2, "<u2"),
    task=(4, "<u4"),
    cycles=(8, "<u8"),
    flags=(17, "u1"),  # Bit 1: MIX. 2: overflow.
    core_word=(20, "u1"),  # Bit 0: is vector.
    counters=(32, ("<u8", 10)),
    start=(112, "<i8"),
    end=(120, "<i8"),
)
UNTIMED_COUNTER_RECORD = layout(
    128,
    head=(0, "u1"),  # Bits 4-7: sequence number.
    magic=(2, "<u2"),
    task=(6, "<u2"),
    cycles=(16, "<u8"),
    counters=(32, ("<u8", 8)),
    stream=(96, "<u2"),
)
SCHEDULER_COUNTER_RECORD = layout(
    112,
    stream=(10, "<u2"),
    task=(12, "<u2"),
    overflow=(14, "<u2"),
    counters=(24, ("<u8", 8)),
    cycles=(88, "<u8"),
    time=(96, "<i8"),
    blocks=(104, "<u2"),
)

TOO_MANY = 2**47
"""More than any counter reaches, yet small enough to sum and weight in 64 bits."""
COUNTS = pl.col("^(cycles|counter_.*)$")
_BLOCK_KEY = ("stream", "task", "context", "is_vector", "is_block")
_TASK, _BLOCK, _WIDE_TASK = 40, 41, 42
_AIC_ONLY, _FFTS_PLUS, _COMBINED_CORE = 0, 4, 5
_AIC, _MIX_AIC, _MIX_AIV = 0, 6, 7

OTHER_COUNTER_RECORDS = Finding(
    "other_counter_records",
    "info",
    "Counter records that are not of a whole task, such as the 950's blocks, are not decoded",
    "Use the vendor's msprof if you need them.",
)

_Decoder = Callable[[Records], tuple[pl.DataFrame, Bools]]


def read_ffts_counters(track: SchedulerTrack, is_expanded: bool) -> Iterator[pl.DataFrame]:
    def decode(records: Records) -> tuple[pl.DataFrame, Bools]:
        function, ffts_word = records["head"] & 0x3F, records["ffts_word"].copy()
        ffts_type, subtask_word = ffts_word >> 13, records["subtask_word"].copy()
        subtask, is_block, is_plus = (
            subtask_word & 0xFF,
            function == _BLOCK,
            ffts_type == _FFTS_PLUS,
        )
        is_cube = (ffts_type == _AIC_ONLY) | (ffts_type == _COMBINED_CORE)
        is_cube |= is_plus & ((subtask == _AIC) | (subtask == _MIX_AIC))
        words = records["stream_word"].copy(), records["task_word"].copy()
        stream, task = unpack_ids(*words, is_expanded)
        frame = _frame(
            records,
            ~is_block & (subtask_word >> 10 & 1 == 1),
            time=records["end"].copy(),
            stream=stream,
            task=task,
            context=np.where(is_block | is_plus, records["context"].astype(np.int32), NO_CONTEXT),
            is_vector=np.where(is_block, ffts_word & 1 == 1, ~is_cube),
            is_block=is_block,
            is_mix=is_plus & ((subtask == _MIX_AIC) | (subtask == _MIX_AIV)),
            start=records["start"].copy(),
        )
        return frame, is_block | (function == _TASK)

    return map(_with_blocks_summed, _read_timed(track, COUNTER_RECORD, decode))


def _with_blocks_summed(records: pl.DataFrame) -> pl.DataFrame:
    """A MIX op has dozens of block records. Neighbours that overlap in time share an execution."""
    col, start = pl.col, ints(records["start"])
    records = records.drop("start")
    if not records["is_block"].any():
        return records
    is_same = (col(name) == col(name).shift() for name in _BLOCK_KEY)
    continues = records.select(pl.all_horizontal("is_block", *is_same).fill_null(False)).to_series()
    end, is_first = ints(records["time"]), ~continues.to_numpy()
    is_first[1:] |= (start[1:] >= end[:-1]) | (start[:-1] >= end[1:])
    (first,) = np.nonzero(is_first)
    summed = records.select(COUNTS, "record_count")
    return (
        records.drop(summed.columns)[first]
        .with_columns(
            pl.Series(each.name, np.add.reduceat(ints(each), first).clip(0, TOO_MANY), each.dtype)
            for each in summed
        )
        .select(records.columns)
    )


def read_wide_counters(track: SchedulerTrack) -> Iterator[pl.DataFrame]:
    def decode(records: Records) -> tuple[pl.DataFrame, Bools]:
        return _frame(
            records,
            records["flags"] & 4 > 0,
            time=records["end"].copy(),
            start=records["start"].copy(),
            stream=np.zeros(len(records), np.uint16),
            task=records["task"].copy(),
            is_vector=records["core_word"] & 1 == 1,
            is_mix=records["flags"] & 2 > 0,
        ), records["head"] & 0x3F == _WIDE_TASK

    return _read_timed(track, WIDE_COUNTER_RECORD, decode)


def read_scheduler_counters(track: SchedulerTrack) -> Iterator[pl.DataFrame]:
    records, _ = track.records(COUNTERS_TAG, SCHEDULER_COUNTER_RECORD)
    columns = {name: records[name].copy() for name in ("time", "stream", "task", "blocks")}
    yield _frame(records, records["overflow"] > 0, **columns)


def read_untimed_counters(folder: DataFolder, kind: str) -> Iterator[pl.DataFrame]:
    """In place of a time, these have their place in the file."""
    count = 0
    for records in _numbered(folder, kind, UNTIMED_COUNTER_RECORD, sequence_shift=4):
        yield _frame(
            records,
            np.zeros(len(records), np.bool_),
            time=np.arange(count, count + len(records)),
            stream=records["stream"] & 0x7FF,
            task=records["task"].copy(),
            is_vector=np.full(len(records), kind == VECTOR_KIND),
        )
        count += len(records)


def _read_timed(
    track: SchedulerTrack, record: np.dtype[np.void], decode: _Decoder
) -> Iterator[pl.DataFrame]:
    for records in _numbered(track.folder, FFTS_KIND, record, sequence_shift=6):
        frame, is_known = decode(records)
        keep = is_known & within(frame["time"].to_numpy(), track.device.plausible_ticks)
        track.folder.report(OTHER_COUNTER_RECORDS, int((~is_known).sum()), FFTS_KIND)
        track.folder.report(IMPOSSIBLE_TIMES, int((is_known & ~keep).sum()), FFTS_KIND)
        yield frame if keep.all() else frame.filter(keep)


def _numbered(
    folder: DataFolder, kind: str, record: np.dtype[np.void], sequence_shift: int
) -> Iterator[Records]:
    """Sound records, with the jumps in their sequence numbers counted."""
    sequence, losses = np.empty(0, np.int8), np.empty(0, np.int32)
    for block in folder.blocks(kind, record, MAGIC):
        if len(block.records):
            numbers = (block.records["head"] >> sequence_shift & 15).astype(np.int8)
            sequence, losses = (
                np.append(sequence[-1:], numbers),
                np.append(losses[-1:], block.losses),
            )
            is_jump = (np.diff(sequence) & 15 != 1) & (np.diff(losses) == 0)
            folder.report(LOST_DEVICE_RECORDS, int(is_jump.sum()), kind)
            yield block.records


def _frame(records: Records, overflowed: Bools, **columns: NDArray[Any]) -> pl.DataFrame:
    """The one form that all chips share. The counters are `cycles`, `counter_0`, and so on."""
    counts = np.empty((1 + records["counters"].shape[1], len(records)), np.uint64)
    np.minimum(records["cycles"], TOO_MANY, out=counts[0])
    np.minimum(records["counters"].T, TOO_MANY, out=counts[1:])
    counts[:, overflowed] = TOO_MANY
    names = ["cycles", *(f"counter_{place}" for place in range(len(counts) - 1))]
    flags = dict.fromkeys(("is_vector", "is_block", "is_mix"), np.zeros(len(records), np.bool_))
    defaults = flags | {
        "context": np.full(len(records), NO_CONTEXT, np.int32),
        "record_count": np.ones(len(records), np.int32),
    }
    return pl.DataFrame(defaults | columns | dict(zip(names, counts.view(np.int64), strict=True)))
