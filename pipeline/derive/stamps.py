"""What surrounds each stamp and what lies under it: parents, self time and ops."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from pipeline.columnar.column import Bools, Column, Ints, ints, nullable, take
from pipeline.columnar.groups import factorized, last_row_of
from pipeline.columnar.intervals import sum_between
from pipeline.columnar.keys import pack, places, stable_order
from pipeline.columnar.nesting import Forest, Points, Spans, depths
from pipeline.columnar.values import Texts
from pipeline.decoded import NONE
from pipeline.derive.timeline import Timeline

DEEPEST_PATH = 64
"""Below this depth, a path is shortened to the stamp's own message."""


def stamp_table(stamps: pl.DataFrame, timelines: Iterable[Timeline]) -> pl.DataFrame:
    """`stamps` are sorted by stamp_id, which counts from 0, and repeat for each replay."""
    once = stamps.filter(pl.col("replay") == 1)
    nested = _nesting(once)
    return stamps.hstack(nested[stamps["stamp_id"]]).hstack(_ops_under(stamps, timelines))


def _nesting(stamps: pl.DataFrame) -> pl.DataFrame:
    thread, start = ints(stamps["thread_id"]), ints(stamps["start_ns"])
    spans = Spans(thread, start, start + ints(stamps["duration_ns"]))
    is_range = stamps["is_range"].to_numpy()
    range_rows, mark_rows = np.flatnonzero(is_range), np.flatnonzero(~is_range)
    ranges = Spans(*(column[range_rows] for column in spans))
    parent, self_ns = np.zeros((2, len(stamps)), np.int64)
    forest = Forest(ranges, Points(thread[mark_rows], start[mark_rows]))
    self_ns[range_rows] = forest.self_times(ranges.start, ranges.end)
    parent[range_rows] = take(range_rows, forest.parents(), NONE)
    parent[mark_rows] = take(range_rows, forest.innermost(), NONE)
    depth = depths(parent)
    return pl.DataFrame(
        {
            "parent_id": nullable(parent, parent != NONE),
            "depth": depth,
            "self_ns": self_ns,
            "path": _paths(stamps["message"], parent, depth),
        }
    )


def _paths(messages: pl.Series, parent: Ints, depth: Ints) -> pl.Series:
    """Built a level at a time, once for each distinct pair of a parent's path and a message."""
    texts, path = pl.Series(["", "… > "]), np.zeros(len(parent), np.int64)
    code = ints(messages.to_physical())
    for level in range(min(depth.max(initial=0), DEEPEST_PATH) + 1):
        (rows,) = np.nonzero(depth.clip(max=DEEPEST_PATH) == level)
        above = take(path, parent[rows]) if level < DEEPEST_PATH else np.ones(len(rows), np.int64)
        pairs, same_as = factorized(*pack((above, code[rows])))
        member = last_row_of(same_as, len(pairs))
        path[rows] = len(texts) + same_as
        prefix = texts.gather(above[member]) + (" > " if 0 < level < DEEPEST_PATH else "")
        texts.append(prefix + messages.gather(rows[member]).cast(pl.String))
    return Texts.of(texts).take(path).enum()


def _ops_under(stamps: pl.DataFrame, timelines: Iterable[Timeline]) -> pl.DataFrame:
    """Ops that start in a range's device interval; without one, those launched under the range."""
    is_range = stamps["is_range"].to_numpy()
    device, device_start, device_end = (
        ints(stamps[name].fill_null(NONE)) if name in stamps else np.full(len(stamps), NONE)
        for name in ("device_id", "device_start_ns", "device_end_ns")
    )
    thread, start = ints(stamps["thread_id"]), ints(stamps["start_ns"])
    on_host = Spans(thread, start, start + ints(stamps["duration_ns"]))
    on_device = Spans(device, device_start, device_end)
    totals = np.zeros((2, len(stamps)), np.int64)
    for timeline in timelines:
        for ops in timeline.rows.blocks():
            duration = ops["end"] - ops["time"]
            is_launched = ops["launch"] != NONE
            launches = ops["thread"][is_launched], ops["launch"][is_launched]
            _add_ops(totals, on_host, is_range & (device == NONE), *launches, duration[is_launched])
            here = np.full(len(ops), timeline.device_id or 0)
            _add_ops(totals, on_device, is_range & (device != NONE), here, ops["time"], duration)
    return pl.DataFrame(
        {"op_count": nullable(totals[0], is_range), "op_time_ns": nullable(totals[1], is_range)}
    )


def _add_ops(
    totals: Ints, spans: Spans, is_wanted: Bools, lane: Column, time: Column, duration: Ints
) -> None:
    if not len(time):
        return
    span_lane, start, end = map(ints, spans)
    (rows,) = np.nonzero(is_wanted & (start <= ints(time).max()) & (end >= ints(time).min()))
    if len(rows):
        low, high, keys = pack(
            (span_lane[rows], start[rows]), (span_lane[rows], end[rows]), (lane, time)
        )
        order = stable_order(keys)
        first, stop = places(keys[order], low), places(keys[order], high, "right")
        totals[:, rows] += stop - first, sum_between(duration[order], first, stop)
