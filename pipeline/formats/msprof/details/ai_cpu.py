"""aicpu.data: the phases of each AI CPU kernel, as the AI CPU timed them."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pipeline.columnar.column import Ints, ints, nullable
from pipeline.columnar.spool import Spool
from pipeline.decoded import NONE
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.chips import Chip
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.device.ids import unpack_ids
from pipeline.formats.msprof.device.scheduler import SchedulerTrack
from pipeline.formats.msprof.device.task_logs import NO_CONTEXT
from pipeline.formats.msprof.host.header import ADDITIONAL_SIZE, MAGIC, host_layout, within
from pipeline.formats.msprof.join.op_keys import OpKeys
from pipeline.formats.msprof.slices import IMPOSSIBLE_TIMES

KIND = "aicpu.data"
AI_CPU_KERNEL = host_layout(
    ADDITIONAL_SIZE,
    stream_word=(24, "<u2"),
    task_word=(26, "<u2"),
    start=(40, "<i8"),
    compute_start_us=(48, "<i8"),
    copy_start_us=(56, "<i8"),
    copy_end_us=(64, "<i8"),
    end=(80, "<i8"),
    submitted=(96, "<i8"),
    finished=(120, "<i8"),
    dispatch_us=(132, "<u4"),
)
_KERNEL_TYPE = 0
_LONGEST_PHASE_US = 86_400 * 10**6

OTHER_AI_CPU_RECORDS = Finding(
    "other_ai_cpu_records",
    "info",
    "AI CPU records that time no kernel, such as those of queues and collectives, are not decoded",
    "Use the vendor's msprof if you need them.",
)


def write_ai_cpu(ops: OpKeys, track: SchedulerTrack, is_expanded: bool, context: Context) -> None:
    if not track.folder.has(KIND):
        return
    kernels: Spool[pl.DataFrame] = context.decoded.spool()
    for frame in _read_kernels(track, context.metadata.chip, is_expanded):
        kernels.append(frame.with_row_index("record", kernels.row_count))
    op_id = np.full(kernels.row_count, NONE)
    for part in ops.parts():
        for found in ops.by_time(part, kernels):
            op_id[ints(found["record"])] = ints(part["op_id"])[ints(found["row"])]
    for block in kernels.blocks():
        own = op_id[ints(block["record"])]
        rows = block.rename({"stream": "stream_id", "task": "task_id"})
        rows = rows.with_columns(op_id=nullable(own, own >= 0), device_id=track.device.id)
        context.decoded.write("ai_cpu_tasks", rows)
    kernels.release()


def _read_kernels(track: SchedulerTrack, chip: Chip, is_expanded: bool) -> Iterator[pl.DataFrame]:
    folder, ticks, to_ns = track.folder, track.device.plausible_ticks, track.device.clock.to_ns
    for block in folder.blocks(KIND, AI_CPU_KERNEL, MAGIC):
        records = block.records[block.records["type"] == _KERNEL_TYPE]
        is_timed = (records["start"] != 0) & (records["end"] != 0)
        folder.report(OTHER_AI_CPU_RECORDS, len(block.records) - int(is_timed.sum()), KIND)
        is_possible = within(records["start"], ticks) & within(records["end"], ticks)
        is_possible &= records["start"] <= records["end"]
        folder.report(IMPOSSIBLE_TIMES, int((is_timed & ~is_possible).sum()), KIND)
        records = records[is_possible]
        start, end, submitted, finished = (
            records[name].copy() for name in ("start", "end", "submitted", "finished")
        )
        has_total = within(submitted, ticks) & within(finished, ticks) & (submitted <= finished)
        words = records["stream_word"].copy(), records["task_word"].copy()
        stream, task = words if chip.has_wide_ids else unpack_ids(*words, is_expanded)
        yield pl.DataFrame(
            {
                "time": start + (end - start) // 2,
                "stream": stream,
                "task": task,
                "context": np.full(len(records), NO_CONTEXT),
                "start_ns": to_ns(start),
                "duration_ns": to_ns(end) - to_ns(start),
                "compute_ns": _phase_ns(records["copy_start_us"] - records["compute_start_us"]),
                "copy_ns": _phase_ns(records["copy_end_us"] - records["copy_start_us"]),
                "dispatch_ns": _phase_ns(records["dispatch_us"].astype(np.int64)),
                "total_ns": nullable(to_ns(finished) - to_ns(submitted), has_total),
            }
        )


def _phase_ns(microseconds: Ints) -> pl.Series:
    return nullable(microseconds * 1000, within(microseconds, range(_LONGEST_PHASE_US)))
