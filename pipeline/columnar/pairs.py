"""Start and end records made into intervals."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from pipeline.columnar.keys import pack, sort_by, stable_order, starts_run


def pair_edges(
    edges: pl.DataFrame, by: Sequence[str]
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Pair each start with an end that comes right after it among the edges of its key.

    `edges` has `time` and `is_end`. Returns the starts, their ends row for row and in time order,
    and the starts that nothing has followed yet. In "start, start, end" the first start is dropped,
    so a lost record never makes one long interval out of two.
    """
    edges = sort_by(edges, "time", "is_end")
    (key,) = pack([edges[name] for name in by])
    order = stable_order(key)
    is_end = edges["is_end"].to_numpy()[order]
    is_last = np.roll(starts_run(key[order]), -1)
    (paired,) = np.nonzero(~is_end & ~is_last & np.roll(is_end, -1))
    start_of = np.full(len(edges), -1)
    start_of[order[paired + 1]] = order[paired]
    (ends,) = np.nonzero(start_of >= 0)
    return edges[start_of[ends]], edges[ends], edges[np.sort(order[~is_end & is_last])]
