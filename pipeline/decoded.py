"""What a decoder hands over: the one interface between the input formats and everything else."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from pipeline.budget import Budget
from pipeline.columnar.spool import Spool
from pipeline.diagnostics import Findings
from pipeline.schema import TABLES
from pipeline.strings import dictionary_encoded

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
        write: Callable[[str, pl.DataFrame | Callable[[], pl.DataFrame]], None],
        scratch: Path,
        budget: Budget,
    ) -> None:
        self.write = write
        self.budget = budget
        self.facts = Facts()
        self.findings = Findings()
        self.operators = pl.DataFrame()
        self.timelines: dict[int | None, Spool] = {}
        self.models: list[dict[str, Any]] = []
        self.steps: list[pl.DataFrame] = []
        self.host_steps = pl.DataFrame()
        """The framework's steps in host time: label, start_ns and end_ns."""
        self.graph_launches: list[pl.DataFrame] = []
        """The tasks that set a graph off: device_id, model_id, start_ns and their launches."""
        self.stamps: pl.DataFrame | None = None
        self.op_count = 0
        self._spill_folder = scratch if budget.spills else None

    def spool(self, frames: Iterable[pl.DataFrame] = ()) -> Spool:
        """A place for rows to wait that respects the memory limit."""
        return Spool(self._spill_folder, frames)

    def set_operators(self, operators: pl.DataFrame) -> None:
        """Describe the distinct ops, once and before `add_ops`. Row i is operator_id i."""
        unknown = {"name": pl.String, "op_type": pl.String, "is_communication": pl.Boolean}
        self.operators = pl.concat(
            [operators, pl.DataFrame(schema=unknown)], how="diagonal_relaxed"
        )
        self.operators = self.operators.with_columns(pl.col("is_communication").fill_null(False))
        self.write("operators", self.operators.with_row_index("operator_id"))
        self._descriptions = pl.DataFrame(
            dictionary_encoded(column) if column.dtype == pl.String else column
            for column in self.operators
        )

    def add_ops(self, device_id: int | None, ops: pl.DataFrame) -> pl.Series:
        """Store executions and return their op_ids.

        `ops` has operator_id, start_ns and duration_ns. Any other column of the `ops` table is
        optional, and overrides the operator's.
        """
        op_ids = pl.Series("op_id", np.arange(self.op_count, self.op_count + len(ops)))
        if ops.is_empty():
            return op_ids
        self.op_count += len(ops)
        described = self._descriptions.drop(ops.columns, strict=False)[ops["operator_id"]]
        stored = {column.name for column in TABLES["ops"].stored_columns}
        self.write(
            "ops",
            ops.select(name for name in ops.columns if name in stored)
            .hstack(described)
            .with_columns(op_ids, device_id=pl.lit(device_id, pl.Int32)),
        )
        self.timelines.setdefault(device_id, self.spool()).append(timeline_rows(ops))
        return op_ids

    def add_models(self, models: pl.DataFrame) -> None:
        self.write("models", models)
        self.models += models.to_dicts()

    def add_steps(self, device_id: int | None, source: str, steps: pl.DataFrame) -> None:
        """Mark steps in device time: start_ns, end_ns, and optionally model_id, step and label."""
        if not steps.is_empty():
            device = pl.lit(device_id, pl.Int32)
            self.steps.append(steps.with_columns(device_id=device, source=pl.lit(source)))


def timeline_rows(ops: pl.DataFrame) -> pl.DataFrame:
    """The few columns of `ops` from which steps and summaries are derived."""

    def known(name: str, dtype: type[pl.DataType]) -> pl.Expr:
        column = pl.col(name) if name in ops.columns else pl.lit(None)
        return column.cast(dtype, strict=False).fill_null(NONE)

    return ops.select(
        time="start_ns",
        end=pl.col("start_ns") + pl.col("duration_ns"),
        operator=pl.col("operator_id").cast(pl.Int32),
        model=known("model_id", pl.Int64),
        stream=known("stream_id", pl.Int32),
        thread=known("launch_thread_id", pl.Int32),
        launch=known("launch_ns", pl.Int64),
    )
