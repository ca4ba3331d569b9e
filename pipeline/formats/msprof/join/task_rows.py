"""Executions sorted into the rows of `ops`, `tasks` and `subtasks`."""

import numpy as np
import polars as pl

from pipeline.columnar.keys import Bools, Ints, ints, nullable, row_numbers, take
from pipeline.decoded import NONE
from pipeline.formats.msprof.chips import SUBTASK_TYPES
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.device.task_logs import NO_CONTEXT
from pipeline.formats.msprof.join.kinds import split_blocks
from pipeline.formats.msprof.join.matching import LaunchIndex
from pipeline.formats.msprof.metadata import Device
from pipeline.strings import dictionary_encoded, spell

_DEVICE_TYPE_COUNT = 256


class TaskRows:
    """Writes one device's executions."""

    def __init__(
        self,
        kinds: pl.DataFrame,
        index: LaunchIndex,
        context: Context,
        device: Device,
        chosen_blocks: pl.DataFrame,
    ) -> None:
        """`chosen_blocks` has the `launch` and the `blocks` wherever the device chose the count."""
        self._kinds, self._index, self._context, self._device = kinds, index, context, device
        self._chosen_blocks = chosen_blocks
        self._kernel_names = dictionary_encoded(kinds["kernel"])
        self._host_types = dictionary_encoded(kinds["host_type"])
        self._executes_graph = (kinds["host_type"] == "MODEL_EXECUTE").fill_null(False).to_numpy()
        own_type = pl.coalesce(
            pl.when("is_kernel").then("task_type"),
            pl.when(pl.col("host_type") != "FFTS_PLUS").then("host_type"),
        )
        own_types = kinds.select(own_type).to_series()
        self._has_own_type = own_types.is_not_null().to_numpy()
        device_types = [
            names.get(code, "Other")
            for names in (context.metadata.chip.task_types, SUBTASK_TYPES)
            for code in range(_DEVICE_TYPE_COUNT)
        ]
        self._task_types = dictionary_encoded(pl.Series(device_types).append(own_types))

    def is_timed_part(self, tasks: pl.DataFrame) -> Bools:
        """Whether each row times its launch: one of its contexts does, or else the whole task."""
        context, kind = tasks["context"].to_numpy(), ints(tasks["kind"])
        first, last = (
            take(self._kinds[name], kind, NO_CONTEXT) for name in ("first_context", "last_context")
        )
        is_timed: Bools = (context >= first) & (context <= last)
        return is_timed

    def write(self, tasks: pl.DataFrame) -> pl.DataFrame:
        """Store the executions. Return those that are ops, with their op_id and description ids."""
        kind, context = ints(tasks["kind"]), tasks["context"].to_numpy()
        is_timed = self.is_timed_part(tasks)
        has_op = take(self._kinds["is_op"], kind, False)
        is_op = has_op & is_timed
        ops = self._write_ops(tasks.filter(is_op))
        op_id = np.full(len(tasks), NONE)
        op_id[is_op] = ints(ops["op_id"])

        is_mix = has_op & (take(self._kinds["last_context"], kind, NO_CONTEXT) == 0)
        is_task = np.where(is_mix, is_timed, context == NO_CONTEXT)
        self._write_tasks(tasks.filter(is_task), op_id[is_task])
        if self._executes_graph.any():
            self._add_graph_launches(tasks.filter(take(self._executes_graph, kind, False)))
        if (is_subtask := ~is_task & (context != NO_CONTEXT)).any():
            subtasks = tasks.filter(is_subtask)
            task_type = spell(
                subtasks["device_type"], lambda each: SUBTASK_TYPES.get(each, "Other")
            )
            rows = self.common_columns(subtasks).drop("model_id").with_columns(task_type=task_type)
            self._context.decoded.write("subtasks", rows)
        return ops

    def common_columns(self, tasks: pl.DataFrame) -> pl.DataFrame:
        launch, context = ints(tasks["launch"]), tasks["context"].to_numpy()
        stream = tasks["stream"]
        if self._context.metadata.chip.has_wide_ids:
            stream = nullable(take(self._index.launches["stream"], launch), launch >= 0)
        model = take(self._kinds["model"], ints(tasks["kind"]), NONE)
        return tasks.select(
            "start_ns",
            "duration_ns",
            task_id="task",
            stream_id=stream,
            context_id=nullable(context, context != NO_CONTEXT),
            model_id=nullable(model, model != NONE),
            device_id=pl.lit(self._device.id, pl.Int32),
        )

    def launch_columns(self, tasks: pl.DataFrame, is_wanted: Bools | bool = True) -> pl.DataFrame:
        launch, launches = ints(tasks["launch"]), self._index.launches
        call_id, time = take(launches["call_id"], launch, NONE), take(launches["time"], launch)
        is_known = (launch >= 0) & is_wanted
        is_eager = is_known & ~self._index.is_replayed(launch)
        latency = ints(tasks["start_ns"]) - self._device.skew_ns - time
        return pl.DataFrame(
            {
                "call_id": nullable(call_id, is_known & (call_id != NONE)),
                "launch_thread_id": nullable(take(launches["thread"], launch), is_known),
                "launch_ns": nullable(time, is_eager),
                "launch_latency_ns": nullable(latency, is_eager),
            }
        )

    def _add_graph_launches(self, tasks: pl.DataFrame) -> None:
        if len(tasks):
            rows = self.common_columns(tasks).hstack(self.launch_columns(tasks))
            self._context.decoded.graph_launches.append(rows)

    def _write_ops(self, ops: pl.DataFrame) -> pl.DataFrame:
        kind = ints(ops["kind"])
        rows = self.common_columns(ops).hstack(self.launch_columns(ops))
        rows = rows.with_columns(operator_id=self._kinds["operator"].gather(kind))
        blocks = self._kinds.select("block_count", "mix_block_count")[kind]
        if len(self._chosen_blocks):
            chosen = ops.select("launch").join(
                self._chosen_blocks, "launch", "left", maintain_order="left"
            )
            chosen = chosen.select(**split_blocks(pl.col("blocks")))
            blocks = chosen.select(pl.col(name).fill_null(blocks[name]) for name in blocks.columns)
            rows = rows.hstack(blocks)
        op_id = self._context.decoded.add_ops(self._device.id, rows)
        return ops.hstack(blocks).with_columns(op_id)

    def _write_tasks(self, tasks: pl.DataFrame, op_id: Ints) -> None:
        kind = ints(tasks["kind"])
        is_subtask = tasks["context"].to_numpy() != NO_CONTEXT
        type_row = np.where(
            take(self._has_own_type, kind, False),
            2 * _DEVICE_TYPE_COUNT + kind,
            is_subtask * _DEVICE_TYPE_COUNT + tasks["device_type"].to_numpy(),
        )
        kind_rows = row_numbers(kind)
        rows = (
            self.common_columns(tasks)
            .drop("context_id")
            .with_columns(
                *self.launch_columns(tasks, op_id == NONE).select("call_id", "launch_ns"),
                op_id=nullable(op_id, op_id != NONE),
                kernel_name=self._kernel_names.gather(kind_rows),
                host_type=self._host_types.gather(kind_rows),
                task_type=self._task_types.gather(type_row),
            )
        )
        self._context.decoded.write("tasks", rows)
