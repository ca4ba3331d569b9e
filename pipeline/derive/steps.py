"""A device's steps and summaries, from its timeline and the boundaries that mark its steps."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pipeline.columnar.keys import Ints, ints, sums_by
from pipeline.columnar.prefetch import prefetched
from pipeline.decoded import NONE
from pipeline.derive.gaps import Gaps
from pipeline.derive.split import COSTS, Costs, Split
from pipeline.derive.timeline import Timeline
from pipeline.derive.warmup import is_warmup
from pipeline.strings import dictionary_encoded

SOURCES = ("user", "framework", "model", "aclgraph", "inferred")
"""Best first: what the user marked is what the user means by a step."""

_SERIES = ("source", "model_id")
_BOUNDARY_COLUMNS = {
    "source": pl.String,
    "model_id": pl.Int64,
    "step": pl.Int64,
    "start_ns": pl.Int64,
    "end_ns": pl.Int64,
}


def device_tables(
    timeline: Timeline, boundaries: list[pl.DataFrame], operators: pl.DataFrame
) -> Iterator[tuple[str, pl.DataFrame]]:
    """The device's rows of the tables in `pipeline.schema.steps`. Gaps come in several parts."""
    steps = _numbered(boundaries)
    extent = timeline.extent()
    whole = pl.DataFrame(
        {"start_ns": extent.start, "end_ns": extent.stop, "duration_ns": len(extent)}
    )
    periods = pl.concat([steps, whole], how="diagonal_relaxed")
    split = Split(periods, operators["is_communication"].to_numpy())
    gaps = Gaps(ints(periods["start_ns"]).min())
    is_step = np.arange(len(steps) + 1) < len(steps)
    costs = _Costs(steps, operators)
    times = []
    windows = timeline.windows() if timeline.rows.row_count else ()
    for window, found in prefetched((each, split.add(each, is_step)) for each in windows):
        for each in found:
            costs.add(each)
        started = window.ops.filter(pl.col("time") >= window.start)
        times.append(_operator_times(started))
        yield "gaps", gaps.before(started)

    measured = split.steps()
    yield "steps", measured.head(-1)
    yield from costs.tables()
    if times:
        yield "gaps", gaps.until(ints(periods["end_ns"]).max())
        yield "device_times", measured.tail(1)
        sums, firsts = pl.col("op_count", "op_time_ns").sum(), pl.col("^first_.*$").first()
        totals = pl.concat(times).group_by("model", "operator_id").agg(sums, firsts)
        model_id = pl.when(pl.col("model") != NONE).then("model")
        yield "operator_times", totals.sort("model", "operator_id").with_columns(model_id=model_id)


def _numbered(boundaries: list[pl.DataFrame]) -> pl.DataFrame:
    steps = pl.concat([pl.DataFrame(schema=_BOUNDARY_COLUMNS), *boundaries], how="diagonal_relaxed")
    steps = steps.with_columns(duration_ns=pl.col("end_ns") - pl.col("start_ns"))
    if steps.is_empty():
        return steps
    present = set(steps["source"].unique())
    best = next((source for source in SOURCES if source in present), None) or present.pop()
    # Static graphs and ACL graphs never enclose each other, so a device with both needs both.
    chosen = ["model", "aclgraph"] if best == "model" else [best]
    return steps.sort(*_SERIES, "start_ns").with_columns(
        pl.col("step").fill_null(pl.int_range(1, pl.len() + 1).over(*_SERIES)),
        is_warmup=is_warmup(*_SERIES),
        is_best=pl.col("source").is_in(chosen),
    )


def _operator_times(ops: pl.DataFrame) -> pl.DataFrame:
    duration = pl.col("end") - pl.col("time")
    return ops.group_by("model", operator_id="operator").agg(
        op_count=pl.len().cast(pl.Int64),
        op_time_ns=duration.sum(),
        first_start_ns=pl.col("time").first(),
        first_duration_ns=duration.first(),
    )


class _Costs:
    """Costs by step and operator, summed the two ways in which they are stored."""

    def __init__(self, steps: pl.DataFrame, operators: pl.DataFrame) -> None:
        self._steps = steps
        op_type = operators.select(pl.coalesce(pl.col("op_type", "name").cast(pl.String)))
        self._operators = operators.select(
            "is_communication", op_type=dictionary_encoded(op_type.to_series())
        )
        self._types, self._type = _kinds(self._operators)
        self._series, self._series_of = _kinds(steps.select(*_SERIES, pl.col("^is_warmup$")))
        self._by_type: list[pl.DataFrame] = []
        self._by_operator: list[pl.DataFrame] = []

    def add(self, costs: Costs) -> None:
        row, type_, sums = _sums(costs.step_row, self._type[costs.operator], costs)
        self._by_type.append(sums.hstack(self._types[type_]).with_columns(row=row))
        series, operator, sums = _sums(self._series_of[costs.step_row], costs.operator, costs)
        sums = sums.hstack(self._series[series]).hstack(self._operators[operator])
        self._by_operator.append(
            sums.with_columns(operator_id=operator).filter(~pl.col("is_warmup"))
        )

    def tables(self) -> Iterator[tuple[str, pl.DataFrame]]:
        if not self._by_type:
            return
        by_type = _summed(pl.concat(self._by_type), "row", "op_type", "is_communication")
        by_type = by_type.sort("row", "op_type", "is_communication")
        yield "step_costs", by_type.hstack(self._steps.select(*_SERIES, "step")[by_type["row"]])
        by_operator = _summed(
            pl.concat(self._by_operator), *_SERIES, "operator_id", "is_communication"
        )
        yield "operator_costs", by_operator.sort(*_SERIES, "operator_id")


def _summed(costs: pl.DataFrame, *by: str) -> pl.DataFrame:
    return costs.group_by(by).agg(pl.col(COSTS).sum())


def _sums(first: Ints, second: Ints, costs: Costs) -> tuple[Ints, Ints, pl.DataFrame]:
    """Each distinct pair of two columns, and its costs."""
    first, second, sums = sums_by(first, second, list(costs.values.values()))
    nothing = dict.fromkeys(COSTS, np.zeros(len(first), np.int64))
    return first, second, pl.DataFrame(nothing | dict(zip(costs.values, sums, strict=True)))


def _kinds(rows: pl.DataFrame) -> tuple[pl.DataFrame, Ints]:
    """The distinct rows, and each row's number among them."""
    kinds = rows.unique(maintain_order=True)
    numbered = rows.join(
        kinds.with_row_index(), rows.columns, nulls_equal=True, maintain_order="left"
    )
    return kinds, ints(numbered["index"])
