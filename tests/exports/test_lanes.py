from itertools import combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pipeline.columnar.nesting import Spans
from pipeline.exports.lanes import crossing, side_by_side


def spans(shortest):
    span = st.tuples(st.integers(0, 1), st.integers(0, 20), st.integers(shortest, 12))
    return st.lists(span, min_size=1, max_size=25).map(
        lambda rows: sorted(
            ((lane, start, start + length) for lane, start, length in rows),
            key=lambda row: (row[0], row[1], -row[2]),
        )
    )


def cross(first, second):
    return first[0] == second[0] and first[1] < second[1] < first[2] < second[2]


@given(spans(shortest=0))
def test_what_stays_nests_and_only_what_crosses_goes(rows):
    is_crossing = crossing(Spans(*np.array(rows).T))
    kept = [row for row, goes in zip(rows, is_crossing, strict=True) if not goes]
    assert not any(cross(*pair) for pair in combinations(kept, 2))
    for place in np.flatnonzero(is_crossing):
        assert any(cross(row, rows[place]) for row in rows)


@given(spans(shortest=1))
def test_spans_side_by_side_never_overlap_and_take_the_fewest_lanes(rows):
    numbers = side_by_side(Spans(*np.array(rows).T))
    for (first, one), (second, other) in combinations(zip(rows, numbers, strict=True), 2):
        assert (first[0], one) != (second[0], other) or first[2] <= second[1]
    at_once = (
        sum(row[0] == lane and row[1] <= start < row[2] for row in rows) for lane, start, _ in rows
    )
    assert numbers.max() + 1 == max(at_once)
