"""Which launch a device task came from.

The key is the stream, the count of flips and the task id. One launch matches every task with its
key, since a graph is replayed. Where the key does not decide, because a flip was lost or the driver
logs none, time does: a task comes from the latest launch of its id that has not run yet.
"""

from collections.abc import Iterator

import numpy as np

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import Bools, Column, Ints, ints, take
from pipeline.columnar.groups import starts_run
from pipeline.columnar.keys import places
from pipeline.columnar.spool import EARLIEST, LATEST, Spool
from pipeline.decoded import NONE
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.join.flips import STREAM_COUNT, Flips, Side, agreed_flips, settle
from pipeline.formats.msprof.metadata import Device

LOST_FLIPS = Finding(
    "lost_flips",
    "warning",
    "Host and device disagree on when task ids restarted, so tasks were named by time on streams",
    "Copy the capture again. Names are right as long as the two clocks agree.",
)

_TASK_AND_TIME = ("stream", "task", "time")
_SLACK_NS, _DRIFT = 100_000, 50e-6
"""A task can seem to start this much before its launch, plus the clocks' drift by then."""


class LaunchIndex:
    """The launches of one device in time order, searchable by key. Times are host nanoseconds."""

    def __init__(
        self, launches: Arrays, is_replayed: Bools, context: Context, device: Device
    ) -> None:
        self.launches = launches
        self._is_replayed = is_replayed[launches["kind"]]
        self._context, self._device = context, device
        self._count = len(launches["time"])
        self._device_flips = Flips(np.empty(0, np.int64), np.empty(0, np.int64))
        self._is_doubtful = np.zeros(STREAM_COUNT, np.bool_)
        self._first_end: Ints | None = None
        for rows in self._slices():
            time = launches["time"][rows]
            time[:] = context.metadata.clock.to_ns(time)

    def build(self, flips: tuple[Arrays, Arrays], logs: Spool[Arrays], is_damaged: bool) -> None:
        """Index the launches, given the host's flips, the device's, and the device's task logs."""
        host_flips = self._device_flips
        if self._context.metadata.has_unique_ids and any(map(len, flips)):
            host_flips = self._align(*flips, logs, is_damaged)
        self._index = np.empty(self._count, np.int64)
        for rows in self._slices():
            stream, task, time = (self.launches[name][rows] for name in ("stream", "task", "time"))
            self._index[rows] = self._keys(host_flips, stream, task, time)
            self._index[rows] += np.arange(rows.start, rows.start + len(time))
        self._index.sort()
        self._has_twins = not starts_run(self._index // max(self._count, 1)).all()

    def host_ns(self, ticks: Column) -> Ints:
        """Device ticks on the host's clock."""
        return ints(self._device.clock.to_ns(ints(ticks))) - self._device.skew_ns

    def find(self, stream: Column, task: Column, start: Ints, task_end: Ints | None = None) -> Ints:
        """The launch of each task, or -1.

        `task_end` says when whole tasks ended, after which an eager launch is spent. For sub-tasks
        it is LATEST.
        """
        if not self._count:
            return np.full(len(start), NONE)
        key = self._keys(self._device_flips, stream, task, start)
        place = places(self._index, key)
        row, is_unsure = self._row_at(place, key), self._is_doubtful.take(stream)
        if self._has_twins:
            is_unsure |= (self._row_at(place + 1, key) >= 0) & (place + 1 < self._count)
        (unsure,) = np.nonzero(is_unsure)
        if len(unsure):
            end = np.full(len(unsure), LATEST) if task_end is None else task_end[unsure]
            row[unsure] = self._find_by_time(key[unsure], start[unsure], end)
        return row

    def _find_by_time(self, key: Ints, start: Ints, end: Ints) -> Ints:
        if self._first_end is None:
            self._first_end = np.full(self._count + 1, LATEST)
        row = np.full(len(key), NONE)
        for latest in (start, start + self._slack_ns(start)):
            (open_,) = np.nonzero(row < 0)
            launched = places(self.launches["time"], latest[open_], "right")
            found = self._row_at(places(self._index, key[open_] + launched) - 1, key[open_])
            found[found >= launched] = NONE
            np.minimum.at(self._first_end, found, end[open_])
            is_spent = (self._first_end[found] < start[open_]) & ~self.is_replayed(found)
            row[open_] = np.where(is_spent, NONE, found)
        return row

    def is_replayed(self, rows: Ints) -> Bools:
        """Whether each launch is part of a graph, and so runs many times."""
        return take(self._is_replayed, rows, False)

    def _row_at(self, place: Ints, key: Ints) -> Ints:
        """The launch at each place in the index, if it has that key."""
        row: Ints = self._index.take(place, mode="clip") - key
        row[(row < 0) | (row >= self._count)] = NONE
        return row

    def _keys(self, flips: Flips, stream: Column, task: Column, time: Column) -> Ints:
        """Keys are spaced so that a launch's row can be added, which sorts equal keys by time."""
        if self._context.metadata.chip.has_wide_ids:
            return ints(task) * self._count
        return (flips.lanes(stream, time) << 16 | ints(task)) * self._count

    def _align(
        self, host_flips: Arrays, device_flips: Arrays, logs: Spool[Arrays], is_damaged: bool
    ) -> Flips:
        def host_tasks() -> Iterator[Arrays]:
            for rows in self._slices():
                yield Arrays({name: self.launches[name][rows] for name in _TASK_AND_TIME})

        def device_tasks() -> Iterator[Arrays]:
            for block in logs.blocks():
                starts = block.select(*_TASK_AND_TIME).filter(~block["is_end"])
                yield starts.with_columns(time=self.host_ns(starts["time"]))

        host_ns = self._context.metadata.clock.to_ns(host_flips["time"])
        host = Side(host_flips.with_columns(time=host_ns).frame(), _last_times(host_tasks()))
        device = Side(
            device_flips.with_columns(time=self.host_ns(device_flips["time"])).frame(),
            _last_times(device_tasks()),
        )
        slack_ns = int(self._slack_ns(device.last_task.max(keepdims=True))[0])
        on_host, on_device, self._is_doubtful = agreed_flips(host, device, slack_ns, is_damaged)
        for stream in np.flatnonzero(self._is_doubtful):
            self._context.decoded.findings.add(
                LOST_FLIPS, 1, f"{stream} of device {self._device.id}"
            )
        self._device_flips = settle(on_device, device_tasks())
        return settle(on_host, host_tasks())

    def _slack_ns(self, time: Ints) -> Ints:
        elapsed = (
            np.maximum(time, self._context.metadata.start_ns) - self._context.metadata.start_ns
        )
        slack: Ints = _SLACK_NS + (elapsed * _DRIFT).astype(np.int64)
        return slack

    def _slices(self) -> Iterator[slice]:
        size = self._context.decoded.budget.part_rows
        return (slice(first, first + size) for first in range(0, self._count, size))


def _last_times(tasks: Iterator[Arrays]) -> Ints:
    last = np.full(STREAM_COUNT, EARLIEST)
    for frame in tasks:
        np.maximum.at(last, ints(frame["stream"]), frame["time"])
    return last
