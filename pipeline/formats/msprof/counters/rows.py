"""A device's counter records tied to its ops."""

import numpy as np
import polars as pl

from pipeline.columnar.column import ints
from pipeline.columnar.groups import last_row_of
from pipeline.columnar.spool import Spool
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.counters.core_clock import FASTEST_MHZ, CoreClock
from pipeline.formats.msprof.counters.metrics import CORES, PMUS, Pmu
from pipeline.formats.msprof.counters.values import CoreSetup
from pipeline.formats.msprof.device import counter_records as files
from pipeline.formats.msprof.device import scheduler
from pipeline.formats.msprof.device.scheduler import SchedulerTrack
from pipeline.formats.msprof.join.op_keys import OpKeys

IMPOSSIBLE_COUNTERS = Finding(
    "impossible_counters",
    "warning",
    "Hardware counters overflowed, or are more than the cores could count in the op, and are NULL",
    "Profile again. The ops' times do not depend on the counters.",
)
UNPLACED_COUNTERS = Finding(
    "unplaced_counters",
    "warning",
    "Counter records have no time and differ in number from their op's executions, "
    "so they were left out",
    "Copy the capture again. If the original is the same, profile from before the first launch.",
)
COUNTERS_WITHOUT_OP = Finding(
    "counters_without_op", "info", "Counter records of tasks that are not ops were left out"
)
INCOMPLETE_MIX_COUNTERS = Finding(
    "incomplete_mix_counters",
    "info",
    "MIX ops lack records from their second kind of core, whose counters are NULL",
)


def counter_kind(track: SchedulerTrack, pmu: Pmu) -> str | None:
    """The kind of file with the device's counters per task. Periodic samples are not read."""
    if track.device.sample.text("ai_core_profiling_mode") != "task-based":
        return None
    kinds = {"aicore": (files.AICORE_KIND, files.VECTOR_KIND), "scheduler": (scheduler.KIND,)}
    return next(filter(track.folder.has, kinds.get(pmu.record, (files.FFTS_KIND,))), None)


def write_counters(ops: OpKeys, track: SchedulerTrack, is_expanded: bool, context: Context) -> None:
    pmu, decoded, device = PMUS[context.metadata.platform], context.decoded, track.device
    if not (kind := counter_kind(track, pmu)):
        return
    match pmu.record:
        case "ffts":
            records = decoded.spool(files.read_ffts_counters(track, is_expanded))
        case "wide_ffts":
            records = decoded.spool(files.read_wide_counters(track))
        case "scheduler":
            records = decoded.spool(files.read_scheduler_counters(track))
        case "aicore":
            records = _timed_by_rank(ops, track, kind, context)
    clock = CoreClock.read(track.folder, device, pmu.logs_clock)
    fastest_mhz = float(np.nan_to_num(clock.mhz.max(), nan=FASTEST_MHZ))
    unused = sum(int(block["record_count"].sum()) for block in records.blocks())
    for part in ops.parts():
        tasks, blocks = [], []
        for found in ops.by_time(part, records):
            unused -= int(found["record_count"].sum())
            if found["is_block"].any():
                blocks.append(_summed(found.filter("is_block")))
                found = found.filter(~found["is_block"])
            tasks.append(found)
        if not tasks:
            continue
        sides = _sides(part, pl.concat(tasks), blocks, pmu, track.folder.is_damaged(kind))
        for core, counts in zip(CORES, sides, strict=True):
            if len(counts):
                mhz = pl.Series(clock.mhz_at(ints(counts["time"])), nan_to_null=True)
                setup = CoreSetup.of(core, device, pmu, counts.columns)
                _write_side(counts.with_columns(core_mhz=mhz), setup, fastest_mhz, track, context)
    decoded.findings.add(COUNTERS_WITHOUT_OP, unused)
    records.release()


