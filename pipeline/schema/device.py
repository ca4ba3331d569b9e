"""Tables of what ran on the device."""

from pipeline.schema.table import (
    DEVICE_ID,
    INTERVAL,
    MODEL_ID,
    OP_ID,
    STREAM_ID,
    TASK_ID,
    Column,
    Table,
)

OPERATOR_ID = Column("operator_id", "INTEGER", "What ran; joins to operators within the capture.")
_CONTEXT_ID = Column("context_id", "INTEGER", "The sub-task's number within its task.")
_CALL_ID = Column("call_id", "BIGINT", "The call that launched it; joins to api_calls.")
_LAUNCH_NS = Column("launch_ns", "BIGINT", "When the host submitted it; NULL in a replayed graph.")

_DESCRIPTION = (
    Column("name", "VARCHAR", "The op's name, or its hash id if that has no text."),
    Column("op_type", "VARCHAR", "The operator's type, such as MatMulV2; NULL at level 0."),
    Column("task_type", "VARCHAR", "What ran it: AI_CORE, AI_VECTOR_CORE, COMMUNICATION, ..."),
    Column("is_communication", "BOOLEAN", "Whether its time counts as communication."),
    Column("op_state", "VARCHAR", "static if it was described when its model loaded, or dynamic."),
    Column("block_count", "INTEGER", "Blocks launched on the main kind of core."),
    Column("mix_block_count", "INTEGER", "Blocks that a MIX op launched on the other kind."),
    Column("is_hf32", "BOOLEAN", "Whether it may compute in HF32."),
    Column("input_shapes", "VARCHAR", "Dimensions joined by commas, tensors by semicolons."),
    Column("input_dtypes", "VARCHAR", "The inputs' data types, joined by semicolons."),
    Column("input_formats", "VARCHAR", "The inputs' memory formats, joined by semicolons."),
    Column("output_shapes", "VARCHAR", "As input_shapes, for the outputs."),
    Column("output_dtypes", "VARCHAR", "As input_dtypes, for the outputs."),
    Column("output_formats", "VARCHAR", "As input_formats, for the outputs."),
    Column("attributes", "VARCHAR", "The operator's attributes, as recorded from level 2."),
)

OPERATORS = Table(
    "operators",
    "distinct op: a name with its type, shapes and blocks",
    (OPERATOR_ID, *_DESCRIPTION),
    is_summary=True,
)

OPS = Table(
    "ops",
    "execution of an operator, collectives and subscription records included",
    (
        Column("op_id", "BIGINT", "The execution's number within the capture."),
        DEVICE_ID,
        MODEL_ID,
        STREAM_ID,
        TASK_ID,
        _CONTEXT_ID,
        OPERATOR_ID,
        *_DESCRIPTION,
        *INTERVAL,
        _CALL_ID,
        Column("launch_thread_id", "BIGINT", "The host thread that launched it."),
        _LAUNCH_NS,
        Column(
            "launch_latency_ns",
            "BIGINT",
            "From launch_ns to its start; negative where clocks disagree.",
        ),
    ),
)

TASKS = Table(
    "tasks",
    "device task of any kind; a MIX kernel is timed by its sub-task",
    (
        DEVICE_ID,
        MODEL_ID,
        STREAM_ID,
        TASK_ID,
        Column("op_id", "BIGINT", "The op that it is, if it is exactly one; joins to ops."),
        Column("kernel_name", "VARCHAR", "The kernel's binary name, which is not the op's name."),
        Column("task_type", "VARCHAR", "The op's task type, else host_type, else the device's."),
        Column("host_type", "VARCHAR", "The runtime's type for it; NULL if no launch was found."),
        *INTERVAL,
        Column("call_id", "BIGINT", "The call that launched it, unless ops has that."),
        Column("launch_ns", "BIGINT", "When the host submitted it, unless ops has that."),
    ),
)

SUBTASKS = Table(
    "subtasks",
    "FFTS+ sub-task, other than the one that times a MIX kernel",
    (
        DEVICE_ID,
        STREAM_ID,
        TASK_ID,
        _CONTEXT_ID,
        Column("task_type", "VARCHAR", "The device's type for it, such as SDMA."),
        *INTERVAL,
    ),
)

COLLECTIVES = Table(
    "collectives",
    "execution of an HCCL collective",
    (
        OP_ID,
        DEVICE_ID,
        Column("name", "VARCHAR", "Its name in ops."),
        Column("op_type", "VARCHAR", "The collective, such as hcom_allReduce_."),
        Column("group_name", "VARCHAR", "The communication group."),
        Column("sequence", "BIGINT", "Its place among the group's launches, from 0."),
        Column("execution", "BIGINT", "Which execution of that launch it is, from 1."),
        Column("rank_count", "INTEGER", "Ranks in the group."),
        Column("algorithm", "VARCHAR", "The algorithm's phases."),
        Column("data_type", "VARCHAR", "The type of the elements."),
        Column("element_count", "BIGINT", "Elements that this rank passed."),
        Column("size_bytes", "BIGINT", "The size of those elements."),
        Column("is_relay", "BOOLEAN", "Whether it borrowed another device's link."),
        Column("is_retry", "BOOLEAN", "Whether it was run again after a fault."),
        *INTERVAL,
        Column("exposed_ns", "BIGINT", "The part of it in which the device computed nothing."),
    ),
)

COMMUNICATION_GROUPS = Table(
    "communication_groups",
    "communication group that a device took part in",
    (
        DEVICE_ID,
        Column("group_name", "VARCHAR", "The group."),
        Column("rank_count", "INTEGER", "Ranks in it."),
    ),
    is_summary=True,
)

COMMUNICATION_TASKS = Table(
    "communication_tasks",
    "task or sub-task of a collective",
    (
        OP_ID,
        DEVICE_ID,
        STREAM_ID,
        TASK_ID,
        _CONTEXT_ID,
        Column("name", "VARCHAR", "What it does, such as Memcpy or Notify_Wait."),
        Column("is_master", "BOOLEAN", "Whether it is on the main stream, which times the op."),
        Column("plane_id", "BIGINT", "The communication plane."),
        Column("local_rank", "BIGINT", "This rank within the group."),
        Column("remote_rank", "BIGINT", "The peer's rank within the group."),
        Column("notify_id", "UBIGINT", "The notification that it records or waits for."),
        Column("size_bytes", "BIGINT", "Bytes moved."),
        Column("data_type", "VARCHAR", "The type of the elements."),
        Column("link_type", "VARCHAR", "The link, such as HCCS or ROCE."),
        Column("transport_type", "VARCHAR", "The engine, such as SDMA or RDMA."),
        Column("rdma_type", "VARCHAR", "What an RDMA task sends."),
        *INTERVAL,
    ),
)

MODELS = Table(
    "models",
    "model on a device",
    (
        DEVICE_ID,
        Column("model_id", "BIGINT", "The id that loading gave it; ids change between runs."),
        Column("name", "VARCHAR", "Its name; ACL graphs have none."),
        Column("graph_id", "BIGINT", "GE's id for its graph."),
        Column("load_ns", "BIGINT", "How long the host took to load it."),
    ),
    is_summary=True,
)
