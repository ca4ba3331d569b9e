"""Collectives as ops: each runs from its first master task's start to its last one's end."""

import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.values import (
    as_frame,
    columns_of,
)
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.chips import SUBTASK_TYPES
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.join.collectives import TASK_KEY, CollectiveLaunches
from pipeline.formats.msprof.join.exposure import exposed_ns
from pipeline.formats.msprof.join.task_rows import TaskRows
from pipeline.formats.msprof.metadata import Device

INCOMPLETE_COLLECTIVES = Finding(
    "incomplete_collectives",
    "warning",
    "Collectives that lost some of their tasks were left out, since they would seem too short",
    "Copy the capture again.",
)

_EXECUTION = ["call_id", "execution"]


def write_collectives(
    executions: Arrays,
    launches: CollectiveLaunches,
    kinds: pl.DataFrame,
    rows: TaskRows,
    context: Context,
    device: Device,
    is_damaged: bool,
) -> Arrays:
    """Store the collectives that these executions belong to, and return their first tasks."""
    decoded, col = context.decoded, pl.col
    infos = launches.tasks(device.id, context.names)
    tasks = (
        executions.frame()
        .with_columns(
            as_frame(rows.launch_columns(executions))["call_id"],
            is_master=kinds["is_master"].gather(executions["kind"]),
            end_ns=col("start_ns") + col("duration_ns"),
            execution=pl.lit(1, pl.Int64),
        )
        .sort("start", "launch", "context")
    )
    if kinds["is_replayed"].gather(tasks["kind"]).any():
        tasks = tasks.with_columns(
            execution=pl.int_range(1, pl.len() + 1).over("launch", "context")
        )

    masters = tasks.filter("is_master")
    ops = masters.group_by(_EXECUTION, maintain_order=True).agg(
        pl.exclude("end_ns", "end").first(), col("end_ns", "end").max(), task_count=pl.len()
    )
    tracks = launches.tracks(device.id)
    if is_damaged:
        whole = _whole_only(ops, tracks, kinds)
        decoded.findings.add(INCOMPLETE_COLLECTIVES, len(ops) - len(whole))
        ops = whole
    ops = ops.with_columns(duration_ns=col("end_ns") - col("start_ns"))
    ops = _described(ops, tracks, launches.ops(context.names), infos, kinds, context)

    firsts = Arrays.of(ops.select(*executions.columns))
    common = rows.common_columns(firsts) | rows.launch_columns(firsts) | {"context_id": None}
    op_id = decoded.add_ops(device.id, common | columns_of(ops["name", "operator_id"]))
    ops = ops.with_columns(op_id=op_id, device_id=device.id)
    decoded.write("collectives", ops.with_columns(exposed_ns=exposed_ns(ops, device.id, decoded)))
    groups = ops.group_by("device_id", "group_name").agg(col("rank_count").max())
    decoded.write("communication_groups", groups.sort("group_name"))

    tasks = tasks.join(ops.select(*_EXECUTION, "op_id"), _EXECUTION, maintain_order="left")
    tasks = tasks.join(infos, TASK_KEY, "left", maintain_order="left")
    device_name = pl.when(col("context") >= 0).then(
        col("device_type").replace_strict(SUBTASK_TYPES, default=None)
    )
    tasks = tasks.with_columns(name=pl.coalesce(col("name").cast(pl.String), device_name))
    common = rows.common_columns(Arrays.of(tasks.select(*executions.columns)))
    decoded.write("communication_tasks", columns_of(tasks) | common)
    return firsts


def _whole_only(ops: pl.DataFrame, tracks: pl.DataFrame, kinds: pl.DataFrame) -> pl.DataFrame:
    """In a damaged capture, only launches of which every execution has all its master tasks."""
    col = pl.col
    launched = kinds.select("is_master", "first_context", "last_context")[tracks["kind"]]
    expected = (
        tracks.hstack(launched)
        .filter("is_master")
        .group_by("call_id")
        .agg(expected=(col("last_context") - col("first_context") + 1).sum())
    )
    ops = ops.join(expected, "call_id", maintain_order="left")
    return ops.filter((col("task_count") == col("expected")).all().over("call_id"))


def _described(
    ops: pl.DataFrame,
    tracks: pl.DataFrame,
    op_infos: pl.DataFrame,
    task_infos: pl.DataFrame,
    kinds: pl.DataFrame,
    context: Context,
) -> pl.DataFrame:
    """Add what the host knows, and the vendor's name: <node>_<group>_<sequence>_<execution>."""
    col = pl.col
    of_tasks = task_infos.group_by("call_id").agg(
        col("rank_count").max(), task_group=col("group").max()
    )
    launched = (
        tracks.sort("time", "call_id")
        .unique("call_id", keep="first", maintain_order=True)
        .join(op_infos, "call_id", "left", maintain_order="left")
        .join(of_tasks, "call_id", "left", maintain_order="left")
    )
    described = kinds.select("op_type", "is_replayed", node="name", operator_id="operator")
    launched = launched.hstack(described[launched["kind"]]).with_columns(
        group=pl.coalesce("task_group", "group", 0),
        # Launches that left no task still count, so that names do not shift when records are lost.
        is_counted=col("call_id").is_in(ops["call_id"].implode()) | ~col("is_replayed"),
    )
    series = ("group", col("node").str.contains("AicpuKernel"))
    launched = launched.with_columns(
        sequence=col("is_counted").cast(pl.Int64).cum_sum().over(*series) - 1,
        group_name=context.names.spell(launched["group"].cast(pl.UInt64)),
    ).drop("device", "time", "kind")
    group = (col("group") % 1000).cast(pl.String).str.zfill(3)
    return ops.join(launched, "call_id", maintain_order="left").with_columns(
        name=pl.concat_str("node", group, "sequence", "execution", separator="_")
    )
