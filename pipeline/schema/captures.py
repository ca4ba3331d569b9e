"""Tables about captures themselves."""

from pipeline.schema.table import DEVICE_ID, Column, Table

CAPTURES = Table(
    "captures",
    "capture: one process's recording",
    (
        Column("run", "VARCHAR", "The execution that it belongs to, with all its ranks."),
        Column("workload", "VARCHAR", "The series of comparable runs."),
        Column("name", "VARCHAR", "The name of its folder or file."),
        Column("kind", "VARCHAR", "msprof, subscription or log."),
        Column("path", "VARCHAR", "Where it was read from."),
        Column("chip", "VARCHAR", "The chip, such as 910B."),
        Column("rank", "INTEGER", "The process's rank in its job."),
        Column("level", "INTEGER", "The profiling level; 0 records no op types or shapes."),
        Column("process_id", "BIGINT", "The profiled process."),
        Column("cann_version", "VARCHAR", "The version of CANN, if recorded."),
        Column("start_ns", "BIGINT", "When profiling began; the file's time if none is recorded."),
        Column("end_ns", "BIGINT", "When profiling ended; NULL if it was interrupted."),
        Column("labels", "VARCHAR", "The labels given at ingest, as JSON: labels->>'commit'."),
        Column("op_count", "BIGINT", "Op executions that were stored."),
        Column("raw_bytes", "BIGINT", "The size of its input files."),
        Column("is_complete", "BOOLEAN", "Whether it has no warning and no error."),
        Column("is_pruned", "BOOLEAN", "Whether only its summaries are left."),
    ),
    is_summary=True,
    is_in_manifest=True,
)

DEVICES = Table(
    "devices",
    "device of a capture",
    (
        DEVICE_ID,
        Column("platform", "INTEGER", "The vendor's number for the chip."),
        Column("counter_hertz", "BIGINT", "The rate of the counter that times tasks."),
        Column("core_mhz", "DOUBLE", "The nominal clock of the AI cores."),
        Column("cube_cores", "INTEGER", "The number of AI cores."),
        Column("vector_cores", "INTEGER", "The number of separate vector cores."),
        Column(
            "clock_skew_ns", "BIGINT", "How far its times run ahead of the host's, by sampling."
        ),
        Column("cube_metrics", "VARCHAR", "The counter group collected on the AI cores."),
        Column("vector_metrics", "VARCHAR", "The counter group collected on the vector cores."),
    ),
    is_summary=True,
)

DIAGNOSTICS = Table(
    "diagnostics",
    "kind of finding in a capture",
    (
        Column("code", "VARCHAR", "The finding's stable name."),
        Column("severity", "VARCHAR", "info, warning (data is lost or doubtful) or error."),
        Column("count", "BIGINT", "How many records, files or ids it concerns."),
        Column("message", "VARCHAR", "What was found, and where."),
        Column("advice", "VARCHAR", "What to do about it."),
    ),
    is_summary=True,
    is_in_manifest=True,
)

STRINGS = Table(
    "strings",
    "hash id",
    (
        Column("hash_id", "UBIGINT", "CANN's hash of the text."),
        Column("text", "VARCHAR", "The text."),
    ),
)
