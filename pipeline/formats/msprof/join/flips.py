"""Flips: the moments at which a stream's task ids start over, because they wrap or it is destroyed.

Host and device each log them. Counting them on both sides tells apart the tasks that share an id,
with no need to compare clocks. That holds only if no flip is lost, so the two lists are checked.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import Bools, Column, Ints, ints, plain
from pipeline.columnar.keys import pack
from pipeline.columnar.spool import EARLIEST, LATEST

STREAM_DESTROYED = 0xFFFF
STREAM_COUNT = 1 << 16


class Flips(NamedTuple):
    """One side's flips, sorted by stream and time."""

    stream: Ints
    time: Ints

    def lanes(self, stream: Column, time: Column) -> Ints:
        """A number for each stream and count of earlier flips, within which ids are unique."""
        if not len(self.stream):
            return ints(stream)
        lanes = self.count_before(stream, time)
        lanes += plain(stream)
        return lanes

    def count_before(self, stream: Column, time: Column) -> Ints:
        """How many flips sort at or before each task, those of lower streams included."""
        time = ints(time)
        if not len(time):
            return np.empty(0, np.int64)
        # Clipping keeps the keys small, which a flip at the end of time would not.
        flip_time = self.time.clip(time.min() - 1, time.max() + 1)
        flip_key, key = pack((self.stream, flip_time), (stream, time))
        return np.searchsorted(flip_key, key, "right")


class Side(NamedTuple):
    """What host or device knows of a device's streams. Times are nanoseconds on one clock."""

    flips: pl.DataFrame
    last_task: Ints
    """For each stream, the time of its last task."""


def agreed_flips(
    host: Side, device: Side, slack_ns: int, is_damaged: bool
) -> tuple[pl.DataFrame, pl.DataFrame, Bools]:
    """Both sides' flips, row for row, on the streams where they agree; and where they do not."""
    host_flips, device_flips = (
        side.flips.sort("stream", "time").with_columns(
            place=pl.int_range(pl.len()).over("stream"), count=pl.len().over("stream")
        )
        for side in (host, device)
    )
    both = host_flips.join(
        device_flips, ["stream", "place"], "full", coalesce=True, suffix="_device"
    ).sort("stream", "place")
    stream, col = both["stream"].to_numpy(), pl.col
    last_on_host, last_on_device = (pl.Series(side.last_task[stream]) for side in (host, device))
    is_same = (col("flip_number") == col("flip_number_device")) & (
        col("task") == col("task_device")
    )
    # A flip that no task follows separates nothing, and is often logged on one side only.
    matters = (col("time_device") < last_on_device).fill_null(False) | (
        (col("time") + slack_ns < last_on_device) & (col("time") < last_on_host)
    ).fill_null(False)
    is_timely = (col("time") <= col("time_device") + slack_ns) & (
        col("time_device") < last_on_device
    )
    is_complete = (col("count") == col("count_device")) & (not is_damaged)
    is_mismatch = matters & ~(is_same & (is_complete | is_timely)).fill_null(False)

    is_doubtful = np.zeros(STREAM_COUNT, np.bool_)
    is_doubtful[both.filter(is_mismatch)["stream"].to_numpy()] = True
    agreed = both.filter(~is_doubtful[stream])
    return (
        agreed.select("stream", "task", "flip_number", "time"),
        agreed.select(
            "stream", task="task_device", flip_number="flip_number_device", time="time_device"
        ),
        is_doubtful,
    )


def settle(flips: pl.DataFrame, tasks: Iterable[Arrays]) -> Flips:
    """Move each flip to where its ids really began. A flip that this side lacks comes last.

    When ids wrap, other threads can take the first new ids before the flip gets its own, k. So the
    border lies just after the last task before the flip whose id is k or more.
    """
    stream, time = ints(flips["stream"]), ints(flips["time"].fill_null(LATEST))
    own_id = ints(flips["task"].fill_null(0))
    is_late = (ints(flips["flip_number"].fill_null(STREAM_DESTROYED)) != STREAM_DESTROYED) & (
        own_id > 0
    )
    if not is_late.any():
        return Flips(stream, time)
    follows_own_stream = np.append(False, stream[1:] == stream[:-1])
    border = np.where(follows_own_stream, np.roll(time, 1), EARLIEST)
    for frame in tasks:
        following = Flips(stream, time).count_before(frame["stream"], frame["time"])
        flip = np.minimum(following, len(stream) - 1)
        is_old = (following == flip) & (stream[flip] == frame["stream"])
        is_old &= frame["task"] >= own_id[flip]
        np.maximum.at(border, flip[is_old], frame["time"][is_old] + 1)
    return Flips(stream, np.where(is_late, border, time))
