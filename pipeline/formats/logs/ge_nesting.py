"""GE spans with their parents, self times and ops, worked out a stretch of time at a time."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pipeline.columnar.column import Bools, Ints, ints, row_numbers
from pipeline.columnar.keys import pack
from pipeline.columnar.nesting import Forest, Spans, depths
from pipeline.columnar.spool import Spool, stretches


def nested(
    spool: Spool[pl.DataFrame], is_sound: pl.Expr, sites: pl.DataFrame, part_rows: int
) -> Iterator[pl.DataFrame]:
    """Rows of `ge_spans`, from spans with dump, site, time and end."""
    unfinished: list[pl.DataFrame] = []
    span_count = 0
    for start, stop in stretches([spool], part_rows):
        fresh = spool.between(start, stop).filter(is_sound)
        fresh = fresh.with_columns(
            sites["thread_id"][fresh["site"]],
            span_id=pl.int_range(span_count, span_count + len(fresh)),
            settled_ns=pl.lit(0, pl.Int64),
        )
        span_count += len(fresh)
        spans = pl.concat([*unfinished, fresh], rechunk=True)
        if spans.is_empty():
            continue
        forest = _forest(spans)
        parent = forest.parents()
        self_ns = forest.self_times(spans["time"], spans["end"]) - ints(spans["settled_ns"])
        element = sites["element"][spans["site"]]
        is_finished = spans["end"] < stop
        finished = spans.select(
            "span_id",
            "thread_id",
            element,
            sites["event"][spans["site"]],
            dump=pl.when(pl.col("dump") > 0).then("dump"),
            op=element[row_numbers(_nearest(element.is_not_null().to_numpy(), parent))],
            parent_id=spans["span_id"][row_numbers(parent)],
            depth=depths(parent),
            start_ns="time",
            duration_ns=pl.col("end") - pl.col("time"),
            self_ns=self_ns,
        ).filter(is_finished)
        if len(finished):
            yield finished
        # A span that goes on remembers the time of the children that it leaves behind.
        going_on = spans.with_columns(self_ns=self_ns).filter(~is_finished)
        own = _forest(going_on).self_times(going_on["time"], going_on["end"])
        settled_ns = own - ints(going_on["self_ns"])
        unfinished = [going_on.drop("self_ns").with_columns(settled_ns=settled_ns)]


def _forest(frame: pl.DataFrame) -> Forest:
    (lane,) = pack((frame["dump"], frame["thread_id"]))
    return Forest(Spans(lane, frame["time"], frame["end"]))


def _nearest(is_wanted: Bools, parent: Ints) -> Ints:
    """Each row itself if it is wanted, else its nearest ancestor that is, or -1."""
    found = np.where(is_wanted, np.arange(len(parent)), parent)
    while len(searching := np.flatnonzero((found >= 0) & ~is_wanted[found])):
        found[searching] = found[found[searching]]
    return found
