"""Executions: start and end logs paired, a stretch at a time, and matched to their launches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from pipeline.columnar.keys import Bools, ints, take
from pipeline.columnar.pairs import pair_edges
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
    logs: Spool, index: LaunchIndex, context: Context, device: Device, damage: Damage
) -> Iterator[pl.DataFrame]:
    """Tasks and sub-tasks in the order of their ends, each with its `launch` and `kind`, or -1."""
    first_end, last_start = np.full(STREAM_COUNT, LATEST), np.full(STREAM_COUNT, EARLIEST)
    waiting: list[pl.DataFrame] = []
    orphans: list[pl.DataFrame] = []
    for start, stop in stretches([logs], context.decoded.budget.part_rows):
        pairs = pair_edges(pl.concat([*waiting, logs.between(start, stop)], rechunk=True), _KEY)
        logs.release(stop)
        waiting = [pairs.open]
        orphans.append(pairs.orphans)
        tasks = pairs.starts.select(*_KEY, "device_type", start="time").with_columns(
            end=pairs.ends["time"], spans_loss=pairs.starts["losses"] != pairs.ends["losses"]
        )
        np.minimum.at(first_end, ints(tasks["stream"]), ints(tasks["end"]))
        np.maximum.at(last_start, ints(tasks["stream"]), ints(tasks["start"]))

        tasks = _with_launches(tasks, index, device)
        if damage.on_device:
            is_unsure = _spans_a_loss(tasks, index, damage) | _spans_a_replay(tasks, index)
            context.decoded.findings.add(UNPAIRED_LOGS, 2 * is_unsure.sum(), f"device {device.id}")
            tasks = tasks.filter(~is_unsure)
        yield tasks

    lone = pl.concat([*orphans, *waiting])
    stream, time = ints(lone["stream"]), ints(lone["time"])
    is_at_edge = np.where(lone["is_end"], time <= first_end[stream], time >= last_start[stream])
    context.decoded.findings.add(TASKS_CUT_OFF, is_at_edge.sum())
    context.decoded.findings.add(UNPAIRED_LOGS, (~is_at_edge).sum(), f"device {device.id}")


def _with_launches(tasks: pl.DataFrame, index: LaunchIndex, device: Device) -> pl.DataFrame:
    start_ns, end_ns = device.clock.to_ns(tasks["start"]), device.clock.to_ns(tasks["end"])
    is_whole = tasks["context"].to_numpy() == NO_CONTEXT
    task_end = np.where(is_whole, ints(end_ns) - device.skew_ns, LATEST)
    launch = index.find(tasks["stream"], tasks["task"], ints(start_ns) - device.skew_ns, task_end)
    return tasks.with_columns(
        start_ns=start_ns,
        duration_ns=end_ns - start_ns,
        launch=pl.Series(launch),
        kind=pl.Series(take(index.launches["kind"], launch, NONE)),
    )


def _spans_a_loss(tasks: pl.DataFrame, index: LaunchIndex, damage: Damage) -> Bools:
    """Across lost records, a start and an end are one task only if its id ran once meanwhile."""
    is_unsure: Bools = tasks["spans_loss"].to_numpy().copy()
    if is_unsure.any() and not damage.on_host:
        spanning = tasks.filter(is_unsure)
        launch = ints(spanning["launch"])
        at_end = index.find(spanning["stream"], spanning["task"], index.host_ns(spanning["end"]))
        is_unsure[is_unsure] = (launch < 0) | (launch != at_end) | index.is_replayed(launch)
    return is_unsure


def _spans_a_replay(tasks: pl.DataFrame, index: LaunchIndex) -> Bools:
    """Not every loss shows where it is. But no task outlasts the time between its replays."""
    period = pl.col("start_ns").sort().diff().min().over(_KEY)
    is_too_long = tasks.select((pl.col("duration_ns") >= period).fill_null(False)).to_series()
    launch = ints(tasks["launch"])
    is_unsure: Bools = is_too_long.to_numpy() & ((launch < 0) | index.is_replayed(launch))
    return is_unsure
