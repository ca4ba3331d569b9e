"""ts_track.data: the task scheduler's step marks, flips, task states and block counts."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import Ints
from pipeline.diagnostics import Finding
from pipeline.formats.layout import Records, fields, layout, records_at
from pipeline.formats.msprof.chips import Chip
from pipeline.formats.msprof.device.ids import unpack_ids
from pipeline.formats.msprof.device.task_logs import log_rows
from pipeline.formats.msprof.framing import chained_offsets
from pipeline.formats.msprof.host.header import within
from pipeline.formats.msprof.metadata import Device
from pipeline.formats.msprof.slices import DAMAGED_RECORDS, IMPOSSIBLE_TIMES, DataFolder

KIND = "ts_track.data"
SIZE = 40
TIMELINE_TAG, COUNTERS_TAG, STEP_TAG, COPY_TAG, STATE_TAG, FLIP_TAG, BLOCKS_TAG = (
    3, 4, 10, 11, 12, 14, 15,
)  # fmt: skip


def _record(
    size: int = SIZE, time_offset: int = 8, **payload: tuple[int, Any]
) -> np.dtype[np.void]:
    """There is no magic number. The length, which is always the same for a tag, serves as one."""
    header = {"mode": (0, "u1"), "record_tag": (1, "u1"), "magic": (2, "<u2")}
    return layout(size, **header, time=(time_offset, "<i8"), **payload)


ANY_RECORD = _record()
STEP_MARK = _record(
    index=(16, "<u8"), model=(24, "<i8"), stream=(32, "<u2"), task=(34, "<u2"), tag=(36, "<u2")
)
WIDE_STEP_MARK = _record(
    index=(16, "<u8"), model=(24, "<i8"), tag=(32, "<u2"), stream=(34, "<u2"), task=(36, "<u4")
)
COPY_STATE = _record(stream=(16, "<u2"), task=(18, "<u2"), state=(20, "u1"))
TASK_STATE = _record(stream=(16, "<u2"), task=(18, "<u2"), task_type=(20, "<u2"), state=(22, "u1"))
FLIP = _record(stream=(16, "<u2"), flip_number=(18, "<u2"), task=(22, "<u2"))
BLOCK_COUNT = _record(
    stream_word=(16, "<u2"), task_word=(18, "<u2"), wide_task=(16, "<u4"), blocks=(20, "<u4")
)
TIMELINE = _record(
    32, 16, task_type=(8, "<u2"), state=(10, "<u2"), stream=(12, "<u2"), task=(14, "<u2")
)
"""On the 310 only, which has no other task log."""

_ENDED = 2
_RUNNING, _COMPLETE = 2, 3

OTHER_SCHEDULER_RECORDS = Finding(
    "other_scheduler_records",
    "info",
    "Scheduler records with an unknown tag are not decoded",
    "Use the vendor's msprof if you need them.",
)


class SchedulerTrack(NamedTuple):
    """The records of a ts_track.data, not yet told apart. They are few, except on the 310."""

    folder: DataFolder
    device: Device
    data: NDArray[np.uint8]
    offsets: Ints
    losses: NDArray[np.int32]

    @staticmethod
    def read(folder: DataFolder, device: Device, chip: Chip) -> "SchedulerTrack":
        if chip.task_log == "timeline":
            return _read_variable(folder, device)
        blocks = list(folder.blocks(KIND, ANY_RECORD, SIZE))
        data = np.concatenate([block.records.view(np.uint8) for block in blocks])
        known = (STEP_TAG, COPY_TAG, STATE_TAG, FLIP_TAG, BLOCKS_TAG)
        folder.report(OTHER_SCHEDULER_RECORDS, int((~np.isin(data[1::SIZE], known)).sum()), KIND)
        losses = np.concatenate([block.losses for block in blocks])
        return SchedulerTrack(folder, device, data, np.arange(0, len(data), SIZE), losses)

    def records(self, tag: int, record: np.dtype[np.void]) -> tuple[Records, NDArray[np.int32]]:
        """The records with a tag, and for each the number of losses before it."""
        is_wanted = self.data[self.offsets + 1] == tag
        is_wanted &= self.offsets + record.itemsize <= len(self.data)
        records = records_at(self.data, self.offsets[is_wanted], record)
        is_possible = within(records["time"], self.device.plausible_ticks)
        self.folder.report(IMPOSSIBLE_TIMES, int((~is_possible).sum()), KIND)
        losses = self.losses[is_wanted] + np.cumsum(~is_possible, dtype=np.int32)
        return records[is_possible], losses[is_possible]

    def step_marks(self, chip: Chip) -> Arrays:
        records, losses = self.records(STEP_TAG, WIDE_STEP_MARK if chip.has_wide_ids else STEP_MARK)
        task = records["task"].astype(np.uint32)
        marks = fields(records, "time", "index", "model", "stream", "tag", task=task, losses=losses)
        marks = marks.with_columns(
            may_lack_marks=np.full(len(marks), self.folder.has_unplaced_loss(KIND))
        )
        # A run of zeros that begins inside a mark leaves the tag 0, which would start a step.
        is_before_loss = np.diff(losses, append=self.losses[-1:]) > 0
        return marks.filter(~is_before_loss | (records["tag"] != 0))

    def flips(self) -> Arrays:
        records, _ = self.records(FLIP_TAG, FLIP)
        task = records["task"].astype(np.uint32)
        return fields(records, "time", "stream", "flip_number", task=task)

    def block_counts(self, chip: Chip, is_expanded: bool) -> Arrays:
        """Block counts that the device chose itself. They replace the host's."""
        records, _ = self.records(BLOCKS_TAG, BLOCK_COUNT)
        stream, task = unpack_ids(records["stream_word"], records["task_word"], is_expanded)
        if chip.has_wide_ids:
            stream, task = np.zeros_like(stream), records["wide_task"].copy()
        return fields(records, "time", "blocks", stream=stream, task=task)

    def task_logs(self, chip: Chip) -> Arrays:
        """Starts and ends of the tasks that the chip's task log leaves out."""
        if chip.task_log == "timeline":
            records, losses = self.records(TIMELINE_TAG, TIMELINE)
            is_start, is_end = records["state"] == _RUNNING, records["state"] == _COMPLETE
        else:
            records, losses = self.records(STATE_TAG, TASK_STATE)
            is_timed = np.isin(records["task_type"], chip.state_timed_types)
            is_start = is_timed & (records["state"] == chip.first_timed_state)
            is_end = is_timed & (records["state"] == _ENDED)
        keep = is_start | is_end
        columns = {name: records[name][keep] for name in ("time", "stream", "task")}
        unnamed_type = np.full(keep.sum(), 255)
        return log_rows(
            columns | {"is_end": is_end[keep], "losses": losses[keep], "device_type": unnamed_type}
        )


