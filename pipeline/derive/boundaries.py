"""Step boundaries for captures whose device marks none: from repetition, host ranges or instants."""

import numpy as np
import polars as pl

from pipeline.columnar.keys import ints
from pipeline.columnar.spool import EARLIEST, LATEST
from pipeline.derive.repetition import find_passes
from pipeline.derive.timeline import Timeline


def inferred_steps(timeline: Timeline, operators: pl.DataFrame) -> tuple[pl.DataFrame, str]:
    """The repeating passes of the op sequence, and the evidence for them or against any."""
    names = operators["name"].cast(pl.String).fill_null("")
    token_of = names.rank("dense").to_numpy().astype(np.int32)
    count = timeline.rows.row_count
    tokens, streams = np.empty(count, np.int32), np.empty(count, np.int32)
    start, end = np.empty(count, np.int64), np.empty(count, np.int64)
    filled = 0
    for window in timeline.in_order():
        rows = slice(filled, filled := filled + len(window.ops))
        tokens[rows] = token_of[window.ops["operator"].to_numpy()]
        streams[rows], start[rows], end[rows] = (
            window.ops[name].to_numpy() for name in ("stream", "time", "end")
        )
    passes = find_passes(tokens, streams, start, end)
    first, last = passes.first_op, passes.last_op
    if not len(first):
        return pl.DataFrame(), passes.evidence

    # A step lasts until the next one starts, so that a stall between two passes is in one of them.
    borders = np.column_stack([first, last + 1]).ravel()
    pass_end = np.maximum.reduceat(end[: borders[-1]], borders[:-1])[::2]
    next_start = start[first[1:]]
    is_followed = first[1:] == last[:-1] + 1
    pass_end[:-1] = np.where(is_followed, next_start, np.minimum(pass_end[:-1], next_start))
    evidence = passes.evidence
    if passes.anchor is not None:
        evidence += f" Passes start at {names[int(np.argmax(token_of == passes.anchor))]}."
    steps = pl.DataFrame({"start_ns": start[first], "end_ns": pass_end})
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
        launch = ints(ops["launch"])
        step = np.searchsorted(start, launch, "right") - 1
        is_inside = (step >= 0) & (launch <= end[step])
        np.minimum.at(first_start, step[is_inside], ints(ops["time"])[is_inside])
        np.maximum.at(last_end, step[is_inside], ints(ops["end"])[is_inside])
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
