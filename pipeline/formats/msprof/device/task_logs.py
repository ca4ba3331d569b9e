"""stars_soc.data and hwts.data: the records of tasks starting and ending."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import Bools, Ints
from pipeline.columnar.groups import running_count
from pipeline.diagnostics import Finding
from pipeline.formats.layout import Records, layout
from pipeline.formats.msprof.device.ids import unpack_ids
from pipeline.formats.msprof.host.header import within
from pipeline.formats.msprof.metadata import Device
from pipeline.formats.msprof.slices import IMPOSSIBLE_TIMES, Block, DataFolder

MAGIC = 0x6BD3
NO_CONTEXT = -1

STARS_LOG = layout(
    64,
    head=(0, "<u2"),  # Bits 0-5: function. 6-9: sequence number. 10-15: task type.
    magic=(2, "<u2"),
    stream_word=(4, "<u2"),
    task_word=(6, "<u2"),
    time=(8, "<i8"),
    subtask_type=(16, "u1"),
    context=(18, "<u2"),
    ffts_word=(20, "<u2"),
    ffts_thread=(22, "<u2"),
)
WIDE_STARS_LOG = layout(32, head=(0, "<u2"), magic=(2, "<u2"), task=(4, "<u4"), time=(8, "<i8"))
HWTS_LOG = layout(
    64,
    head=(0, "u1"),  # Bits 0-2: function. 4-7: sequence number.
    task_type=(1, "u1"),
    magic=(2, "<u2"),
    task=(6, "<u2"),
    time=(8, "<i8"),
    stream=(16, "<u2"),
)
TASK_START, SUBTASK_START = 0, 34
"""Function numbers. The next number is the matching end."""
_UNSWAPPED_TYPES = (3, 4)

_LOG_TYPES = {
    "time": np.int64,
    "is_end": np.bool_,
    "stream": np.uint16,
    "task": np.uint32,
    "context": np.int32,
    "ffts_thread": np.uint16,
    "device_type": np.uint8,
    "losses": np.int32,
}

LOST_DEVICE_RECORDS = Finding(
    "lost_device_records",
    "warning",
    "The device's sequence numbers jump, so records were lost at so many places",
    "The device's buffer may have overflowed. Collect less at once, or copy the capture again.",
)
OTHER_DEVICE_RECORDS = Finding(
    "other_device_records",
    "info",
    "Records in the task log that time no task, such as block and system samples, are not decoded",
    "Use the vendor's msprof if you need them.",
)

LogFields = dict[str, NDArray[Any]]


class LogFormat(NamedTuple):
    kinds: tuple[str, ...]
    record: np.dtype[np.void]
    function_mask: int
    sequence_shift: int
    decode: Callable[[Records, NDArray[Any], Bools, bool], LogFields]


def _decode_stars(
    records: Records, head: NDArray[Any], is_subtask: Bools, expanded: bool
) -> LogFields:
    task_type = (head >> 10).astype(np.uint8)
    can_swap = (task_type < _UNSWAPPED_TYPES[0]) | (task_type > _UNSWAPPED_TYPES[1])
    stream, task = unpack_ids(records["stream_word"], records["task_word"], expanded, can_swap)
    (subtasks,) = np.nonzero(is_subtask)
    context, thread = np.full(len(head), NO_CONTEXT, np.int32), np.zeros(len(head), np.uint16)
    context[subtasks] = records["context"][subtasks]
    thread[subtasks] = records["ffts_thread"][subtasks]
    task_type[subtasks] = records["subtask_type"][subtasks]
    columns: LogFields = {"stream": stream, "task": task, "context": context, "ffts_thread": thread}
    return columns | {"device_type": task_type}


def _decode_wide_stars(records: Records, head: NDArray[Any], *_: object) -> LogFields:
    return {"task": records["task"].copy(), "device_type": head >> 10}


def _decode_hwts(records: Records, *_: object) -> LogFields:
    columns = {"stream": records["stream"] & 0x7FF, "task": records["task"].copy()}
    return columns | {"device_type": records["task_type"].copy()}


LOG_FORMATS = {
    "stars": LogFormat(("stars_soc.data",), STARS_LOG, 0x3F, 6, _decode_stars),
    "stars_wide": LogFormat(("stars_soc.data",), WIDE_STARS_LOG, 0x3F, 6, _decode_wide_stars),
    "hwts": LogFormat(("hwts.data", "hwts.aiv_data"), HWTS_LOG, 0x07, 4, _decode_hwts),
}


def log_rows(columns: LogFields) -> Arrays:
    """Start and end records in the one form that all chips share."""
    defaults, size = {"context": NO_CONTEXT}, len(columns["time"])
    return Arrays(
        {
            name: columns[name].astype(dtype, copy=False)
            if name in columns
            else np.full(size, defaults.get(name, 0), dtype)
            for name, dtype in _LOG_TYPES.items()
        }
    )


def read_task_logs(
    folder: DataFolder, log: LogFormat, device: Device, is_expanded: bool
) -> Iterator[Arrays]:
    for kind in log.kinds:
        previous: tuple[int, int] | None = None
        breaks = 0
        blocks = (each for each in folder.blocks(kind, log.record, MAGIC) if len(each.records))
        for columns in folder.ahead(_decoded(each, log, is_expanded) for each in blocks):
            head, time, lost_before = columns["head"], columns["time"], columns["losses"]
            sequence = (head >> log.sequence_shift & 15).astype(np.int8)
            previous = previous or (int(sequence[0]) - 1, int(lost_before[0]))
            is_jump = np.diff(sequence, prepend=np.int8(previous[0])) & 15 != 1
            if is_jump.any():
                is_jump &= np.diff(lost_before, prepend=np.int32(previous[1])) == 0
            previous = int(sequence[-1]), int(lost_before[-1])
            folder.report(LOST_DEVICE_RECORDS, np.count_nonzero(is_jump), kind)

            function = head & (log.function_mask - 1)
            is_log = (function == SUBTASK_START) | (function == TASK_START)
            folder.report(OTHER_DEVICE_RECORDS, np.count_nonzero(~is_log), kind)
            is_impossible = is_log & ~within(time, device.plausible_ticks)
            if len(spikes := _spikes(time if is_log.all() else time[is_log], device.clock.hertz)):
                is_impossible[np.flatnonzero(is_log)[spikes]] = True
            folder.report(IMPOSSIBLE_TIMES, np.count_nonzero(is_impossible), kind)

            is_break = is_jump | is_impossible
            if breaks or is_break.any():
                columns["losses"] = lost_before + running_count(is_break) + breaks
                breaks += int(is_break.sum())
            rows = log_rows(columns | {"is_end": head & 1 == 1})
            yield rows.filter(is_log & ~is_impossible)


def _decoded(block: Block, log: LogFormat, is_expanded: bool) -> LogFields:
    head, time = block.records["head"].copy(), block.records["time"].copy()
    is_subtask = head & (log.function_mask - 1) == SUBTASK_START
    columns = log.decode(block.records, head, is_subtask, is_expanded)
    return columns | {"head": head, "time": time, "losses": block.losses}


def _spikes(time: Ints, one_second: int) -> Ints:
    """The log is written in time order, so a time far from two neighbours that agree is corrupt."""
    step = np.diff(time)
    is_leap = (step > one_second) | (step < -one_second)
    suspects = np.flatnonzero(is_leap[:-1] & is_leap[1:]) + 1
    spikes: Ints = suspects[np.abs(time[suspects + 1] - time[suspects - 1]) < one_second]
    return spikes
