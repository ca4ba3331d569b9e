"""Interval arithmetic on one time axis: unions, gaps and intersections."""

from typing import NamedTuple

import numpy as np

from pipeline.columnar.column import Ints


class Pieces(NamedTuple):
    """Disjoint intervals in time order, each with the row that it belongs to."""

    row: Ints
    start: Ints
    end: Ints


def exclusive_pieces(start: Ints, end: Ints) -> Pieces:
    """Share out the union of intervals sorted by start. The earlier one owns an overlap."""
    own_start = np.empty_like(start)
    own_start[:1] = start[:1]
    np.maximum.accumulate(end[:-1], out=own_start[1:])
    np.maximum(own_start, start, out=own_start)
    (row,) = np.nonzero(end > own_start)
    if len(row) == len(end):
        return Pieces(row, own_start, end)
    return Pieces(row, own_start[row], end[row])


def gaps_between(pieces: Pieces, start: int, end: int) -> Pieces:
    """What `pieces` leave free of the time from `start` to `end`."""
    gap_start, gap_end = np.append(start, pieces.end), np.append(pieces.start, end)
    (row,) = np.nonzero(gap_end > gap_start)
    return Pieces(row, gap_start[row], gap_end[row])


def intersect(start: Ints, end: Ints, pieces: Pieces) -> tuple[Ints, Pieces]:
    """Every overlap of an interval with a piece: the interval's row, and the piece cut to it."""
    first, stop = _reach(start, end, pieces)
    interval, piece = expand_ranges(first, stop)
    cut = Pieces(*(column.take(piece) for column in pieces))
    # Only an interval's first and last piece can reach out of it.
    (met,) = np.nonzero(stop > first)
    counts = (stop - first)[met]
    head, tail = counts.cumsum() - counts, counts.cumsum() - 1
    cut.start[head] = np.maximum(cut.start[head], start[met])
    cut.end[tail] = np.minimum(cut.end[tail], end[met])
    return interval, cut


def covered_time(start: Ints, end: Ints, pieces: Pieces) -> Ints:
    """How much of each interval the pieces cover."""
    first, stop = _reach(start, end, pieces)
    covered = sum_between(pieces.end - pieces.start, first, stop)
    (met,) = np.nonzero(stop > first)
    covered[met] -= np.maximum(start[met] - pieces.start[first[met]], 0)
    covered[met] -= np.maximum(pieces.end[stop[met] - 1] - end[met], 0)
    return covered


def crossed_by(times: Ints, pieces: Pieces) -> Ints:
    """The places of the pieces that have one of the times inside them."""
    first, stop = _reach(times, times, pieces)
    return first[stop > first]


def _reach(start: Ints, end: Ints, pieces: Pieces) -> tuple[Ints, Ints]:
    """The range of pieces that each interval overlaps."""
    return np.searchsorted(pieces.end, start, "right"), np.searchsorted(pieces.start, end, "left")


def expand_ranges(first: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """Each `range(first[i], stop[i])` spelled out, as pairs of i and a member."""
    counts = np.maximum(stop - first, 0)
    owner = np.repeat(np.arange(len(counts)), counts)
    member = np.repeat(first - (np.cumsum(counts) - counts), counts)
    member += np.arange(len(owner))
    return owner, member


def sum_between(values: Ints, first: Ints, stop: Ints) -> Ints:
    """The sum of `values[first[i]:stop[i]]` for each i."""
    is_border = np.zeros(len(values) + 1, np.bool_)
    is_border[first] = is_border[stop] = is_border[0] = True
    (borders,) = np.nonzero(is_border[:-1])
    # Summing from border to border is several times faster than a running sum of every value.
    running = np.empty(len(values) + 1, np.int64)
    running[0] = 0
    running[np.append(borders, len(values))[1:]] = np.add.reduceat(values, borders).cumsum()
    total: Ints = running[np.maximum(stop, first)] - running[first]
    return total
