"""Tables of steps, and the summaries that keep questions across many runs fast."""

from pipeline.schema.device import OPERATOR_ID
from pipeline.schema.table import DEVICE_ID, INTERVAL, MODEL_ID, STREAM_ID, Column, Table

_SERIES = (
    DEVICE_ID,
    Column("source", "VARCHAR", "model, user, framework, aclgraph or inferred. Never add two."),
    MODEL_ID,
)
_STEP = Column("step", "BIGINT", "The step's number within its source and model, from 1.")
_IS_BEST = Column("is_best", "BOOLEAN", "Whether reports use this source for the device.")
_COSTS = (
    Column("is_communication", "BOOLEAN", "Whether these ops are communication."),
    Column("op_count", "BIGINT", "Ops that started in it."),
    Column("op_time_ns", "BIGINT", "The sum of their durations."),
    Column(
        "own_ns",
        "BIGINT",
        "Their share of the busy time. An overlap goes to compute, then to the earlier op, "
        "so own_ns and the idle time add up to the duration.",
    ),
)
_SPLIT = (
    Column("op_count", "BIGINT", "Ops that started in it; of its model only, if it has one."),
    Column("op_time_ns", "BIGINT", "The sum of their durations."),
    Column("compute_ns", "BIGINT", "Time in which a compute op ran."),
    Column("communication_ns", "BIGINT", "Time in which a collective ran."),
    Column("overlap_ns", "BIGINT", "Time in which both ran."),
    Column("idle_ns", "BIGINT", "Time in which neither ran."),
)

STEPS = Table(
    "steps",
    "step, from each source that has any",
    (
        *_SERIES,
        _STEP,
        Column("label", "VARCHAR", "The source's own name for it, such as ProfilerStep#5."),
        *INTERVAL,
        *_SPLIT,
        Column("forward_start_ns", "BIGINT", "When the forward pass began, if tagged."),
        Column("backward_end_ns", "BIGINT", "When the backward pass ended, if tagged."),
        Column("is_warmup", "BOOLEAN", "Whether it is a leading step that comparisons leave out."),
        _IS_BEST,
        Column("evidence", "VARCHAR", "Why an inferred step is taken to be one."),
    ),
    is_summary=True,
)

STEP_MARKS = Table(
    "step_marks",
    "record of the device's step trace",
    (
        DEVICE_ID,
        MODEL_ID,
        STREAM_ID,
        Column("tag", "INTEGER", "0, 1: run; 2, 3: FP, BP; 4: loop; from 10000: all-reduce, ..."),
        Column("index_id", "UBIGINT", "The iteration number that the record carries."),
        Column("time_ns", "BIGINT", "When the stream reached it."),
    ),
)

STEP_COSTS = Table(
    "step_costs",
    "step and op type",
    (*_SERIES, _STEP, Column("op_type", "VARCHAR", "The op type, or else the name."), *_COSTS),
)

OPERATOR_COSTS = Table(
    "operator_costs",
    "series of steps and operator, summed over the steps that are not warm-up",
    (*_SERIES, OPERATOR_ID, *_COSTS),
    is_summary=True,
)

OPERATOR_TIMES = Table(
    "operator_times",
    "device, model and operator, over the whole capture",
    (
        DEVICE_ID,
        MODEL_ID,
        OPERATOR_ID,
        Column("op_count", "BIGINT", "Executions."),
        Column("op_time_ns", "BIGINT", "The sum of their durations."),
        Column("first_start_ns", "BIGINT", "When the first began."),
        Column("first_duration_ns", "BIGINT", "How long the first took; it often warms caches."),
    ),
    is_summary=True,
)

GAPS = Table(
    "gaps",
    "stretch of 5 µs or more in which a device ran no op, within its span or its steps",
    (
        DEVICE_ID,
        Column("gap_id", "BIGINT", "The gap's number on its device, in time order."),
        *INTERVAL,
        Column("operator_id", "INTEGER", "The op that ended it; NULL after the last op."),
        Column("stream_id", "INTEGER", "That op's stream."),
        Column("launch_ns", "BIGINT", "When the host submitted that op; NULL in a replayed graph."),
    ),
)

DEVICE_TIMES = Table(
    "device_times",
    "device, from its first op's start to its last op's end",
    (DEVICE_ID, *INTERVAL, *_SPLIT),
    is_summary=True,
)