def _write_side(
    counts: pl.DataFrame,
    setup: CoreSetup,
    fastest_mhz: float,
    track: SchedulerTrack,
    context: Context,
) -> None:
    decoded, missing = context.decoded, counts["cycles"].null_count()
    counts = setup.possible_only(counts, fastest_mhz)
    lacking = counts.select(pl.any_horizontal(files.COUNTS.is_null()).sum()).item()
    decoded.findings.add(INCOMPLETE_MIX_COUNTERS, missing)
    decoded.findings.add(IMPOSSIBLE_COUNTERS, lacking - missing, f"device {track.device.id}")
    decoded.write("counters", setup.rows(counts, track.device, PMUS[context.metadata.platform]))
    if setup.keeps_events and setup.columns:
        decoded.write("counter_events", pl.concat(setup.event_rows(counts)))


def _timed_by_rank(
    ops: OpKeys, track: SchedulerTrack, kind: str, context: Context
) -> Spool[pl.DataFrame]:
    """The records of the older chips, each with the end of its execution as its time."""
    untimed = context.decoded.spool(files.read_untimed_counters(track.folder, kind))
    timed: Spool[pl.DataFrame] = context.decoded.spool()
    if untimed.row_count:
        ids = pl.concat(block.select("stream", "task") for block in untimed.blocks())
        time, _, is_in_doubt = ops.by_rank(ids, track.folder.is_damaged(kind))
        context.decoded.findings.add(UNPLACED_COUNTERS, is_in_doubt.sum(), kind)
        context.decoded.findings.add(COUNTERS_WITHOUT_OP, (~is_in_doubt & (time < 0)).sum())
        for block in untimed.blocks():
            own = time[ints(block["time"])]
            timed.append(block.with_columns(time=own).filter(own >= 0))
    untimed.release()
    return timed


def _summed(blocks: pl.DataFrame) -> pl.DataFrame:
    sums = files.COUNTS.sum().clip(0, files.TOO_MANY)
    return blocks.group_by("row", "is_vector").agg(sums, pl.col("record_count").sum())


def _sides(
    ops: pl.DataFrame, tasks: pl.DataFrame, blocks: list[pl.DataFrame], pmu: Pmu, is_damaged: bool
) -> list[pl.DataFrame]:
    """For each kind of core, the counts of the ops that ran on it, with their `blocks`."""
    row, is_vector = ints(tasks["row"]), tasks["is_vector"].to_numpy()
    records = [
        last_row_of(np.where(is_vector == each, row, -1), len(ops)) for each in (False, True)
    ]
    tasks = tasks.drop("stream", "task", "context", "is_block", "is_vector", "record_count")
    summed = _summed(pl.concat(blocks)) if blocks else None
    sides = []
    for is_second_vector, (own, other) in enumerate((records, records[::-1])):
        counts = tasks[own[own >= 0]]
        if "blocks" not in counts:
            counts = counts.with_columns(blocks=ops["block_count"].gather(counts["row"]))
        is_mix = (own < 0) & (other >= 0) & pmu.has_two_cores
        is_mix[is_mix] = tasks["is_mix"].to_numpy()[other[is_mix]]
        if is_mix.any():
            mains = tasks.select("row", "time")[other[is_mix]]
            mains = mains.with_columns(blocks=ops["mix_block_count"].gather(mains["row"]))
            of_core = None if summed is None else summed.filter(is_vector=bool(is_second_vector))
            counts = pl.concat(
                [counts, _second_side(mains, of_core, is_damaged)], how="diagonal_relaxed"
            ).sort("row")
        sides.append(counts.hstack(ops.select("op_id", "duration_ns")[counts["row"]]))
    return sides


def _second_side(mains: pl.DataFrame, sums: pl.DataFrame | None, is_damaged: bool) -> pl.DataFrame:
    """A MIX op's other core is the sum of its blocks, or NULL unless all of them are there."""
    expected, found = pl.col("blocks").fill_null(0), pl.col("record_count").fill_null(0)
    if sums is None:
        rows = mains.with_columns(record_count=0)
    else:
        rows = mains.join(sums.drop("is_vector"), "row", "left", maintain_order="left")
    is_whole = pl.when(expected > 0).then(found == expected).otherwise(not is_damaged)
    rows = rows.filter((found > 0) | ~is_whole).with_columns(is_whole=is_whole)
    whole = rows.filter("is_whole").drop("is_whole", "record_count")
    return pl.concat([whole, rows.filter(~rows["is_whole"]).select(mains.columns)], how="diagonal")
