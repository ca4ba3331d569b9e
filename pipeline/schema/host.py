"""Tables of what the host did."""

from pipeline.schema.table import INTERVAL, THREAD_ID, Column, Table

API_CALLS = Table(
    "api_calls",
    "host call, model load and execute spans included",
    (
        Column("call_id", "BIGINT", "The call's number within the capture."),
        Column("thread_id", "INTEGER", "The host thread."),
        Column("level", "VARCHAR", "The layer: acl, model, node, communication, runtime, ..."),
        Column("name", "VARCHAR", "The function, or its type id if that has no text."),
        Column("model_id", "BIGINT", "The model that a call at the model level concerns."),
        *INTERVAL,
        Column("self_ns", "BIGINT", "Its duration less that of the calls inside it."),
    ),
)

STAMPS = Table(
    "stamps",
    "msproftx or mstx mark or range; in a replayed graph, one per replay",
    (
        Column("stamp_id", "BIGINT", "The stamp's number within the capture."),
        Column("replay", "INTEGER", "From 1. Count host time only where this is 1."),
        Column("process_id", "BIGINT", "The process that made it."),
        THREAD_ID,
        Column("kind", "VARCHAR", "marker, push/pop, start/end or marker_ex."),
        Column("message", "VARCHAR", "The user's text."),
        Column("domain", "VARCHAR", "The mstx domain."),
        Column("category", "BIGINT", "The category of an aclprof stamp."),
        Column("payload_type", "INTEGER", "The payload type of an aclprof stamp."),
        Column("payload_value", "UBIGINT", "The payload of an aclprof stamp."),
        Column("mark_id", "UBIGINT", "The id that links an mstx stamp to the device."),
        Column("parent_id", "BIGINT", "The innermost range around it on its thread."),
        Column("depth", "INTEGER", "The number of ranges around it on its thread."),
        Column("path", "VARCHAR", "The messages of those ranges and its own, joined by ' > '."),
        *INTERVAL,
        Column("self_ns", "BIGINT", "Its duration less that of the ranges inside it."),
        Column("device_id", "INTEGER", "The device, if it was given a stream."),
        Column("stream_id", "INTEGER", "That stream."),
        Column("device_start_ns", "BIGINT", "When the stream reached its start."),
        Column("device_end_ns", "BIGINT", "When the stream reached its end."),
        Column("op_count", "BIGINT", "Ops in its device interval, else launched under the range."),
        Column("op_time_ns", "BIGINT", "The sum of those ops' durations."),
    ),
)
