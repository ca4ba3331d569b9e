"""Tables of what else is known of ops and tasks: fusions, copies, memory and AI CPU phases."""

from pipeline.schema.table import (
    DEVICE_ID,
    INTERVAL,
    MODEL_ID,
    STREAM_ID,
    TASK_ID,
    THREAD_ID,
    Column,
    Table,
)

FUSIONS = Table(
    "fusions",
    "fused op that a model reported as it loaded",
    (
        Column("fusion_id", "BIGINT", "The fusion's number within the capture."),
        MODEL_ID,
        Column("name", "VARCHAR", "The fused op's name in ops."),
        Column("original_ops", "VARCHAR", "The ops that it replaces, joined by semicolons."),
        Column("original_op_count", "INTEGER", "How many those are."),
        Column("input_bytes", "BIGINT", "The size of its inputs."),
        Column("output_bytes", "BIGINT", "The size of its outputs."),
        Column("weight_bytes", "BIGINT", "The size of its weights."),
        Column("workspace_bytes", "BIGINT", "The size of its workspace."),
        Column("total_bytes", "BIGINT", "All its memory."),
    ),
    is_summary=True,
)

MEMORY_COPIES = Table(
    "memory_copies",
    "execution of an asynchronous copy task",
    (
        DEVICE_ID,
        MODEL_ID,
        STREAM_ID,
        TASK_ID,
        Column("direction", "VARCHAR", "Such as host to device; NULL if the host did not say."),
        Column("size_bytes", "BIGINT", "Bytes moved by this task; a large copy takes several."),
        Column("received_ns", "BIGINT", "When the scheduler got it, if that timed the copy."),
        *INTERVAL,
    ),
)

MEMORY_EVENTS = Table(
    "memory_events",
    "allocation or release of memory for an op",
    (
        DEVICE_ID,
        THREAD_ID,
        Column("name", "VARCHAR", "The op."),
        Column("time_ns", "BIGINT", "When the host did it."),
        Column("address", "UBIGINT", "Where the block begins."),
        Column("size_bytes", "BIGINT", "The block's size; negative for a release."),
        Column("allocated_bytes", "BIGINT", "All that the pool had handed out afterwards."),
        Column("reserved_bytes", "BIGINT", "All that the pool held afterwards."),
    ),
)

STATIC_MEMORY = Table(
    "static_memory",
    "block of memory that a static graph plans for an op",
    (
        Column("graph_id", "BIGINT", "GE's id for the graph; joins to models."),
        Column("name", "VARCHAR", "The op; NULL in the row that gives only the graph's total."),
        Column("parent_name", "VARCHAR", "The dynamic op that the graph belongs to, if any."),
        Column("size_bytes", "BIGINT", "The block's size."),
        Column("first_node", "BIGINT", "The place in the graph's order from which it is in use."),
        Column("last_node", "BIGINT", "The place until which it is; NULL if it is never freed."),
        Column("graph_bytes", "BIGINT", "All the memory that the graph plans."),
    ),
)

AI_CPU_TASKS = Table(
    "ai_cpu_tasks",
    "kernel execution that the AI CPU timed itself",
    (
        Column("op_id", "BIGINT", "The execution, if the record can be tied to one; joins to ops."),
        DEVICE_ID,
        STREAM_ID,
        TASK_ID,
        *INTERVAL,
        Column("compute_ns", "BIGINT", "Time spent computing."),
        Column("copy_ns", "BIGINT", "Time spent copying the results."),
        Column("dispatch_ns", "BIGINT", "Time spent handing it to a thread."),
        Column("total_ns", "BIGINT", "From its submission to the AI CPU until that was done."),
    ),
)
