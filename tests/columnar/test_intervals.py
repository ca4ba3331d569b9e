"""Each function is held against sets of single nanoseconds."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pipeline.columnar.intervals import covered_time, exclusive_pieces, gaps_between, intersect

intervals = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 12)), max_size=10).map(
    lambda spans: sorted((start, start + length) for start, length in spans)
)


def columns(spans):
    return np.array(spans, np.int64).reshape(-1, 2).T


def instants(start, end):
    return [time for first, stop in zip(start, end, strict=True) for time in range(first, stop)]


def test_the_earlier_interval_owns_an_overlap():
    pieces = exclusive_pieces(*columns([(0, 10), (2, 5), (8, 14), (20, 21)]))
    assert list(zip(*pieces, strict=True)) == [(0, 0, 10), (2, 10, 14), (3, 20, 21)]


@given(intervals)
def test_pieces_cover_the_union_once_and_gaps_the_rest(spans):
    busy = set(instants(*columns(spans)))
    pieces = exclusive_pieces(*columns(spans))
    gaps = gaps_between(pieces, 0, 60)
    assert instants(pieces.start, pieces.end) == sorted(busy)
    assert instants(gaps.start, gaps.end) == sorted(set(range(60)) - busy)


@given(intervals, intervals)
def test_windows_get_the_busy_time_inside_them(spans, windows):
    busy = set(instants(*columns(spans)))
    pieces = exclusive_pieces(*columns(spans))
    expected = [len(busy & set(range(*window))) for window in windows]
    assert covered_time(*columns(windows), pieces).tolist() == expected
    window, cut = intersect(*columns(windows), pieces)
    assert np.bincount(window, cut.end - cut.start, len(windows)).tolist() == expected
