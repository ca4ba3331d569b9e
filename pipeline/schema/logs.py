"""Tables of what logs hold, and of the profiling switches."""

from pipeline.schema.table import DEVICE_ID, INTERVAL, THREAD_ID, Column, Table

GE_SPANS = Table(
    "ge_spans",
    "span of GE's host profiler",
    (
        Column("span_id", "BIGINT", "The span's number within the capture."),
        Column("dump", "INTEGER", "Its dump's place in the log, from 1; NULL with no header."),
        THREAD_ID,
        Column("element", "VARCHAR", "The op or node that the span itself names."),
        Column("op", "VARCHAR", "Its element, or else that of the nearest span around it."),
        Column("event", "VARCHAR", "What the host did, such as InferShape or Tiling."),
        Column("parent_id", "BIGINT", "The innermost span around it on its thread."),
        Column("depth", "INTEGER", "The number of spans around it on its thread."),
        *INTERVAL,
        Column("self_ns", "BIGINT", "Its duration less that of the spans inside it."),
    ),
)

SHMEM_CYCLES = Table(
    "shmem_cycles",
    "block and frame in one printed table or saved structure",
    (
        Column("table_number", "INTEGER", "The table's place in the log, from 1."),
        Column("pe", "INTEGER", "The rank that was measured; printed tables do not say."),
        Column("block_id", "INTEGER", "The core."),
        Column("frame_id", "INTEGER", "The probe's number, chosen by the kernel's author."),
        Column("cycles", "BIGINT", "Cycles inside the probe since the program began."),
        Column("count", "BIGINT", "Passes through the probe since the program began."),
        Column("interval_cycles", "BIGINT", "Cycles since the program's previous table."),
        Column("interval_count", "BIGINT", "Passes since the program's previous table."),
        Column("cycles_per_us", "INTEGER", "50 or 1000; a saved structure does not say."),
        Column("is_unbalanced", "BOOLEAN", "Whether its cycles are negative or impossibly many."),
    ),
    is_summary=True,
)

LOGGED_OPS = Table(
    "logged_ops",
    "op that CANN's debug log says it delivered to a subscriber",
    (
        Column("line", "BIGINT", "The line of the log."),
        Column("model_id", "BIGINT", "The model, as logged."),
        THREAD_ID,
        Column("name", "VARCHAR", "The op's name."),
        Column("op_type", "VARCHAR", "The operator's type."),
        Column("duration_ns", "BIGINT", "How long it took."),
    ),
)

SWITCHES = Table(
    "switches",
    "period of recording, device and switch",
    (
        Column("period", "INTEGER", "The period's number within the capture, from 1."),
        Column("process_id", "BIGINT", "The profiled process."),
        DEVICE_ID,
        Column("device_count", "INTEGER", "Devices in the period; a log names only the first."),
        Column("level", "INTEGER", "The profiling level."),
        Column("mask", "UBIGINT", "The whole profSwitch mask, if it was recorded."),
        Column("bit", "INTEGER", "The switch's bit in the mask."),
        Column("name", "VARCHAR", "CANN's name for it, such as TASK_TIME."),
        Column("is_on", "BOOLEAN", "Whether it was on; NULL if the capture does not say."),
        Column("provides", "VARCHAR", "What it records."),
        Column("option", "VARCHAR", "The msprof option that turns it on."),
        *INTERVAL,
        Column("local_start", "VARCHAR", "The start by a log's clock, whose zone is unknown."),
        Column("local_end", "VARCHAR", "The end by that clock."),
        Column("ended_by", "VARCHAR", "stop, finalize or unsubscribe; NULL if none was seen."),
    ),
    is_summary=True,
)
