"""Asynchronous copies: their sizes from the host's memcpy_info, and their times from the device."""

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import ints, take
from pipeline.columnar.pairs import pair_edges
from pipeline.columnar.values import (
    columns_of,
)
from pipeline.decoded import NONE
from pipeline.formats.layout import fields
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.device.scheduler import COPY_STATE, COPY_TAG, SchedulerTrack
from pipeline.formats.msprof.device.task_logs import NO_CONTEXT
from pipeline.formats.msprof.host.header import COMPACT_SIZE, host_layout
from pipeline.formats.msprof.join.executions import TASKS_CUT_OFF
from pipeline.formats.msprof.join.matching import LaunchIndex
from pipeline.formats.msprof.join.task_rows import TaskRows

KIND = "compact.memcpy_info"
COPY_INFO = host_layout(
    COMPACT_SIZE, size=(24, "<i8"), task_size=(32, "<u8"), direction=(40, "<u2")
)
DIRECTIONS = dict(enumerate((
    "host to host", "host to device", "device to host", "device to device", "managed",
    "device to device", "host to device", "device to host",
)))  # fmt: skip
_RECEIVED, _STARTED, _ENDED = range(3)


def read_copy_calls(context: Context) -> pl.DataFrame | None:
    """What each copying call asked for, in time order."""
    if not context.host.folder.has(KIND):
        return None
    calls = context.host.read(KIND, COPY_INFO, "size", "task_size", "direction").frame()
    calls = calls.with_columns(context.metadata.clock.to_ns(calls["time"]))
    return calls.sort("time", maintain_order=True).with_row_index("call")


class Copies:
    """Writes one device's copies, timed by the scheduler if it did so, or else by the task log."""

    def __init__(
        self,
        calls: pl.DataFrame | None,
        kinds: pl.DataFrame,
        index: LaunchIndex,
        rows: TaskRows,
        track: SchedulerTrack,
        context: Context,
    ) -> None:
        self._rows, self._decoded = rows, context.decoded
        self._sizes = None if calls is None else _sizes_by_launch(calls, kinds, index)
        self._is_copy = (kinds["host_type"] == "MEMCPY_ASYNC").to_numpy()
        self._scheduled = np.empty(0, np.int64)
        if (copies := _scheduled_copies(track, index, context)) is not None:
            self._scheduled = np.unique(ints(copies["launch"]))
            self._write(Arrays.of(copies.drop("received_ns")), copies["received_ns"])

    def add(self, tasks: Arrays) -> None:
        if self._is_copy.any():
            copies = tasks.filter(take(self._is_copy, tasks["kind"], False))
            self._write(copies.filter(~np.isin(copies["launch"], self._scheduled)))

    def _write(self, copies: Arrays, received_ns: pl.Series | None = None) -> None:
        rows = self._rows.common_columns(copies) | {"received_ns": received_ns}
        if self._sizes is not None:
            launches = copies.select("launch").frame()
            rows |= columns_of(launches.join(self._sizes, "launch", "left", maintain_order="left"))
        self._decoded.write("memory_copies", rows)


def _sizes_by_launch(calls: pl.DataFrame, kinds: pl.DataFrame, index: LaunchIndex) -> pl.DataFrame:
    """A call's bytes go to the tasks launched next on its thread, each taking as much as it may."""
    launches = index.launches
    (launch,) = np.nonzero((kinds["host_type"] == "MEMCPY_ASYNC").to_numpy()[launches["kind"]])
    thread = launches["thread"][launch].astype(np.uint32)
    copies = pl.DataFrame({"launch": launch, "thread": thread, "time": launches["time"][launch]})
    size, task_size = pl.col("size"), pl.col("task_size").cast(pl.Int64, strict=False)
    most = pl.when(task_size.is_between(1, size)).then(task_size).otherwise(size)
    left = size - pl.int_range(pl.len()).over("call") * most
    return (
        copies.join_asof(calls, on="time", by="thread", check_sortedness=False)
        .with_columns(size_bytes=pl.min_horizontal(left, most))
        .filter(pl.col("size_bytes") > 0)
        .select(
            "launch", "size_bytes", pl.col("direction").replace_strict(DIRECTIONS, default=None)
        )
    )


def _scheduled_copies(
    track: SchedulerTrack, index: LaunchIndex, context: Context
) -> pl.DataFrame | None:
    records, losses = track.records(COPY_TAG, COPY_STATE)
    if not len(records):
        return None
    ids, clock, col = ("stream", "task"), track.device.clock, pl.col
    states = fields(records, "time", "state", *ids, losses=losses).frame().sort("time", "state")
    states = states.with_columns(time_ns=clock.to_ns(states["time"]), is_end=col("state") == _ENDED)
    was_received = (col("state").shift() == _RECEIVED) & (col("losses").shift() == col("losses"))
    edges = states.with_columns(
        received_ns=pl.when(was_received).then(col("time_ns").shift()).over(ids)
    ).filter(col("state").is_in([_STARTED, _ENDED]))
    starts, ends, *_ = pair_edges(edges, ids)
    copies = starts.with_columns(
        start_ns="time_ns", duration_ns=ends["time_ns"] - starts["time_ns"], context=NO_CONTEXT
    ).filter(starts["losses"] == ends["losses"])
    context.decoded.findings.add(TASKS_CUT_OFF, len(edges) - 2 * len(copies))
    launch = index.find(copies["stream"], copies["task"], index.host_ns(copies["time"]))
    kind = take(index.launches["kind"], launch, NONE)
    return copies.with_columns(launch=pl.Series(launch), kind=pl.Series(kind))
