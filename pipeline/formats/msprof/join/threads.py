"""Host records served a stretch of time at a time, so that no call is parted from its contents."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.column import Array, Bools, Ints, take
from pipeline.columnar.groups import factorized, last_row_of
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


class Owners:
    """The calls of one level, and which of them each launch and each record lies in, or -1."""

    def __init__(self, part: HostPart, level: int, *kinds: str) -> None:
        self.calls = part.calls_at(level)
        record_sets = (getattr(part, kind) for kind in kinds)
        self.launch, *owners = enclosing(self.calls, part.tracks, *record_sets)
        self.of = dict(zip(kinds, owners, strict=True))

    def of_launch(self, column: str, missing: int = 0) -> Array:
        """A column of each launch's call."""
        return take(self.calls[column], self.launch, missing)

    def last_beside_launch(self, owner: Ints) -> Ints:
        """For each launch, the last of some records that lies in the same call, or -1."""
        if not len(owner):
            return np.full(len(self.launch), -1)
        return take(last_row_of(owner, len(self.calls)), self.launch, -1)


def enclosing(calls: Arrays, *record_sets: Arrays) -> list[Ints]:
    """For each record, the row of the innermost call of its thread that it lies in, or -1."""
    if not len(calls):
        return [np.full(len(each), -1) for each in record_sets]
    return list(map(_forest(calls, *record_sets).innermost, range(len(record_sets))))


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
        kinds = [
            [*earlier, *spool.pieces(start, stop)]
            for earlier, spool in zip(waiting, spools, strict=True)
        ]
        for spool in spools:
            spool.release(stop)
        if stop != LATEST:
            cuts = _Cuts.of(kinds[0], stop)
            kinds, waiting = map(list, zip(*map(cuts.split, kinds), strict=True))
        records = [concat(pieces) for pieces in kinds]
        yield HostPart._make([*records, _forest(*records[:2])])


def _forest(calls: Arrays, *record_sets: Arrays) -> Forest:
    spans = Spans(calls["thread"], calls["time"], calls["end"])
    return Forest(spans, *(Points(each["thread"], each["time"]) for each in record_sets))


class _Cuts(NamedTuple):
    """The threads with a call that is not over yet, and the time from which each must wait."""

    threads: Array
    times: Ints

    @staticmethod
    def of(calls: list[Arrays], stop: int) -> "_Cuts":
        waiting = concat(each.filter(each["end"] >= stop) for each in calls)
        threads, _ = factorized(waiting["thread"])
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
