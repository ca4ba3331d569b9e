"""Spans that nest within a lane, such as a thread: parents, depth, self time and containment."""

from typing import NamedTuple

import numpy as np

from pipeline.columnar.column import Column, Ints, ints, take
from pipeline.columnar.groups import starts_run
from pipeline.columnar.keys import pack, places, stable_order


class Spans(NamedTuple):
    lane: Column
    start: Column
    end: Column


class Points(NamedTuple):
    lane: Column
    time: Column


class Forest:
    """Spans sorted into trees, and the sets of points that will be looked up in them.

    Of two equal spans the later row is the parent, since a span is written when it closes.
    """

    def __init__(self, spans: Spans, *point_sets: Points) -> None:
        lane, start, end = spans
        start_key, end_key, *self._points = pack((lane, start), (lane, end), *point_sets)
        # From here on, spans are in an order that has parents before children.
        self._row, self._start = _outer_first(start_key, end_key)
        self._end = end_key.take(self._row)
        self._parent, self._crossings = _parents(self._start, self._end)

    def parents(self) -> Ints:
        """The row of the innermost span that contains each span, or -1."""
        parent = np.empty_like(self._row)
        parent[self._row] = take(self._row, self._parent, -1)
        return parent

    def self_times(self, start: Column, end: Column) -> Ints:
        """Each span's duration less the time that its children cover, on any clock."""
        start, end, row = ints(start), ints(end), self._row
        own = end - start
        (child,) = np.nonzero(self._parent >= 0)
        covered = own.take(row.take(child))
        later, earlier = self._crossings
        np.minimum.at(covered, child.searchsorted(later), end[row[later]] - end[row[earlier]])
        np.subtract.at(own, row.take(self._parent.take(child)), covered)
        return own

    def innermost(self, point_set: int = 0, among: Ints | slice = slice(None)) -> Ints:
        """The row of the innermost span that holds each point of a set, ends included, or -1."""
        point = self._points[point_set][among]
        if not len(point) or not len(self._row):
            return np.full(len(point), -1)
        # A point on the border of two spans belongs to the one that ends there.
        before = places(self._start, point) - 1
        found = self._climb(before.copy(), point)
        (missed,) = np.nonzero(found < 0)
        missed = missed[self._start.take(before[missed] + 1, mode="clip") == point[missed]]
        found[missed] = self._climb(places(self._start, point[missed], "right") - 1, point[missed])
        return take(self._row, found, -1)

    def _climb(self, span: Ints, point: Ints) -> Ints:
        """Replace each span that ended before its point by the nearest ancestor that did not."""
        (open_,) = np.nonzero((span >= 0) & (self._end.take(span) < point))
        while len(open_):
            span[open_] = self._parent[span[open_]]
            open_ = open_[(span[open_] >= 0) & (self._end[span[open_]] < point[open_])]
        return span


def depths(parent: Ints) -> Ints:
    """The number of ancestors of each row."""
    depth = (parent >= 0).astype(np.int64)
    ancestor = parent.copy()
    while len(below := np.flatnonzero(ancestor >= 0)):
        depth[below] += depth[ancestor[below]]
        ancestor[below] = ancestor[ancestor[below]]
    return depth


def _outer_first(start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """The rows by start, the longer of two with one start first; and the starts in that order."""
    row = stable_order(start)
    start = start.take(row)
    is_tied = ~starts_run(start)
    if is_tied.any():
        is_tied[:-1] |= is_tied[1:]
        tied = row[is_tied]
        row[is_tied] = tied[np.lexsort((-tied, -end[tied], start[is_tied]))]
    return row, start


def _parents(start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """Each span's parent; and two rows of spans that begin inside a sibling, over those siblings.

    The parent is the nearest earlier span that ends no sooner. It is found by pointer jumping.
    """
    outlasts_all = np.maximum.accumulate(end)[:-1] < end[1:]
    parent = np.arange(len(start))
    parent[1:] *= ~outlasts_all
    parent -= 1
    (passed,) = np.nonzero(~outlasts_all & (end[:-1] < end[1:]))
    searching, crossings = passed + 1, [np.empty((2, 0), np.int64)]
    while len(searching):
        (crosses,) = np.nonzero(end.take(passed) > start.take(searching))
        crossings.append(np.stack([searching[crosses], passed[crosses]]))
        passed = parent[searching] = parent.take(passed)
        (unsettled,) = np.nonzero(end.take(passed) < end.take(searching))
        searching, passed = searching[unsettled], passed[unsettled]
    return parent, np.hstack(crossings)
