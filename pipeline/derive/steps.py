"""A device's steps and summaries, from its timeline and the boundaries that mark its steps."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import ints
from pipeline.columnar.prefetch import prefetched
from pipeline.columnar.values import (
    Columns,
    columns_of,
    filled,
)
from pipeline.decoded import NONE
from pipeline.derive.costs import SERIES, OperatorTimes, StepCosts
from pipeline.derive.gaps import Gaps
from pipeline.derive.split import Split
from pipeline.derive.timeline import Timeline
from pipeline.derive.warmup import is_warmup

SOURCES = ("user", "framework", "model", "aclgraph", "inferred")
"""Best first: what the user marked is what the user means by a step."""

_BOUNDARY_COLUMNS = {
    "source": pl.String,
    "model_id": pl.Int64,
    "step": pl.Int64,
    "start_ns": pl.Int64,
    "end_ns": pl.Int64,
}


def device_tables(
    timeline: Timeline, boundaries: list[pl.DataFrame], operators: pl.DataFrame
) -> Iterator[tuple[str, Columns]]:
    """The device's rows of the tables in `pipeline.schema.steps`. Gaps come in several parts."""
    for table, rows in _tables(timeline, _numbered(boundaries), operators):
        yield table, {**rows, "device_id": timeline.device_id}


def _tables(
    timeline: Timeline, steps: pl.DataFrame, operators: pl.DataFrame
) -> Iterator[tuple[str, Columns]]:
    # The device's whole extent is measured as one more step.
    extent, count = timeline.extent(), len(steps)
    periods = Arrays(
        start=np.append(ints(steps["start_ns"]), extent.start),
        end=np.append(ints(steps["end_ns"]), extent.stop),
        model=np.append(filled(steps["model_id"], count, NONE), NONE),
    )
    is_step = np.arange(count + 1) < count
    split = Split(periods, operators["is_communication"].to_numpy())
    gaps = Gaps(periods["start"].min())
    costs, times = StepCosts(steps, operators), OperatorTimes()
    for window, found in prefetched(
        (each, split.add(each, is_step)) for each in timeline.windows()
    ):
        for each in found:
            costs.add(each)
        started = window.ops.filter(window.ops["time"] >= window.start)
        times.add(started)
        yield "gaps", gaps.before(started)

    measured = split.totals().with_columns(
        start_ns=periods["start"], duration_ns=periods["end"] - periods["start"]
    )
    yield "steps", columns_of(steps) | measured.filter(is_step).columns
    yield from costs.tables()
    if timeline.rows.row_count:
        yield "gaps", gaps.until(periods["end"].max())
        yield "device_times", measured.filter(~is_step).columns
        yield "operator_times", times.table()


def _numbered(boundaries: list[pl.DataFrame]) -> pl.DataFrame:
    steps = pl.concat([pl.DataFrame(schema=_BOUNDARY_COLUMNS), *boundaries], how="diagonal_relaxed")
    steps = steps.with_columns(duration_ns=pl.col("end_ns") - pl.col("start_ns"))
    present = set(steps["source"])
    best = next((source for source in SOURCES if source in present), min(present, default=""))
    # Static graphs and ACL graphs never enclose each other, so a device with both needs both.
    chosen = ["model", "aclgraph"] if best == "model" else [best]
    return steps.sort(*SERIES, "start_ns").with_columns(
        pl.col("step").fill_null(pl.int_range(1, pl.len() + 1).over(*SERIES)),
        is_warmup=is_warmup(*SERIES),
        is_best=pl.col("source").is_in(chosen),
    )
