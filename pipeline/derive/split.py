"""Where the time of each step went: compute, communication and idle, and to which ops."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import Bools, Ints, ints
from pipeline.columnar.groups import distinct_values
from pipeline.columnar.intervals import (
    Pieces,
    covered_time,
    crossed_by,
    exclusive_pieces,
    expand_ranges,
    gaps_between,
    intersect,
    sum_between,
)
from pipeline.decoded import NONE
from pipeline.derive.timeline import Window

COSTS = ("op_count", "op_time_ns", "own_ns")
_TOTALS = ("op_count", "op_time_ns", "compute_ns", "communication_ns", "exposed_ns")


class Costs(NamedTuple):
    """Contributions to some of COSTS, many for each step and operator."""

    step_row: Ints
    operator: Ints
    values: dict[str, Ints]


class _Activity(NamedTuple):
    """The ops of a window, and the disjoint stretches of time that each of them owns."""

    operator: Ints
    start: Ints
    duration: Ints
    first_new: int
    compute: Pieces
    communication: Pieces
    exposed: Pieces

    @staticmethod
    def of(window: Window, ops: Arrays, is_communication: Bools) -> "_Activity":
        operator, start, end = ints(ops["operator"]), ops["time"], ops["end"]
        own_start, own_end = start.clip(min=window.start), end.clip(max=window.stop)

        def pieces(is_chosen: Bools) -> Pieces:
            if is_chosen.all():
                return exclusive_pieces(own_start, own_end)
            (rows,) = np.nonzero(is_chosen)
            own = exclusive_pieces(own_start[rows], own_end[rows])
            return own._replace(row=rows[own.row])

        communicates = is_communication.take(operator)
        compute, communication = pieces(~communicates), pieces(communicates)
        exposed = communication
        if len(communication.row):
            gaps = gaps_between(compute, window.start, window.stop)
            owner, exposed = intersect(communication.start, communication.end, gaps)
            exposed = exposed._replace(row=communication.row[owner])
        first_new = int(np.searchsorted(start, window.start))
        return _Activity(operator, start, end - start, first_new, compute, communication, exposed)

    def started_in(self, start: Ints, end: Ints) -> tuple[Ints, Ints]:
        first, stop = (
            np.searchsorted(self.start, each).clip(min=self.first_new) for each in (start, end)
        )
        return first, stop

    def totals(self, start: Ints, end: Ints) -> Ints:
        first, stop = self.started_in(start, end)
        covered = (
            covered_time(start, end, each)
            for each in (self.compute, self.communication, self.exposed)
        )
        return np.array([stop - first, sum_between(self.duration, first, stop), *covered])

    def costs(self, steps: Ints, start: Ints, end: Ints) -> Iterator[Costs]:
        # Most ops own all their time and cross no border. Only the others need to be cut.
        compute = self.compute
        length = compute.end - compute.start
        is_cut = length != self.duration.take(compute.row)
        is_cut[crossed_by(np.append(start, end), compute)] = True
        length[is_cut] = 0
        uncut = np.zeros_like(self.duration)
        uncut[compute.row] = length

        step, op = expand_ranges(*self.started_in(start, end))
        started = (np.ones_like(op), self.duration.take(op), uncut.take(op))
        yield Costs(
            steps.take(step), self.operator.take(op), dict(zip(COSTS, started, strict=True))
        )
        for pieces in (Pieces(*(column[is_cut] for column in compute)), self.exposed):
            if len(pieces.row):
                step, own = intersect(start, end, pieces)
                yield Costs(steps[step], self.operator[own.row], {"own_ns": own.end - own.start})


class Split:
    """Adds up a device's steps window by window. A model's steps count only that model's ops."""

    def __init__(self, periods: Arrays, is_communication: Bools) -> None:
        self._start, self._end, self._model = periods["start"], periods["end"], periods["model"]
        self._is_communication = is_communication
        self._totals = np.zeros((len(_TOTALS), len(periods)), np.int64)

    def add(self, window: Window, wants_costs: Bools) -> list[Costs]:
        """Take in a window. Return what its ops cost the steps."""
        costs: list[Costs] = []
        is_touched = (self._start < window.stop) & (self._end >= window.start)
        of_all = _Activity.of(window, window.ops, self._is_communication)
        for model in distinct_values(self._model[is_touched]):
            activity = of_all
            if model != NONE and not (is_own := window.ops["model"] == model).all():
                activity = _Activity.of(window, window.ops.filter(is_own), self._is_communication)
            (rows,) = np.nonzero(is_touched & (self._model == model))
            self._totals[:, rows] += activity.totals(self._start[rows], self._end[rows])
            if len(rows := rows[wants_costs[rows]]):
                costs += activity.costs(rows, self._start[rows], self._end[rows])
        return costs

    def totals(self) -> Arrays:
        """The columns that split up each period's duration."""
        sums = Arrays(dict(zip(_TOTALS, self._totals, strict=True)))
        return sums.with_columns(
            overlap_ns=sums["communication_ns"] - sums["exposed_ns"],
            idle_ns=self._end - self._start - sums["compute_ns"] - sums["exposed_ns"],
        )
