"""Step boundaries that the device does not mark: from repetition, host ranges or instants."""

import numpy as np
import polars as pl

from pipeline.columnar.column import ints
from pipeline.columnar.spool import EARLIEST, LATEST
from pipeline.derive.timeline import Timeline

_UNNAMED = 0


def inferred_steps(timeline: Timeline, operators: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """The repeating passes of the op sequence, and the evidence for them or against any."""
    from pipeline.derive.inference.passes import find_passes  # Marked steps do not need it.

    # A collective's name holds a serial number, so only its type repeats.
    name, op_type = pl.col("name").cast(pl.String), pl.col("op_type").cast(pl.String)
    known_as = pl.coalesce(pl.when("is_communication").then(op_type), name, op_type)
    names = operators.select(known_as).to_series()
    code_of = names.rank("dense").fill_null(_UNNAMED).to_numpy().astype(np.int32)
    count = timeline.rows.row_count
    codes, streams = np.empty(count, np.int32), np.empty(count, np.int32)
    start, end = np.empty(count, np.int64), np.empty(count, np.int64)
    filled = 0
    for ops in timeline.in_order("end", "operator", "stream"):
        rows = slice(filled, filled := filled + len(ops))
        codes[rows] = code_of.take(ops["operator"])
        streams[rows], start[rows], end[rows] = ops["stream"], ops["time"], ops["end"]
    if np.count_nonzero(codes == _UNNAMED) > 0.9 * count:
        return pl.DataFrame(), "The ops have no names by which to tell one from another."
    passes = find_passes(codes, streams, start, end)
    edges, evidence = passes.edges, passes.evidence
    if not len(edges):
        return pl.DataFrame(), evidence

    if passes.opener not in (None, _UNNAMED):
        evidence += f" Passes start at {names[int(np.argmax(code_of == passes.opener))]}."
    # A step lasts until the next one starts, so that a stall between two passes is in one of them.
    last_end = end[edges[-2] : edges[-1]].max()
    steps = pl.DataFrame(
        {"start_ns": start[edges[:-1]], "end_ns": np.append(start[edges[1:-1]], last_end)}
    )
    return steps.with_columns(evidence=pl.lit(evidence, pl.Enum([evidence]))), evidence


def steps_from_host_ranges(ranges: pl.DataFrame, timeline: Timeline) -> pl.DataFrame:
    """Move ranges of host time to the device, which runs behind the host.

    A step begins when the host has begun it and the device is done with the previous one. It ends
    when the host has ended it and the last op that it launched has run.
    """
    ranges = ranges.sort("start_ns", -pl.col("end_ns"))
    is_outermost = (pl.col("end_ns") > pl.col("end_ns").cum_max().shift()).fill_null(True)
    ranges = ranges.filter(is_outermost)
    start, end = ints(ranges["start_ns"]), ints(ranges["end_ns"])
    first_start, last_end = np.full(len(start), LATEST), np.full(len(start), EARLIEST)
    for ops in timeline.rows.blocks():
        launch = ops["launch"]
        step = np.searchsorted(start, launch, "right") - 1
        is_inside = (step >= 0) & (launch <= end[step])
        np.minimum.at(first_start, step[is_inside], ops["time"][is_inside])
        np.maximum.at(last_end, step[is_inside], ops["end"][is_inside])
    end = np.maximum.accumulate(np.maximum(end, last_end))
    start = np.minimum(np.maximum(start, np.append(EARLIEST, end[:-1])), first_start)
    start = np.minimum.accumulate(start[::-1])[::-1]
    end = np.minimum(end, np.append(start[1:], LATEST))
    return ranges.with_columns(start_ns=pl.Series(start), end_ns=pl.Series(end))


def steps_from_instants(times: pl.Series, last_end_ns: int) -> pl.DataFrame:
    """A step from each instant to the next. The last one lasts until `last_end_ns`."""
    start = pl.col("start_ns")
    steps = times.unique().sort().to_frame("start_ns")
    return steps.with_columns(end_ns=start.shift(-1, fill_value=last_end_ns)).filter(
        start < pl.col("end_ns")
    )
