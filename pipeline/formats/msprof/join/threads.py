"""Host records served a stretch of time at a time, so that no call is parted from its contents."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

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
        return self.calls.filter(pl.col("level") == level, pl.col("time") < pl.col("end"))


def spans_of(calls: pl.DataFrame) -> Spans:
    return Spans(calls["thread"], calls["time"], calls["end"])


def enclosing(calls: pl.DataFrame, records: pl.DataFrame) -> Ints:
    """For each record, the row of the innermost call of its thread that it lies in, or -1."""
    return innermost(spans_of(calls), records["thread"], records["time"])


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
    spools = [context.decoded.spool(reader) for reader in readers]
    waiting: list[pl.DataFrame] = []
    for start, stop in stretches(spools, context.decoded.budget.part_rows):
        frames = [spool.between(start, stop) for spool in spools]
        for spool in spools:
            spool.release(stop)
        if waiting:
            frames = [pl.concat(each, rechunk=True) for each in zip(waiting, frames, strict=True)]
        waiting = []
        if stop != LATEST:
            must_wait = _must_wait(frames[0], stop)
            waiting = [frame.filter(must_wait) for frame in frames]
            frames = [frame.filter(~must_wait) for frame in frames]
        yield HostPart(*frames)


def _must_wait(calls: pl.DataFrame, stop: int) -> pl.Expr:
    """On each thread, everything from the begin of the first call that is not over by `stop`."""
    cut = pl.lit(stop)
    unfinished = calls.filter(pl.col("end") >= stop)
    settled = 0
    while len(unfinished) > settled:
        settled = len(unfinished)
        first = unfinished.group_by("thread").agg(pl.col("time").min())
        cut = pl.col("thread").replace_strict(first["thread"], first["time"], default=stop)
        unfinished = calls.filter(
            (pl.col("end") > cut) | (pl.col("time") >= cut) | (pl.col("end") >= stop)
        )
    return pl.col("time") >= cut
