"""Start and end records made into intervals."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Frame
from pipeline.columnar.column import Bools, Ints, ints, plain
from pipeline.columnar.groups import starts_run
from pipeline.columnar.keys import is_sorted, narrowed, pack, stable_order

Edges = TypeVar("Edges")


class Pairs(NamedTuple, Generic[Edges]):
    starts: Edges
    ends: Edges
    """Row for row with `starts`, in time order."""
    open: Edges
    """Starts that nothing has followed yet."""
    orphans: Edges


def pair_edges(edges: pl.DataFrame, by: Sequence[str]) -> Pairs[pl.DataFrame]:
    return Pairs(*(edges[rows] for rows in pair_rows(edges, by)))


def pair_rows(edges: Frame, by: Sequence[str]) -> Pairs[Ints]:
    """Pair each start with an end that comes right after it among the edges of its key.

    `edges` has `time` and `is_end`. In "start, start, end" the first start is an orphan, so a lost
    record never makes one long interval out of two.
    """
    (key,) = pack([edges[name] for name in by])
    time, is_end = ints(edges["time"]), plain(edges["is_end"])
    if is_sorted(time) and not ((time[1:] == time[:-1]) & (is_end[1:] < is_end[:-1])).any():
        return _pair_in_order(key, is_end)
    row = stable_order(*pack([time, is_end]))
    return Pairs(*map(row.take, _pair_in_order(key.take(row), is_end.take(row))))


def _pair_in_order(key: Ints, is_end: Bools) -> Pairs[Ints]:
    key = narrowed(key)
    order = stable_order(key)
    is_end = is_end.take(order)
    is_last = np.roll(starts_run(key.take(order)), -1)
    is_open = ~is_end & is_last
    opens_pair = ~is_end & ~is_last & np.roll(is_end, -1)
    is_orphan = ~(is_open | opens_pair | np.roll(opens_pair, 1))
    (paired,) = np.nonzero(opens_pair)
    start_of = np.full(len(key), -1)
    start_of[order[1:].take(paired)] = order.take(paired)
    (ends,) = np.nonzero(start_of >= 0)
    return Pairs(start_of.take(ends), ends, np.sort(order[is_open]), order[is_orphan])
