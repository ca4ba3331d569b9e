"""How much of each collective no computing hides."""

import numpy as np
import polars as pl

from pipeline.columnar.column import Ints, ints, take
from pipeline.columnar.intervals import covered_time, exclusive_pieces
from pipeline.columnar.keys import sort_by
from pipeline.columnar.spool import EARLIEST, stretches
from pipeline.decoded import Decoded


def exposed_ns(collectives: pl.DataFrame, device_id: int, decoded: Decoded) -> Ints:
    """`collectives` has start_ns and end_ns. All the device's ops must have been added."""
    start, end = ints(collectives["start_ns"]), ints(collectives["end_ns"])
    exposed, busy_until = end - start, EARLIEST
    timeline = decoded.timelines.get(device_id, decoded.spool())
    for first, stop in stretches([timeline], decoded.budget.part_rows):
        ops = timeline.between(first, stop)
        is_compute = ~take(decoded.operators["is_communication"], ops["operator"])
        ops = sort_by(ops.select("time", "end").filter(is_compute), "time")
        busy = exclusive_pieces(np.maximum(ops["time"], busy_until), ops["end"])
        exposed -= covered_time(start, end, busy)
        busy_until = int(busy.end.max(initial=busy_until))
    return exposed
