"""The ops of dumps with the names that debug logs give them, and their summaries derived anew."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

import polars as pl

from pipeline.budget import Budget
from pipeline.columnar.spool import Spool
from pipeline.columnar.values import (
    as_frame,
)
from pipeline.decoded import timeline_rows
from pipeline.derive.steps import device_tables
from pipeline.derive.timeline import Timeline

if TYPE_CHECKING:
    from pipeline.query.session import Session

_NAMED_OPS = """
SELECT
  capture_id, op_id, device_id, model_id, start_ns, duration_ns, launch_thread_id,
  is_communication,
  coalesce(ops.name, logged.name) AS name,
  coalesce(ops.op_type, logged.op_type) AS op_type
FROM ops
LEFT JOIN logged_names AS logged USING (capture_id, op_id)
ORDER BY capture_id, op_id
"""
_OPERATOR = ["name", "op_type", "is_communication"]


def renamed_tables(session: "Session", capture_ids: Collection[str]) -> dict[str, pl.DataFrame]:
    ops = session.rows(_NAMED_OPS).filter(pl.col("capture_id").is_in(list(capture_ids)))
    steps = session.rows("SELECT capture_id, source, model_id, step, start_ns, end_ns FROM steps")
    tables = defaultdict(list)
    for (capture_id,), own in ops.partition_by("capture_id", as_dict=True).items():
        for table, rows in _tables(own, steps.filter(capture_id=capture_id)):
            tables[table].append(rows.with_columns(capture_id=pl.lit(capture_id)))
    return {table: pl.concat(parts, how="diagonal_relaxed") for table, parts in tables.items()}


def _tables(ops: pl.DataFrame, steps: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    operators = ops.select(_OPERATOR).unique(maintain_order=True).with_row_index("operator_id")
    ops = ops.join(operators, _OPERATOR, nulls_equal=True, maintain_order="left")
    yield "operators", operators
    yield "ops", ops
    timeline = Timeline(ops["device_id"][0], Spool(None, [timeline_rows(ops)]), Budget().part_rows)
    for table, rows in device_tables(timeline, [steps], operators):
        yield table, as_frame(rows)
