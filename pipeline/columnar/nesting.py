"""Spans that nest within a lane, such as a thread: parents, depth, self time and containment."""

from typing import NamedTuple

import numpy as np

from pipeline.columnar.keys import Column, Ints, ints, is_sorted, pack, stable_order, starts_run

_FEW_POINTS = 4
"""With this many spans to a point, it pays to leave out first the spans that hold no point."""


class Spans(NamedTuple):
    lane: Column
    start: Column
    end: Column


class _Tree(NamedTuple):
    """Spans with parents before children; `row` leads back to the order that they came in."""

    row: Ints
    start: Ints
    end: Ints
    parent: Ints


def parents(spans: Spans) -> Ints:
    """The row of the innermost span that contains each span, or -1.

    Of two equal spans the later row is the parent, since a span is written when it closes.
    """
    tree = _tree(*pack((spans.lane, spans.start), (spans.lane, spans.end)))
    parent = np.empty_like(tree.row)
    parent[tree.row] = np.append(tree.row, -1)[tree.parent]
    return parent


def depths(parent: Ints) -> Ints:
    """The number of ancestors of each row."""
    depth = (parent >= 0).astype(np.int64)
    ancestor = parent.copy()
    while len(below := np.flatnonzero(ancestor >= 0)):
        depth[below] += depth[ancestor[below]]
        ancestor[below] = ancestor[ancestor[below]]
    return depth


def self_times(spans: Spans, parent: Ints) -> Ints:
    """Each span's duration less the time that its children cover."""
    start, end = ints(spans.start), ints(spans.end)
    (child,) = np.nonzero(parent >= 0)
    child = child[stable_order(pack((parent[child], start[child]))[0])]
    owner, child_start, child_end = parent[child], start[child], end[child]
    # Siblings can overlap in part. None contains another, so only the previous one matters.
    (later,) = np.nonzero(~starts_run(owner))
    child_start[later] = np.maximum(child_start[later], child_end[later - 1])
    own = end - start
    np.subtract.at(own, owner, np.maximum(child_end - child_start, 0))
    return own


def innermost(spans: Spans, lane: Column, time: Column) -> Ints:
    """The row of the innermost span that holds each point, ends included, or -1."""
    if not len(spans.lane) or not len(lane):
        return np.full(len(lane), -1)
    rows = np.arange(len(spans.lane))
    if len(lane) * _FEW_POINTS < len(rows):
        times = np.append(np.sort(ints(time)), np.iinfo(np.int64).max)
        (rows,) = np.nonzero(times[np.searchsorted(times, ints(spans.start))] <= ints(spans.end))
        if not len(rows):
            return np.full(len(lane), -1)
        spans = Spans(*(column[rows] for column in spans))
    start, end, point = pack((spans.lane, spans.start), (spans.lane, spans.end), (lane, time))
    tree = _tree(start, end)
    # A point on the border of two spans belongs to the one that ends there.
    found = _climb(tree, np.searchsorted(tree.start, point, "left") - 1, point)
    (missed,) = np.nonzero(found < 0)
    latest = np.searchsorted(tree.start, point[missed], "right") - 1
    found[missed] = _climb(tree, latest, point[missed])
    return np.append(rows[tree.row], -1)[found]


def _climb(tree: _Tree, span: Ints, point: Ints) -> Ints:
    """Replace each span that ended before its point by the nearest ancestor that did not."""
    (open_,) = np.nonzero((span >= 0) & (tree.end[span] < point))
    while len(open_):
        span[open_] = tree.parent[span[open_]]
        open_ = open_[(span[open_] >= 0) & (tree.end[span[open_]] < point[open_])]
    return span


def _tree(start: Ints, end: Ints) -> _Tree:
    row = np.arange(len(start)) if is_sorted(start) else stable_order(start)
    start = start[row]
    is_tied = ~starts_run(start)
    if is_tied.any():
        is_tied[:-1] |= is_tied[1:]
        tied = row[is_tied]
        row[is_tied] = tied[np.lexsort((-tied, -end[tied], start[is_tied]))]
    end = end[row]

    # The parent is the nearest earlier span that ends no sooner. Find it by pointer jumping.
    parent = np.arange(-1, len(row) - 1)
    parent[1:][np.maximum.accumulate(end)[:-1] < end[1:]] = -1
    (searching,) = np.nonzero((parent >= 0) & (end[parent] < end))
    while len(searching):
        parent[searching] = parent[parent[searching]]
        searching = searching[end[parent[searching]] < end[searching]]
    return _Tree(row, start, end, parent)
