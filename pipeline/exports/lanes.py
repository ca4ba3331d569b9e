"""Trace viewers drop slices of one track that overlap in part, so those get further lanes."""

import numpy as np

from pipeline.columnar.column import Bools, Ints
from pipeline.columnar.keys import pack, stable_order
from pipeline.columnar.nesting import Forest, Spans


def crossing(spans: Spans) -> Bools:
    """Which spans to take out so that the rest nest. Of two that cross, the later one goes.

    The spans are in order of lane and start, the longer first.
    """
    lane, start, end = (np.asarray(each) for each in spans)
    is_crossing = np.zeros(len(lane), np.bool_)
    # A span that crosses only its parent's neighbour shows once that parent is gone.
    while len(row := np.flatnonzero(~is_crossing)):
        parent = Forest(Spans(lane[row], start[row], end[row])).parents()
        by_parent = stable_order(parent + 1)
        row, parent = row[by_parent], parent[by_parent]
        earlier, later = row[:-1], row[1:]
        is_sibling = (parent[:-1] == parent[1:]) & (lane[earlier] == lane[later])
        found = later[is_sibling & (start[later] < end[earlier])]
        if not len(found):
            break
        is_crossing[found] = True
    return is_crossing


def side_by_side(spans: Spans) -> Ints:
    """A number from 0 for each span, such that those of one lane and number never overlap.

    No span is empty. Each takes the number that was freed last, so no more are used than needed.
    """
    lane, count = np.asarray(spans.lane), len(spans.lane)
    # Ends come first, so that a span can follow one that ends just as it starts.
    edge = stable_order(np.concatenate(pack((lane, spans.end), (lane, spans.start))))
    is_start, row = edge >= count, edge % max(count, 1)
    height = np.cumsum(np.where(is_start, 1, -1)) - is_start
    # At one height, starts and ends take turns: each start succeeds the end before it.
    by_height = stable_order(pack((lane[row], height))[0])
    starts, ends = by_height[::2], by_height[1::2]
    is_first = np.ones(count, np.bool_)
    is_first[1:] = (height[starts[1:]] != height[ends[:-1]]) | (
        lane[row[starts[1:]]] != lane[row[ends[:-1]]]
    )
    number, founder = np.empty(count, np.int64), np.empty(count, np.int64)
    number[row[starts]] = height[starts]
    founder[row[starts]] = np.where(is_first, row[starts], np.roll(row[ends], 1))
    while (founder != (further := founder[founder])).any():
        founder = further
    return number[founder]
