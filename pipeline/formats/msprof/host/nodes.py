"""The records that describe a launched op: its type, attributes and sub-task contexts."""

from collections.abc import Iterator

import numpy as np

from pipeline.columnar.arrays import Arrays
from pipeline.formats.layout import fields
from pipeline.formats.msprof.host.header import (
    ADDITIONAL_SIZE,
    COMPACT_SIZE,
    HostFiles,
    host_layout,
)

BASIC_KIND = "compact.node_basic_info"
BASIC_INFO = host_layout(
    COMPACT_SIZE,
    name=(24, "<u8"),
    op_task_type=(32, "<u4"),
    op_type=(36, "<u8"),
    op_blocks=(44, "<u4"),
    op_flag=(48, "<u4"),
)
ATTRIBUTE_KIND = "compact.node_attr_info"
ATTRIBUTE_INFO = host_layout(COMPACT_SIZE, name=(24, "<u8"), attributes=(36, "<u8"))
CONTEXT_KIND = "additional.context_id_info"
CONTEXT_INFO = host_layout(
    ADDITIONAL_SIZE, name=(24, "<u8"), count=(32, "<u4"), contexts=(36, ("<u4", 55))
)

BASIC_FIELDS = ("name", "op_task_type", "op_type", "op_blocks", "op_flag")
TASK_TYPES = dict(enumerate((
    "AI_CORE", "AI_CPU", "AI_VECTOR_CORE", "WRITE_BACK", "MIX_AIC", "MIX_AIV", "FFTS_PLUS",
    "DSA_SQE", "DVPP", "COMMUNICATION", "FUSION", "INVALID",
)))  # fmt: skip


def read_basic_info(files: HostFiles) -> Iterator[Arrays]:
    for block in files.blocks(BASIC_KIND, BASIC_INFO):
        is_static = np.full(len(block.records), block.is_unaging)
        yield fields(block.records, "thread", "time", *BASIC_FIELDS, is_static=is_static)


def read_attributes(files: HostFiles) -> Iterator[Arrays]:
    return files.arrays(ATTRIBUTE_KIND, ATTRIBUTE_INFO, "attributes")


def read_contexts(files: HostFiles) -> Iterator[Arrays]:
    """Each record's first and last context id. A task has one op, so that range is the op's."""
    for block in files.blocks(CONTEXT_KIND, CONTEXT_INFO):
        records = block.records
        contexts = records["contexts"][:, : records["count"].max(initial=1)]
        is_used = np.arange(contexts.shape[1]) < records["count"][:, None]
        contexts = np.where(is_used, contexts, contexts[:, :1]).astype(np.int32)
        yield fields(
            records,
            *("thread", "time", "level"),
            first_context=contexts.min(axis=1),
            last_context=contexts.max(axis=1),
        ).filter(records["count"] > 0)
