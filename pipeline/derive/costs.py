"""What each op type costs each step, and each operator a series of steps or the whole capture."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.column import Ints, ints
from pipeline.columnar.groups import factorized, first_row_of, starts_run, sums_by
from pipeline.columnar.keys import pack
from pipeline.columnar.values import Columns, Masked, Texts
from pipeline.decoded import NONE
from pipeline.derive.split import COSTS, Costs

SERIES = ("source", "model_id")


class StepCosts:
    """Costs by step and operator, summed the two ways in which they are stored."""

    def __init__(self, steps: pl.DataFrame, operators: pl.DataFrame) -> None:
        """`steps` are sorted by series."""
        self._steps = steps
        self._is_communication = operators["is_communication"].to_numpy()
        op_type, name = (operators[each].cast(pl.String) for each in ("op_type", "name"))
        self._op_types = Texts.of(op_type.zip_with(op_type.is_not_null(), name))
        types, self._type = factorized(*pack((self._op_types.codes, self._is_communication)))
        self._operator_of_type = first_row_of(self._type, len(types))

        self._source, self._model = Texts.of(steps["source"]), Masked.of(steps["model_id"])
        self._is_warmup = steps["is_warmup"].to_numpy()
        series = (self._source.codes, self._model.is_known, self._model.values, self._is_warmup)
        starts_series = starts_run(*pack(series))
        self._series, (self._step_of_series,) = starts_series.cumsum() - 1, starts_series.nonzero()
        self._by_type: list[Arrays] = []
        self._by_operator: list[Arrays] = []

    def add(self, costs: Costs) -> None:
        step, operator, values = costs.step_row, costs.operator, costs.values
        self._by_type.append(_summed(step, self._type.take(operator), values))
        self._by_operator.append(_summed(self._series.take(step), operator, values))

    def tables(self) -> Iterator[tuple[str, Columns]]:
        if not self._by_type:
            return
        sums = _total(self._by_type)
        step, operator = sums["first"], self._operator_of_type[sums["second"]]
        own: Columns = {
            "op_type": self._op_types.take(operator),
            "step": ints(self._steps["step"])[step],
        }
        yield "step_costs", {**self._described(sums, step, operator), **own}

        sums = _total(self._by_operator)
        sums = sums.filter(~self._is_warmup[self._step_of_series[sums["first"]]])
        step, operator = self._step_of_series[sums["first"]], sums["second"]
        yield "operator_costs", {**self._described(sums, step, operator), "operator_id": operator}

    def _described(self, sums: Arrays, step: Ints, operator: Ints) -> Columns:
        return {
            **sums.select(*COSTS).columns,
            "source": self._source.take(step),
            "model_id": self._model.take(step),
            "is_communication": self._is_communication[operator],
        }


def _summed(first: Ints, second: Ints, costs: dict[str, Ints]) -> Arrays:
    """Each distinct pair of two columns, and its costs."""
    first, second, sums = sums_by(first, second, list(costs.values()))
    nothing = dict.fromkeys(COSTS, np.zeros(len(first), np.int64))
    return Arrays(nothing | dict(zip(costs, sums, strict=True)), first=first, second=second)


def _total(parts: list[Arrays]) -> Arrays:
    sums = concat(parts)
    return _summed(sums["first"], sums["second"], sums.select(*COSTS).columns)


class OperatorTimes:
    """The executions of each model's operators, given in time order."""

    def __init__(self) -> None:
        self._parts: list[Arrays] = []

    def add(self, ops: Arrays) -> None:
        duration = ops["end"] - ops["time"]
        times = ops.select(
            "model",
            "operator",
            op_count=np.ones_like(duration),
            op_time_ns=duration,
            first_start_ns=ops["time"],
            first_duration_ns=duration,
        )
        self._parts.append(_by_operator(times))

    def table(self) -> Columns:
        times = _by_operator(concat(self._parts))
        ids: Columns = {
            "model_id": Masked.unless(times["model"], NONE),
            "operator_id": times["operator"],
        }
        return {**times.columns, **ids}


def _by_operator(times: Arrays) -> Arrays:
    groups, group = factorized(*pack((times["model"], times["operator"])))
    totals = times[first_row_of(group, len(groups))]
    for name in ("op_count", "op_time_ns"):
        totals[name][:] = 0
        np.add.at(totals[name], group, times[name])
    return totals
