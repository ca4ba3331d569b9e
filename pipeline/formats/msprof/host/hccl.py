"""hccl_op_info and hccl_info: what a collective and each of its tasks do."""

from collections.abc import Collection, Iterator

import numpy as np

from pipeline.columnar.arrays import Arrays
from pipeline.formats.layout import fields
from pipeline.formats.msprof.host.header import (
    ADDITIONAL_SIZE,
    COMPACT_SIZE,
    HostFiles,
    host_layout,
)

OP_KIND = "compact.hccl_op_info"
OP_INFO = host_layout(
    COMPACT_SIZE,
    flags=(24, "u1"),
    data_type=(25, "u1"),
    algorithm=(26, "<u8"),
    element_count=(34, "<i8"),
    group=(42, "<u8"),
    # Most of 2024 had the algorithm as a number, which moved the later fields.
    old_algorithm=(26, "<u2"),
    old_element_count=(28, "<i8"),
    old_group=(36, "<u8"),
)
TASK_KIND = "additional.hccl_info"
TASK_INFO = host_layout(
    ADDITIONAL_SIZE,
    name=(24, "<u8"),
    group=(40, "<u8"),
    local_rank=(48, "<u4"),
    remote_rank=(52, "<u4"),
    rank_count=(56, "<u4"),
    plane_id=(64, "<u4"),
    context=(68, "<i4"),
    notify_id=(72, "<u8"),
    size_bytes=(112, "<i8"),
    data_type=(124, "<u4"),
    link_type=(128, "<u4"),
    transport_type=(132, "<u4"),
    rdma_type=(136, "<u4"),
)
TASK_FIELDS = (
    "name", "group", "local_rank", "remote_rank", "rank_count", "plane_id", "context", "notify_id",
    "size_bytes", "data_type", "link_type", "transport_type", "rdma_type",
)  # fmt: skip

MASTER_TYPE = 65537
DATA_TYPES = {
    0: ("INT8", 1), 1: ("INT16", 2), 2: ("INT32", 4), 3: ("FP16", 2), 4: ("FP32", 4),
    5: ("INT64", 8), 6: ("UINT64", 8), 7: ("UINT8", 1), 8: ("UINT16", 2), 9: ("UINT32", 4),
    10: ("FP64", 8), 11: ("BFP16", 2), 12: ("INT128", 16), 14: ("HIF8", 1), 15: ("FP8E4M3", 1),
    16: ("FP8E5M2", 1), 17: ("FP8E8M0", 1),
}  # fmt: skip
"""Name and size in bytes. This is not the numbering of tensor data types."""
TASK_ENUMS = {
    "data_type": {code: name for code, (name, _) in DATA_TYPES.items()},
    "link_type": dict(enumerate((
        "ON_CHIP", "HCCS", "PCIE", "ROCE", "SIO", "HCCS_SW", "STANDARD_ROCE", "UB", "UBoE",
    ))),
    "transport_type": dict(enumerate(("SDMA", "RDMA", "LOCAL", "UB", "ROCE"))),
    "rdma_type": dict(enumerate(("RDMA_SEND_NOTIFY", "RDMA_SEND_PAYLOAD"))),
}  # fmt: skip
_PHASES = dict(
    enumerate(("NONE", "MESH", "RING", "NB", "HD", "NHR", "PIPELINE", "PAIRWISE", "STAR"))
)


def read_op_info(files: HostFiles, known_hashes: Collection[int]) -> Iterator[Arrays]:
    """No field tells the two layouts apart, so the one whose group has a name is taken."""
    for block in files.blocks(OP_KIND, OP_INFO):
        records = block.records
        old_groups = [each for each in np.unique(records["old_group"]) if each in known_hashes]
        is_old = np.isin(records["old_group"], np.array(old_groups, np.uint64))
        chosen = {
            name: np.where(is_old, records[f"old_{name}"], records[name])
            for name in ("algorithm", "element_count", "group")
        }
        yield fields(records, "thread", "time", "flags", "data_type", is_old=is_old, **chosen)


def read_task_info(files: HostFiles) -> Iterator[Arrays]:
    return files.arrays(TASK_KIND, TASK_INFO, *TASK_FIELDS)


def old_algorithm_name(code: int) -> str:
    """Every four bits of the old layout's number are one phase."""
    phases = [code >> shift & 15 for shift in range(0, 16, 4)]
    return "-".join(_PHASES.get(phase, str(phase)) for phase in phases if phase) or "NONE"
