import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.columnar.nesting import Forest, Points, Spans, depths

rows = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 30), st.integers(0, 15)), max_size=14)


def spans_of(rows):
    return Spans(*np.array(rows, np.int64).reshape(-1, 3).T)


def nest(spans):
    forest = Forest(spans)
    return forest.parents(), forest.self_times(spans.start, spans.end)


def innermost(spans, lane, time):
    return Forest(spans, Points(lane, time)).innermost()


def test_nesting_is_per_lane_and_the_later_of_equal_spans_is_the_parent():
    spans = spans_of([(1, 2, 4), (1, 5, 9), (1, 5, 9), (1, 0, 10), (2, 3, 4)])
    parent, self_time = nest(spans)
    assert parent.tolist() == [3, 2, 3, -1, -1]
    assert depths(parent).tolist() == [1, 2, 1, 0, 0]
    assert self_time.tolist() == [2, 4, 0, 4, 1]


def test_a_point_on_a_border_belongs_to_the_span_that_ends_there():
    spans = spans_of([(1, 0, 20), (1, 2, 5), (1, 5, 9)])
    found = innermost(spans, np.array([1, 1, 1, 1, 2]), np.array([5, 6, 15, 21, 6]))
    assert found.tolist() == [1, 2, 0, -1, -1]


@settings(max_examples=400)
@given(rows)
def test_self_time_is_what_no_child_covers(rows):
    rows = [(lane, start, start + length) for lane, start, length in rows]
    parent, self_time = nest(spans_of(rows))
    own = [set(range(start, end)) for _, start, end in rows]
    for (lane, start, end), above in zip(rows, parent, strict=True):
        if above >= 0:
            assert rows[above][0] == lane and rows[above][1] <= start <= end <= rows[above][2]
            own[above] -= set(range(start, end))
    assert self_time.tolist() == [len(each) for each in own]


@given(rows, st.integers(0, 1), st.integers(0, 45))
def test_a_point_finds_a_span_whenever_one_holds_it(rows, lane, time):
    rows = [(lane, start, start + length) for lane, start, length in rows]
    holders = [i for i, row in enumerate(rows) if row[0] == lane and row[1] <= time <= row[2]]
    assert innermost(spans_of(rows), np.array([lane]), np.array([time]))[0] in (holders or [-1])