def _read_variable(folder: DataFolder, device: Device) -> SchedulerTrack:
    """On the 310, each tag has its own length."""
    contents = folder.contents(KIND)
    offsets, sizes, base = [np.empty(0, np.int64)], [np.empty(0, np.int64)], 0
    for content in contents:
        data = np.frombuffer(content, np.uint8)
        mode, tag, length, length_high = data[:-3], data[1:-2], data[2:-1], data[3:]
        is_header = (mode <= 1) & (tag >= TIMELINE_TAG) & (tag <= BLOCKS_TAG) & (length_high == 0)
        (found,) = np.nonzero(is_header & (length >= 16) & (length % 8 == 0))
        found = chained_offsets(found, length[found].astype(np.int64), len(data))
        offsets.append(found + base)
        sizes.append(length[found].astype(np.int64))
        folder.report(DAMAGED_RECORDS, -(-(len(data) - int(sizes[-1].sum())) // SIZE), KIND)
        base += len(data) + 1  # The spare byte makes the seam between two runs count as a loss.
    offset, size = np.concatenate(offsets), np.concatenate(sizes)
    losses = np.cumsum(offset != np.append(0, offset + size)[:-1], dtype=np.int32)
    data = np.frombuffer(b"\0".join(contents), np.uint8)
    return SchedulerTrack(folder, device, data, offset, losses)
