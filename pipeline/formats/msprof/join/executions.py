"""Executions: start and end logs paired, a stretch at a time, and matched to their launches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.column import Bools, ints, take
from pipeline.columnar.groups import starts_run
from pipeline.columnar.pairs import pair_rows
from pipeline.columnar.spool import EARLIEST, LATEST, Spool, stretches
from pipeline.decoded import NONE
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.device.task_logs import NO_CONTEXT
from pipeline.formats.msprof.join.flips import STREAM_COUNT
from pipeline.formats.msprof.join.matching import LaunchIndex
from pipeline.formats.msprof.metadata import Device

TASKS_CUT_OFF = Finding(
    "tasks_cut_off", "info", "Tasks that profiling began or ended inside were left out"
)
UNPAIRED_LOGS = Finding(
    "unpaired_logs",
    "warning",
    "Task starts and ends whose other half is lost were left out",
    "Copy the capture again. If the original is the same, the device dropped records.",
)

_KEY = ("stream", "task", "context", "ffts_thread")


class Damage(NamedTuple):
    """On which side records are known to be lost. There, what cannot be proved is left out."""

    on_host: bool
    on_device: bool


def executions(
    logs: Spool[Arrays], index: LaunchIndex, context: Context, device: Device, damage: Damage
) -> Iterator[Arrays]:
    """Tasks and sub-tasks in the order of their ends, each with its `launch` and `kind`, or -1."""
    first_end, last_start = np.full(STREAM_COUNT, LATEST), np.full(STREAM_COUNT, EARLIEST)
    columns = [*_KEY, "time", "is_end", "device_type", *["losses"] * damage.on_device]
    waiting: list[Arrays] = []
    orphans: list[Arrays] = []
    for start, stop in stretches([logs], context.decoded.budget.part_rows):
        edges = concat([*waiting, *(each.select(*columns) for each in logs.pieces(start, stop))])
        logs.release(stop)
        pairs = pair_rows(edges, _KEY)
        waiting = [edges[pairs.open]]
        orphans.append(edges[pairs.orphans])
        tasks = edges.select("stream", "task", "context", "device_type", start=edges["time"])
        tasks = tasks[pairs.starts].with_columns(end=edges["time"].take(pairs.ends))
        (runs,) = np.nonzero(starts_run(tasks["stream"]))
        stream = ints(tasks["stream"][runs])
        np.minimum.at(first_end, stream, tasks["end"][runs])
        np.maximum.at(last_start, stream, np.maximum.reduceat(tasks["start"], runs))

        tasks = _with_launches(tasks, index, device)
        if damage.on_device:
            spans_loss = edges["losses"][pairs.starts] != edges["losses"][pairs.ends]
            is_unsure = _may_be_two(tasks, spans_loss, index, damage) | _spans_a_replay(
                tasks.with_columns(ffts_thread=edges["ffts_thread"][pairs.starts]), index
            )
            context.decoded.findings.add(UNPAIRED_LOGS, 2 * is_unsure.sum(), f"device {device.id}")
            tasks = tasks.filter(~is_unsure)
        del edges, pairs
        yield tasks

    lone = concat([*orphans, *waiting])
    stream, time = lone["stream"], lone["time"]
    is_at_edge = np.where(lone["is_end"], time <= first_end[stream], time >= last_start[stream])
    context.decoded.findings.add(TASKS_CUT_OFF, is_at_edge.sum())
    context.decoded.findings.add(UNPAIRED_LOGS, (~is_at_edge).sum(), f"device {device.id}")


def _with_launches(tasks: Arrays, index: LaunchIndex, device: Device) -> Arrays:
    start_ns, end_ns = device.clock.to_ns(tasks["start"]), device.clock.to_ns(tasks["end"])
    task_end = end_ns - device.skew_ns
    task_end[tasks["context"] != NO_CONTEXT] = LATEST
    launch = index.find(tasks["stream"], tasks["task"], start_ns - device.skew_ns, task_end)
    return tasks.with_columns(
        start_ns=start_ns,
        duration_ns=end_ns - start_ns,
        launch=launch,
        kind=ints(take(index.launches["kind"], launch, NONE)),
    )


def _may_be_two(tasks: Arrays, spans_loss: Bools, index: LaunchIndex, damage: Damage) -> Bools:
    """Across lost records, a start and an end are one task only if its id ran once meanwhile."""
    is_unsure = spans_loss.copy()
    if is_unsure.any() and not damage.on_host:
        spanning = tasks.filter(spans_loss)
        launch = spanning["launch"]
        at_end = index.find(spanning["stream"], spanning["task"], index.host_ns(spanning["end"]))
        is_unsure[spans_loss] = (launch < 0) | (launch != at_end) | index.is_replayed(launch)
    return is_unsure


def _spans_a_replay(tasks: Arrays, index: LaunchIndex) -> Bools:
    """Not every loss shows where it is. But no task outlasts the time between its replays."""
    period = pl.col("start_ns").sort().diff().min().over(_KEY)
    is_too_long = tasks.frame().select((pl.col("duration_ns") >= period).fill_null(False))
    launch = tasks["launch"]
    is_unsure: Bools = is_too_long.to_series().to_numpy() & (
        (launch < 0) | index.is_replayed(launch)
    )
    return is_unsure
