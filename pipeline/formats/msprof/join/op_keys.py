"""A device's ops by their ids and ticks, for the records that say more about them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import Bools, Ints, ints, take
from pipeline.columnar.keys import pack, places, stable_order
from pipeline.columnar.spool import Spool, stretches
from pipeline.columnar.values import (
    Columns,
    as_frame,
)
from pipeline.decoded import NONE, Decoded

KEY = ("stream", "task", "context")
_ON_OTHER_UNITS = ["AI_CPU", "DSA_SQE", "DVPP"]


class Ranked(NamedTuple):
    time: Ints
    op_id: Ints
    """Both are -1 for a record with no execution."""
    is_in_doubt: Bools
    """Whether that is for lack of proof, rather than because its task is no op."""


class OpKeys:
    """Narrow rows of the ops. Their `time` is the end tick."""

    def __init__(self, kinds: pl.DataFrame, decoded: Decoded, lacks_ops: bool) -> None:
        self._lacks_ops = lacks_ops
        self._decoded = decoded
        self._ops: Spool[pl.DataFrame] = decoded.spool()
        self._is_op = kinds["is_op"]
        is_elsewhere = pl.col("task_type").is_in(_ON_OTHER_UNITS).fill_null(False)
        self._is_on_core = kinds.select(
            ~is_elsewhere & ~pl.col("host_type").is_in(["KERNEL_AICPU", "STARS_COMMON"])
        ).to_series()
        self._early: list[pl.DataFrame] = []

    def add(self, ops: Arrays, blocks: Columns) -> None:
        rows = ops.select(
            *(*KEY, "op_id", "start", "duration_ns"),
            time=ops["end"],
            is_on_core=take(self._is_on_core, ops["kind"]),
        )
        self._ops.append(as_frame({**rows.columns, **blocks}))

    def add_early(self, tasks: Arrays) -> None:
        """Tasks that were over before profiling began are not stored, but have their records."""
        tasks = tasks.filter(take(self._is_op & self._is_on_core, tasks["kind"], False))
        rows = tasks.select("stream", "task", time=tasks["end"], op_id=np.full(len(tasks), NONE))
        self._early.append(rows.frame())

    def release(self) -> None:
        self._ops.release()

    def parts(self) -> Iterator[pl.DataFrame]:
        return self._ops.blocks()

    def by_time(self, ops: pl.DataFrame, records: Spool[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """The records whose `time` lies in an op with their ids, each with that op's `row`."""
        first, last = int(ints(ops["start"]).min()), int(ints(ops["time"]).max())
        for start, stop in stretches([records], self._decoded.budget.part_rows):
            found = records.between(max(start, first), min(stop, last + 1))
            if len(found):
                row = rows_by_time(ops, found)
                found = found.with_columns(row=pl.Series(row))
                yield found if row.min() >= 0 else found.filter(row >= 0)

    def by_rank(self, records: pl.DataFrame, lacks_records: bool) -> Ranked:
        """The executions of records that have no time.

        The k-th record of a task belongs to its k-th execution. That holds only while neither has
        been lost, so both counts must be equal. With losses on both sides, even that is no proof.
        """
        names = ("stream", "task", "time", "op_id")
        parts = [*self._early, *(ops.filter("is_on_core").select(names) for ops in self.parts())]
        if (is_unprovable := lacks_records and self._lacks_ops) or not parts:
            nowhere = np.full(len(records), NONE)
            return Ranked(nowhere, nowhere, np.full(len(records), is_unprovable))
        ops = pl.concat(parts).sort("time", maintain_order=True)
        op_key, key = pack(*([each["stream"], each["task"]] for each in (ops, records)))
        op_order, order = stable_order(op_key), stable_order(key)
        op_key, key = op_key[op_order], key[order]
        first_op, first = places(op_key, key), places(key, key)
        op_count = places(op_key, key, "right") - first_op
        (sure,) = np.nonzero(op_count == places(key, key, "right") - first)
        row = np.full(len(key), NONE)
        row[order[sure]] = op_order[first_op[sure] + sure - first[sure]]
        is_in_doubt = np.zeros(len(key), np.bool_)
        is_in_doubt[order] = (op_count > 0) & (row[order] < 0)
        return Ranked(take(ops["time"], row, NONE), take(ops["op_id"], row, NONE), is_in_doubt)


def rows_by_time(ops: pl.DataFrame, records: pl.DataFrame) -> Ints:
    """For each record, the row of the op with its ids that ran at its `time`, or -1."""
    op_key, key = pack([ops[name] for name in KEY], [records[name] for name in KEY])
    op_place, place = pack([op_key, ops["start"]], [key, records["time"]])
    order = stable_order(op_place)
    row = order[places(op_place[order], place, "right") - 1]
    time = ints(records["time"])
    is_inside = (ints(ops["start"])[row] <= time) & (time <= ints(ops["time"])[row])
    return np.where(is_inside & (op_key[row] == key), row, NONE)
