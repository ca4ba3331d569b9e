"""Host records served a stretch of time at a time, so that no call is parted from its contents."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields

import numpy as np
import polars as pl

from pipeline.columnar.keys import Ints
from pipeline.columnar.nesting import Spans, innermost
from pipeline.columnar.spool import LATEST, stretches
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host import calls, hccl, nodes, tracks
from pipeline.formats.msprof.host.tensors import TensorLists


@dataclass(frozen=True)
class HostPart:
    """Whole calls, and the records that were written during them. Each has `thread` and `time`."""

    calls: pl.DataFrame
    tracks: pl.DataFrame
    basic_info: pl.DataFrame
    tensors: pl.DataFrame
    attributes: pl.DataFrame
    contexts: pl.DataFrame
    hccl_ops: pl.DataFrame
    hccl_tasks: pl.DataFrame

    def calls_at(self, level: int) -> pl.DataFrame:
        """The calls of one level that can hold other records."""
        calls = self.calls[np.flatnonzero(self.calls["level"].to_numpy() == level)]
        has_length = calls["time"] < calls["end"]
        return calls if has_length.all() else calls.filter(has_length)


def enclosing(calls: pl.DataFrame, records: pl.DataFrame) -> Ints:
    """For each record, the row of the innermost call of its thread that it lies in, or -1."""
    spans = Spans(calls["thread"], calls["time"], calls["end"])
    return innermost(spans, records["thread"], records["time"])


def host_parts(context: Context, tensors: TensorLists) -> Iterator[HostPart]:
    host = context.host
    readers = (
        calls.read_calls(host),
        tracks.read_tracks(host, context.metadata.chip),
        nodes.read_basic_info(host),
        tensors.read(host),
        nodes.read_attributes(host),
        nodes.read_contexts(host),
        hccl.read_op_info(host, context.names.texts),
        hccl.read_task_info(host),
    )
    assert len(readers) == len(fields(HostPart))
    with ThreadPoolExecutor(2) as threads:
        spools = list(threads.map(context.decoded.spool, readers))
    waiting: list[list[pl.DataFrame]] = [[] for _ in spools]
    for start, stop in stretches(spools, context.decoded.budget.part_rows):
        frames = [
            pl.concat([*earlier, spool.between(start, stop, rechunk=False)])
            for earlier, spool in zip(waiting, spools, strict=True)
        ]
        for spool in spools:
            spool.release(stop)
        if stop != LATEST:
            cuts = _cuts(frames[0], stop)
            masks = [_must_wait(frame["thread"], frame["time"], cuts) for frame in frames]
            waiting = [[frame.filter(mask)] for frame, mask in zip(frames, masks, strict=True)]
            frames = [frame.filter(~mask) for frame, mask in zip(frames, masks, strict=True)]
        yield HostPart(*(frame.rechunk() for frame in frames))


def _cuts(calls: pl.DataFrame, stop: int) -> pl.DataFrame:
    """For each thread with a call that is not over by `stop`, the time from which it must wait."""
    is_waiting = is_unfinished = calls["end"] >= stop
    while True:
        cuts = calls.filter(is_waiting).group_by("thread").agg(pl.col("time").min())
        count = is_waiting.sum()
        # A call can overlap an unfinished one in part. Then it has to wait too.
        is_waiting = is_unfinished | _must_wait(calls["thread"], calls["end"] - 1, cuts)
        if is_waiting.sum() == count:
            return cuts


def _must_wait(thread: pl.Series, time: pl.Series, cuts: pl.DataFrame) -> pl.Series:
    is_late = (time >= (cuts["time"].min() or LATEST)).to_numpy(writable=True)
    if len(rows := np.flatnonzero(is_late)):
        cut = thread.gather(rows).replace_strict(cuts["thread"], cuts["time"], default=LATEST)
        is_late[rows] = (time.gather(rows) >= cut).to_numpy()
    return pl.Series(is_late)
