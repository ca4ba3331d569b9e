"""Start and end records made into intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from pipeline.columnar.keys import pack, sort_by, stable_order, starts_run


class Pairs(NamedTuple):
    starts: pl.DataFrame
    ends: pl.DataFrame
    """Row for row with `starts`, in time order."""
    open: pl.DataFrame
    """Starts that nothing has followed yet."""
    orphans: pl.DataFrame


def pair_edges(edges: pl.DataFrame, by: Sequence[str]) -> Pairs:
    """Pair each start with an end that comes right after it among the edges of its key.

    `edges` has `time` and `is_end`. In "start, start, end" the first start is an orphan, so a lost
    record never makes one long interval out of two.
    """
    edges = sort_by(edges, "time", "is_end")
    (key,) = pack([edges[name] for name in by])
    order = stable_order(key)
    is_end = edges["is_end"].to_numpy()[order]
    is_last = np.roll(starts_run(key[order]), -1)
    is_open = ~is_end & is_last
    opens_pair = ~is_end & ~is_last & np.roll(is_end, -1)
    is_orphan = ~(is_open | opens_pair | np.roll(opens_pair, 1))
    (paired,) = np.nonzero(opens_pair)
    start_of = np.full(len(edges), -1)
    start_of[order[paired + 1]] = order[paired]
    (ends,) = np.nonzero(start_of >= 0)
    return Pairs(
        edges[start_of[ends]], edges[ends], edges[np.sort(order[is_open])], edges[order[is_orphan]]
    )
