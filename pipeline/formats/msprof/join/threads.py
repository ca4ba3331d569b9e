"""Host records served a stretch of time at a time, so that no call is parted from its contents."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.column import Array, Bools, Ints
from pipeline.columnar.groups import distinct_values
from pipeline.columnar.nesting import Forest, Points, Spans
from pipeline.columnar.spool import EARLIEST, LATEST, stretches
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host import calls, hccl, nodes, tracks
from pipeline.formats.msprof.host.tensors import TensorLists


class HostPart(NamedTuple):
    """Whole calls, and the records that were written during them. Each has `thread` and `time`."""

    calls: Arrays
    tracks: Arrays
    basic_info: Arrays
    tensors: Arrays
    attributes: Arrays
    contexts: Arrays
    hccl_ops: Arrays
    hccl_tasks: Arrays
    forest: Forest
    """The calls, with the tracks as points."""

    def calls_at(self, level: int) -> Arrays:
        """The calls of one level that can hold other records."""
        calls = self.calls.select("call_id", "type", "thread", "time", "end", "item")
        calls = calls.filter(self.calls["level"] == level)
        return calls.filter(calls["time"] < calls["end"])


def host_parts(context: Context, tensors: TensorLists, flips: list[Arrays]) -> Iterator[HostPart]:
    """One part at least. The tensors and the flips are collected on the way."""
    host = context.host
    readers = (
        calls.read_calls(host),
        tracks.read_tracks(host, context.metadata.chip, flips),
        nodes.read_basic_info(host),
        tensors.read(host),
        nodes.read_attributes(host),
        nodes.read_contexts(host),
        hccl.read_op_info(host, context.names.texts),
        hccl.read_task_info(host),
    )
    with ThreadPoolExecutor(2) as threads:
        spools = list(threads.map(context.decoded.spool, readers))
    context.decoded.end_stage()
    waiting: list[list[Arrays]] = [[] for _ in spools]
    for start, stop in stretches(spools, context.decoded.budget.part_rows) or [(EARLIEST, LATEST)]:
        streams = [
            [*earlier, *spool.pieces(start, stop)]
            for earlier, spool in zip(waiting, spools, strict=True)
        ]
        for spool in spools:
            spool.release(stop)
        if stop != LATEST:
            cuts = _Cuts.of(streams[0], stop)
            streams, waiting = map(list, zip(*map(cuts.split, streams), strict=True))
        records = [concat(pieces) for pieces in streams]
        yield HostPart._make([*records, call_forest(*records[:2])])


def call_forest(calls: Arrays, *record_sets: Arrays) -> Forest:
    spans = Spans(calls["thread"], calls["time"], calls["end"])
    return Forest(spans, *(Points(each["thread"], each["time"]) for each in record_sets))


class _Cuts(NamedTuple):
    """The threads with a call that is not over yet, and the time from which each must wait."""

    threads: Array
    times: Ints

    @staticmethod
    def of(calls: list[Arrays], stop: int) -> "_Cuts":
        waiting = concat(each.filter(each["end"] >= stop) for each in calls)
        threads = distinct_values(waiting["thread"])
        cuts = _Cuts(threads, np.full(len(threads), LATEST))
        while len(waiting):
            np.minimum.at(cuts.times, threads.searchsorted(waiting["thread"]), waiting["time"])
            # A call can overlap a waiting one in part. Then it has to wait too.
            late = concat(each.filter(cuts._are_late(each, "end", by=1)) for each in calls)
            waiting = late.filter(~cuts._are_late(late, "time"))
        return cuts

    def split(self, pieces: list[Arrays]) -> tuple[list[Arrays], list[Arrays]]:
        """The records that can go ahead, and those that must wait."""
        masked = [(each, self._are_late(each, "time")) for each in pieces]
        waiting = [each.filter(is_late) for each, is_late in masked if is_late.any()]
        return [each.filter(~is_late) for each, is_late in masked], waiting

    def _are_late(self, records: Arrays, column: str, by: int = 0) -> Bools:
        is_late: Bools = records[column] >= self.times.min(initial=LATEST) + by
        (rows,) = np.nonzero(is_late)
        if len(rows):
            thread = records["thread"][rows]
            place = self.threads.searchsorted(thread).clip(max=len(self.threads) - 1)
            is_cut = self.threads[place] == thread
            is_late[rows] = is_cut & (records[column][rows] >= self.times[place] + by)
        return is_late
