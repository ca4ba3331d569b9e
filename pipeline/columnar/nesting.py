"""Spans that nest within a lane, such as a thread: parents, depth, self time and containment."""

from typing import NamedTuple

import numpy as np

from pipeline.columnar.keys import Column, Ints, ints, pack, places, stable_order, starts_run, take

_FEW_POINTS = 4
"""With this many spans to a point, it pays to leave out first the spans that hold no point."""


class Spans(NamedTuple):
    lane: Column
    start: Column
    end: Column


class Nesting(NamedTuple):
    parent: Ints
    """The row of the innermost span that contains each span, or -1."""
    self_time: Ints
    """Each span's duration less the time that its children cover."""


class _Tree(NamedTuple):
    """Spans with parents before children; `row` leads back to the order that they came in."""

    row: Ints
    start: Ints
    end: Ints
    parent: Ints
    crossings: Ints
    """Two rows: spans that begin inside an earlier sibling, over those siblings."""


def nest(spans: Spans) -> Nesting:
    """Of two equal spans the later row is the parent, since a span is written when it closes."""
    tree = _tree(*pack((spans.lane, spans.start), (spans.lane, spans.end)))
    parent = np.empty_like(tree.row)
    parent[tree.row] = take(tree.row, tree.parent, -1)

    start, end = ints(spans.start), ints(spans.end)
    covered = end - start
    own = np.append(covered, 0)  # The last place stands for no parent.
    later, earlier = tree.row[tree.crossings]
    np.minimum.at(covered, later, end[later] - end[earlier])
    np.subtract.at(own, parent, covered)
    return Nesting(parent, own[:-1])


def depths(parent: Ints) -> Ints:
    """The number of ancestors of each row."""
    depth = (parent >= 0).astype(np.int64)
    ancestor = parent.copy()
    while len(below := np.flatnonzero(ancestor >= 0)):
        depth[below] += depth[ancestor[below]]
        ancestor[below] = ancestor[ancestor[below]]
    return depth


def innermost(spans: Spans, lane: Column, time: Column) -> Ints:
    """The row of the innermost span that holds each point, ends included, or -1."""
    if not len(spans.lane) or not len(lane):
        return np.full(len(lane), -1)
    rows = np.arange(len(spans.lane))
    if len(lane) * _FEW_POINTS < len(rows):
        times = np.append(np.sort(ints(time)), np.iinfo(np.int64).max)
        (rows,) = np.nonzero(times[places(times, ints(spans.start))] <= ints(spans.end))
        if not len(rows):
            return np.full(len(lane), -1)
        spans = Spans(*(column[rows] for column in spans))
    start, end, point = pack((spans.lane, spans.start), (spans.lane, spans.end), (lane, time))
    tree = _tree(start, end)
    # A point on the border of two spans belongs to the one that ends there.
    found = _climb(tree, places(tree.start, point, "left") - 1, point)
    (missed,) = np.nonzero(found < 0)
    latest = places(tree.start, point[missed], "right") - 1
    found[missed] = _climb(tree, latest, point[missed])
    return take(rows.take(tree.row), found, -1)


def _climb(tree: _Tree, span: Ints, point: Ints) -> Ints:
    """Replace each span that ended before its point by the nearest ancestor that did not."""
    (open_,) = np.nonzero((span >= 0) & (tree.end.take(span) < point))
    while len(open_):
        span[open_] = tree.parent[span[open_]]
        open_ = open_[(span[open_] >= 0) & (tree.end[span[open_]] < point[open_])]
    return span


def _tree(start: Ints, end: Ints) -> _Tree:
    row = stable_order(start)
    start = start.take(row)
    is_tied = ~starts_run(start)
    if is_tied.any():
        is_tied[:-1] |= is_tied[1:]
        tied = row[is_tied]
        row[is_tied] = tied[np.lexsort((-tied, -end[tied], start[is_tied]))]
    end = end.take(row)

    # The parent is the nearest earlier span that ends no sooner. Find it by pointer jumping.
    parent = np.arange(-1, len(row) - 1)
    parent[1:][np.maximum.accumulate(end)[:-1] < end[1:]] = -1
    (searching,) = np.nonzero((parent[1:] >= 0) & (end[:-1] < end[1:]))
    searching += 1
    passed, crossings = searching - 1, [np.empty((2, 0), np.int64)]
    while len(searching):
        crosses = end.take(passed) > start.take(searching)
        crossings.append(np.stack([searching[crosses], passed[crosses]]))
        passed = parent[searching] = parent[passed]
        (unsettled,) = np.nonzero(end.take(passed) < end.take(searching))
        searching, passed = searching[unsettled], passed[unsettled]
    return _Tree(row, start, end, parent, np.hstack(crossings))
