"""What a decoder hands over: the one interface between the input formats and everything else."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pipeline.budget import Budget
from pipeline.columnar.arrays import Arrays, Frame
from pipeline.columnar.column import Array, Ints, ints
from pipeline.columnar.spool import Spool
from pipeline.columnar.values import (
    Columns,
    Part,
    columns_of,
    filled,
    gatherable,
    row_count,
)
from pipeline.diagnostics import Findings
from pipeline.process import return_free_memory

NONE = -1
"""Stands for NULL in the timeline, whose columns are used as plain arrays."""


@dataclass
class Facts:
    """What a capture says about itself; see the `captures` table."""

    chip: str | None = None
    rank: int | None = None
    level: int | None = None
    process_id: int | None = None
    cann_version: str | None = None
    start_ns: int | None = None
    end_ns: int | None = None


class Decoded:
    """One capture on its way into the store.

    Most tables go straight to `write`, in as many parts as the decoder likes; columns left out are
    NULL. Ops, steps and stamps go through the `add_` methods, since the derive stage needs them.
    """

    def __init__(
        self,
        write: Callable[[str, Part], None],
        scratch: Path,
        budget: Budget,
    ) -> None:
        self.write = write
        self.budget = budget
        self.facts = Facts()
        self.findings = Findings()
        self.operators = pl.DataFrame()
        self.timelines: dict[int | None, Spool[Arrays]] = {}
        self.models: list[dict[str, Any]] = []
        self.steps: list[pl.DataFrame] = []
        self.host_steps = pl.DataFrame()
        """The framework's steps in host time: label, start_ns and end_ns."""
        self.graph_launches: list[pl.DataFrame] = []
        """The tasks that set a graph off: device_id, model_id, start_ns and their launches."""
        self.stamps: pl.DataFrame | None = None
        self.op_count = 0
        self._spill_folder = scratch if budget.spills else None

    def spool(self, frames: Iterable[Frame] = ()) -> Spool[Frame]:
        """A place for rows to wait that respects the memory limit."""
        return Spool(self._spill_folder, frames)

    def end_stage(self) -> None:
        """Call when much memory has been freed, and other threads are about to need it."""
        if self.budget.spills:
            return_free_memory()

    def set_operators(self, operators: pl.DataFrame) -> None:
        """Describe the distinct ops, once and before `add_ops`. Row i is operator_id i."""
        unknown = {"name": pl.String, "op_type": pl.String, "is_communication": pl.Boolean}
        absent = (pl.Series(name, dtype=unknown[name]) for name in unknown if name not in operators)
        self.operators = operators.hstack([each.clear(len(operators)) for each in absent])
        self.operators = self.operators.with_columns(pl.col("is_communication").fill_null(False))
        self._descriptions = {
            column.name: gatherable(column) for column in self.operators if column.count()
        }
        self.write("operators", self._descriptions | {"operator_id": np.arange(len(operators))})

    def add_ops(self, device_id: int | None, ops: Columns | pl.DataFrame) -> Ints:
        """Store executions and return their op_ids.

        `ops` has operator_id, start_ns and duration_ns. Any other column of the `ops` table is
        optional, and overrides the operator's.
        """
        own = columns_of(ops)
        op_ids = np.arange(self.op_count, self.op_count + row_count(own))
        if not len(op_ids):
            return op_ids
        self.op_count += len(op_ids)
        timeline = timeline_rows(own)
        self.timelines.setdefault(device_id, self.spool()).append(timeline)

        def described() -> Columns:
            operator = ints(timeline["operator"])
            descriptions = {name: each.take(operator) for name, each in self._descriptions.items()}
            return {**descriptions, **own, "op_id": op_ids, "device_id": device_id}

        self.write("ops", described)
        return op_ids

    def add_models(self, models: pl.DataFrame) -> None:
        self.write("models", models)
        self.models += models.to_dicts()

    def add_steps(self, device_id: int | None, source: str, steps: pl.DataFrame) -> None:
        """Mark steps in device time: start_ns, end_ns, and optionally model_id, step and label."""
        if not steps.is_empty():
            device = pl.lit(device_id, pl.Int32)
            self.steps.append(steps.with_columns(device_id=device, source=pl.lit(source)))


def timeline_rows(ops: Columns | pl.DataFrame) -> Arrays:
    """The few columns of `ops` from which steps and summaries are derived."""
    columns = columns_of(ops)

    def known(name: str, dtype: type[np.signedinteger[Any]] = np.int64) -> Array:
        return filled(columns.get(name), row_count(columns), NONE).astype(dtype, copy=False)

    return Arrays(
        time=known("start_ns"),
        end=known("start_ns") + known("duration_ns"),
        operator=known("operator_id", np.int32),
        model=known("model_id"),
        stream=known("stream_id", np.int32),
        thread=known("launch_thread_id", np.int32),
        launch=known("launch_ns"),
    )
