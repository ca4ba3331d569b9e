"""task_memory_info and static_op_mem: the memory that ops take as they run, or by plan."""

import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.formats.layout import fields
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host.header import ADDITIONAL_SIZE, MAGIC, NO_ID, host_layout

EVENT_KIND, PLAN_KIND = "additional.task_memory_info", "additional.static_op_mem"
MEMORY_EVENT = host_layout(
    ADDITIONAL_SIZE,
    address=(24, "<u8"),
    size_bytes=(32, "<i8"),
    name=(40, "<u8"),
    allocated_bytes=(48, "<i8"),
    reserved_bytes=(56, "<i8"),
    device_id=(64, "<i4"),
)
PLANNED_BLOCK = host_layout(
    ADDITIONAL_SIZE,
    size_bytes=(24, "<i8"),
    name=(32, "<u8"),
    first_node=(40, "<i8"),
    last_node=(48, "<i8"),
    graph_bytes=(56, "<i8"),
    parent_name=(64, "<u8"),
    graph_id=(72, "<u4"),
)
_NEVER_FREED = NO_ID - 1


def write_memory(context: Context) -> None:
    host, spell, decoded = context.host, context.names.spell, context.decoded
    if host.folder.has(EVENT_KIND):
        names = ("address", "size_bytes", "name", "allocated_bytes", "reserved_bytes", "device_id")
        for events in map(Arrays.frame, host.arrays(EVENT_KIND, MEMORY_EVENT, *names)):
            time_ns = context.metadata.clock.to_ns(events["time"])
            rows = events.with_columns(spell(events["name"]), thread_id="thread", time_ns=time_ns)
            decoded.write("memory_events", rows)
    if host.folder.has(PLAN_KIND):
        # A plan has no use for its header's time, so that is not checked.
        for block in host.folder.blocks(PLAN_KIND, PLANNED_BLOCK, MAGIC):
            plan = fields(
                block.records,
                *("size_bytes", "name", "first_node", "last_node"),
                *("graph_bytes", "parent_name", "graph_id"),
            ).frame()
            rows = plan.with_columns(
                spell(plan["name"]),
                spell(plan["parent_name"]),
                pl.when(pl.col("last_node").is_between(0, _NEVER_FREED, "left")).then("last_node"),
                pl.when(pl.col("graph_id") != NO_ID).then("graph_id"),
            )
            decoded.write("static_memory", rows)
