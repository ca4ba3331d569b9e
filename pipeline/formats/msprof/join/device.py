"""One device from its logs to its rows."""

import polars as pl

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.column import take
from pipeline.columnar.prefetch import prefetched
from pipeline.columnar.spool import Spool
from pipeline.decoded import Decoded
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.chips import Chip
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.details.copies import Copies
from pipeline.formats.msprof.device.scheduler import SchedulerTrack
from pipeline.formats.msprof.device.task_logs import LOG_FORMATS, NO_CONTEXT, read_task_logs
from pipeline.formats.msprof.join.api_calls import BEFORE_PROFILING
from pipeline.formats.msprof.join.collective_rows import write_collectives
from pipeline.formats.msprof.join.executions import Damage, executions
from pipeline.formats.msprof.join.launches import Launches
from pipeline.formats.msprof.join.matching import LaunchIndex
from pipeline.formats.msprof.join.replays import Replays
from pipeline.formats.msprof.join.task_rows import TaskRows
from pipeline.formats.msprof.join.unmatched import Unmatched
from pipeline.formats.msprof.metadata import Device
from pipeline.formats.msprof.slices import DataFolder

NO_DEVICE_DATA = Finding(
    "no_device_data",
    "error",
    "Task time was on, but there is no device data, so there are no ops",
    "The program was probably killed before the device was read, or the copy is incomplete. "
    "Copy the capture again, or let the program stop profiling before it exits.",
)


def read_device(
    is_expanded: bool, chip: Chip, decoded: Decoded, device: Device
) -> tuple[SchedulerTrack, Spool[Arrays]]:
    """The scheduler's records, and the starts and ends of tasks."""
    folder = DataFolder(device.folder, decoded.findings, reads_ahead=not decoded.budget.spills)
    track = SchedulerTrack.read(folder, device, chip)
    logs = decoded.spool([track.task_logs(chip)])
    if log_format := LOG_FORMATS.get(chip.task_log):
        for frame in read_task_logs(folder, log_format, device, is_expanded):
            logs.append(frame)
    return track, logs


def write_device(
    track: SchedulerTrack,
    logs: Spool[Arrays],
    launches: Launches,
    kinds: pl.DataFrame,
    copy_calls: pl.DataFrame | None,
    is_expanded: bool,
    context: Context,
) -> None:
    device, decoded, chip = track.device, context.decoded, context.metadata.chip
    if not logs.row_count:
        expects_tasks = device.id in launches.device_ids or (
            context.metadata.level is not None and len(context.metadata.devices) == 1
        )
        decoded.findings.add(NO_DEVICE_DATA, expects_tasks, f"{device.folder.name}/data")
        return
    damage = Damage(context.host.folder.has_damage(), track.folder.has_damage())
    is_damaged = any(damage)
    if not (chip.has_subtasks and is_damaged) and not _has_subtasks(logs):
        kinds = kinds.with_columns(first_context=NO_CONTEXT, last_context=NO_CONTEXT)

    index = LaunchIndex(launches.pop(device.id), kinds["is_replayed"].to_numpy(), context, device)
    index.build((launches.flips_of(device.id), track.flips()), logs, is_damaged)
    rows = TaskRows(
        kinds, index, context, device, _chosen_blocks(track, index, is_expanded, context)
    )
    unmatched = Unmatched(index.launches, kinds, chip, decoded.findings)
    replays = Replays(kinds, index.launches, is_damaged)
    copies = Copies(copy_calls, kinds, index, rows, track, context)
    keys = None
    # Most captures have no more files than these, and need not load the decoders of the others.
    if track.folder.has_unread() or chip.task_log == "timeline":
        from pipeline.formats.msprof.details import op_details

        keys = op_details.keys_if_needed(track, kinds, is_damaged, context)
    collective_tasks = []
    for tasks in prefetched(executions(logs, index, context, device, damage)):
        unmatched.add(tasks)
        is_early = tasks["start_ns"] + tasks["duration_ns"] < context.metadata.start_ns
        if is_early.any():
            decoded.findings.add(BEFORE_PROFILING, int(is_early.sum()))
            if keys:
                keys.add_early(tasks.filter(is_early & rows.is_timed_part(tasks)))
            tasks = tasks.filter(~is_early)
        ops = rows.write(tasks)
        replays.add(ops)
        copies.add(tasks)
        if keys:
            keys.add(ops, rows.blocks(ops))
        is_collective = take(kinds["is_collective"], tasks["kind"], False)
        if is_collective.any():
            collective_tasks.append(tasks.filter(is_collective & rows.is_timed_part(tasks)))
    unmatched.finish()
    if collective_tasks:
        tasks = concat(collective_tasks)
        replays.add(
            write_collectives(tasks, launches.collectives, kinds, rows, context, device, is_damaged)
        )
    decoded.add_steps(device.id, "aclgraph", replays.steps(decoded.findings))
    if keys:
        op_details.write_op_details(keys, track, is_expanded, context)


def _has_subtasks(logs: Spool[Arrays]) -> bool:
    return any((block["context"] != NO_CONTEXT).any() for block in logs.blocks())


def _chosen_blocks(
    track: SchedulerTrack, index: LaunchIndex, is_expanded: bool, context: Context
) -> pl.DataFrame | None:
    counts = track.block_counts(context.metadata.chip, is_expanded)
    if not len(counts):
        return None
    launch = index.find(counts["stream"], counts["task"], index.host_ns(counts["time"]))
    return counts.select("blocks", launch=launch).frame().unique("launch", keep="last")
