"""Executions sorted into the rows of `ops`, `tasks` and `subtasks`."""

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import Array, Bools, Ints, ints, take
from pipeline.columnar.values import (
    Columns,
    Masked,
    Texts,
    Values,
    as_frame,
    columns_of,
)
from pipeline.decoded import NONE
from pipeline.formats.msprof.chips import SUBTASK_TYPES
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.device.task_logs import NO_CONTEXT
from pipeline.formats.msprof.join.kinds import split_blocks
from pipeline.formats.msprof.join.matching import LaunchIndex
from pipeline.formats.msprof.metadata import Device

_DEVICE_TYPE_COUNT = 256
_CONTEXT_RANGE = ("first_context", "last_context")
_TASK_COLUMNS = (
    "stream", "task", "context", "device_type", "start_ns", "duration_ns", "launch", "kind",
)  # fmt: skip


class TaskRows:
    """Writes one device's executions."""

    def __init__(
        self,
        kinds: pl.DataFrame,
        index: LaunchIndex,
        context: Context,
        device: Device,
        chosen_blocks: pl.DataFrame | None,
    ) -> None:
        """`chosen_blocks` has the `launch` and the `blocks` wherever the device chose the count."""
        self._kinds, self._index, self._context, self._device = kinds, index, context, device
        self._chosen_blocks = chosen_blocks
        self._kernel_names = Texts.of(kinds["kernel"])
        self._host_types = Texts.of(kinds["host_type"])
        self._executes_graph = (kinds["host_type"] == "MODEL_EXECUTE").to_numpy()
        self._has_own_type = kinds["own_type"].is_not_null().to_numpy()
        device_types = [
            names.get(code, "Other")
            for names in (context.metadata.chip.task_types, SUBTASK_TYPES)
            for code in range(_DEVICE_TYPE_COUNT)
        ]
        self._task_types = Texts.of(pl.Series(device_types).append(kinds["own_type"]))

    def is_timed_part(self, tasks: Arrays) -> Bools:
        """Whether each row times its launch: one of its contexts does, or else the whole task."""
        first, last = (self._of_kind(tasks, name, NO_CONTEXT) for name in _CONTEXT_RANGE)
        is_timed: Bools = (tasks["context"] >= first) & (tasks["context"] <= last)
        return is_timed

    def write(self, tasks: Arrays) -> Arrays:
        """Store the executions. Return those that are ops, with their op_id."""
        decoded, is_whole = self._context.decoded, tasks["context"] == NO_CONTEXT
        is_timed, has_op = self.is_timed_part(tasks), self._of_kind(tasks, "is_op", False)
        (op_rows,) = np.nonzero(has_op & is_timed)
        ops = self._write_ops(tasks[op_rows])
        op_id = np.full(len(tasks), NONE)
        op_id[op_rows] = ops["op_id"]

        is_mix = has_op & (self._of_kind(tasks, "last_context", NO_CONTEXT) == 0)
        is_task = is_mix & is_timed | ~is_mix & is_whole
        stored = tasks.select(*_TASK_COLUMNS, op_id=op_id).filter(is_task)
        decoded.write("tasks", self._task_columns(stored))
        if len(replays := tasks.filter(take(self._executes_graph, tasks["kind"], False))):
            rows = self.common_columns(replays) | self.launch_columns(replays)
            decoded.graph_launches.append(as_frame(rows))
        if len(subtasks := tasks.filter(~is_task & ~is_whole)):
            task_type = self._task_types.take(_DEVICE_TYPE_COUNT + ints(subtasks["device_type"]))
            decoded.write("subtasks", self.common_columns(subtasks) | {"task_type": task_type})
        return ops

    def common_columns(self, tasks: Arrays) -> dict[str, Values]:
        stream: Values = tasks["stream"]
        if self._context.metadata.chip.has_wide_ids:
            launch = tasks["launch"]
            stream = Masked(take(self._index.launches["stream"], launch), launch >= 0)
        return {
            "device_id": self._device.id,
            "model_id": Masked.unless(self._of_kind(tasks, "model", NONE), NONE),
            "stream_id": stream,
            "task_id": tasks["task"],
            "context_id": Masked.unless(tasks["context"], NO_CONTEXT),
            "start_ns": tasks["start_ns"],
            "duration_ns": tasks["duration_ns"],
        }

    def launch_columns(self, tasks: Arrays) -> dict[str, Values]:
        launch = tasks["launch"]
        call_id, time = self._call_and_time(launch)
        latency = tasks["start_ns"] - time.values
        latency -= self._device.skew_ns
        return {
            "call_id": call_id,
            "launch_thread_id": Masked(take(self._index.launches["thread"], launch), launch >= 0),
            "launch_ns": time,
            "launch_latency_ns": Masked(latency, time.is_known),
        }

    def blocks(self, ops: Arrays) -> dict[str, Values]:
        """The block counts of each op: those that the device chose, or else the host's."""
        counts = self._kinds.select("block_count", "mix_block_count")[ops["kind"]]
        if self._chosen_blocks is not None:
            launches = ops.select("launch").frame()
            chosen = launches.join(self._chosen_blocks, "launch", "left", maintain_order="left")
            chosen = chosen.select(**split_blocks(pl.col("blocks")))
            counts = chosen.select(pl.col(each.name).fill_null(each) for each in counts)
        return columns_of(counts)

    def _of_kind(self, tasks: Arrays, column: str, missing: int) -> Array:
        return take(self._kinds[column], tasks["kind"], missing)

    def _call_and_time(self, launch: Ints) -> tuple[Masked, Masked]:
        """A replayed task's launch happened when its graph was captured, so it has no time."""
        launches = self._index.launches
        is_eager = (launch >= 0) & ~self._index.is_replayed(launch)
        return (
            Masked.unless(take(launches["call_id"], launch, NONE), NONE),
            Masked(take(launches["time"], launch), is_eager),
        )

    def _write_ops(self, ops: Arrays) -> Arrays:
        rows = self.common_columns(ops) | self.launch_columns(ops)
        rows["operator_id"] = self._of_kind(ops, "operator", NONE)
        if self._chosen_blocks is not None:
            rows |= self.blocks(ops)
        return ops.with_columns(op_id=self._context.decoded.add_ops(self._device.id, rows))

    def _task_columns(self, tasks: Arrays) -> Columns:
        kind, is_op = tasks["kind"], tasks["op_id"] != NONE
        type_row = kind + 2 * _DEVICE_TYPE_COUNT
        (untyped,) = np.nonzero(~take(self._has_own_type, kind, False))
        is_subtask = tasks["context"][untyped] != NO_CONTEXT
        type_row[untyped] = is_subtask * _DEVICE_TYPE_COUNT + tasks["device_type"][untyped]
        # An op has its launch in `ops`, and most tasks are ops.
        (others,) = np.nonzero(~is_op)
        call_id, time = (
            each.spread(others, len(tasks)) for each in self._call_and_time(tasks["launch"][others])
        )
        return self.common_columns(tasks) | {
            "op_id": Masked(tasks["op_id"], is_op),
            "kernel_name": self._kernel_names.take(kind),
            "task_type": self._task_types.take(type_row),
            "host_type": self._host_types.take(kind),
            "call_id": call_id,
            "launch_ns": time,
        }
