"""Records about graphs: the names of models, and what ACL graphs captured."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.column import Ints
from pipeline.columnar.intervals import expand_ranges
from pipeline.formats.layout import Records, fields, layout, records_at
from pipeline.formats.msprof.framing import chained_offsets
from pipeline.formats.msprof.host.header import (
    ADDITIONAL_SIZE,
    COMPACT_SIZE,
    MAGIC,
    HostFiles,
    host_layout,
)
from pipeline.formats.msprof.host.nodes import BASIC_FIELDS
from pipeline.formats.msprof.host.tensors import SLOT_WORDS, TensorLists
from pipeline.formats.msprof.slices import DAMAGED_RECORDS

MODEL_NAME_KIND = "additional.graph_id_map"
MODEL_NAME = host_layout(ADDITIONAL_SIZE, name=(24, "<u8"), graph_id=(32, "<u4"), model=(36, "<u4"))
GRAPH_STREAM_KIND = "compact.capture_stream_info"
GRAPH_STREAM = host_layout(
    COMPACT_SIZE,
    status=(24, "<u2"),
    stream=(26, "<u2"),
    original_stream=(28, "<u2"),
    model=(30, "<u2"),
    device=(32, "<u2"),
)
WIDE_GRAPH_STREAM = host_layout(
    COMPACT_SIZE,
    device=(24, "<u2"),
    status=(26, "u1"),
    stream=(28, "<u4"),
    original_stream=(32, "<u4"),
    model=(36, "<u4"),
)
GRAPH_OP = host_layout(
    88,
    model=(24, "<u4"),
    device=(28, "<u4"),
    stream=(32, "<u4"),
    task=(36, "<u4"),
    op_task_type=(40, "<u4"),
    op_blocks=(44, "<u4"),
    name=(48, "<u8"),
    op_type=(56, "<u8"),
    attributes=(64, "<u8"),
    op_flag=(80, "<u4"),
    tensor_count=(84, "<u4"),
)
_SLOT = layout(4 * SLOT_WORDS, words=(0, ("<u4", SLOT_WORDS)))
_HEADER_SIZE = 24
_CREATED = 0


def read_model_names(files: HostFiles) -> Arrays:
    return files.read(MODEL_NAME_KIND, MODEL_NAME, "name", "graph_id", "model")


def read_graph_streams(files: HostFiles) -> pl.DataFrame | None:
    """When each stream began to capture an ACL graph, and when that graph was destroyed."""
    names = ("device", "stream", "model", "status")
    narrow = files.read(GRAPH_STREAM_KIND, GRAPH_STREAM, *names)
    wide = files.read(f"{GRAPH_STREAM_KIND}_v2", WIDE_GRAPH_STREAM, *names)
    if not len(narrow) and not len(wide):
        return None
    records = concat([narrow, wide]).frame()
    records = records.cast({"stream": pl.UInt16, "model": pl.Int64}, strict=False).sort("time")
    destroyed = records.filter(pl.col("status") != _CREATED).select("device", "model", until="time")
    return records.filter(pl.col("status") == _CREATED).join_asof(
        destroyed,
        left_on="time",
        right_on="until",
        by=["device", "model"],
        strategy="forward",
        check_sortedness=False,
    )


def read_graph_ops(files: HostFiles, tensors: TensorLists) -> pl.DataFrame | None:
    """The ops of graphs that were captured before profiling began, by device, stream and task."""
    frames = [
        _decode_graph_ops(np.frombuffer(content, np.uint8), kind, files, tensors)
        for kind in ("additional.capture_op_info", "variable.capture_op_info")
        for content in files.folder.contents(kind)
    ]
    return pl.concat(frames) if frames else None


def _decode_graph_ops(
    data: NDArray[np.uint8],
    kind: str,
    files: HostFiles,
    tensors: TensorLists,
) -> pl.DataFrame:
    size = len(data)
    # A record that is cut short still shows where the one before it ends, so it needs a header.
    data = np.pad(data, (0, GRAPH_OP.itemsize))
    offsets = np.flatnonzero(np.ndarray(size, "<u2", data, 0, (1,)) == MAGIC)

    def sizes_of(records: Records) -> Ints:
        if kind.startswith("additional"):
            return np.full(len(records), ADDITIONAL_SIZE)
        return np.maximum(records["length"].astype(np.int64) + _HEADER_SIZE, GRAPH_OP.itemsize)

    offsets = chained_offsets(offsets, sizes_of(records_at(data, offsets, GRAPH_OP)), size)
    records = records_at(data, offsets, GRAPH_OP)
    sizes = sizes_of(records)
    files.folder.report(DAMAGED_RECORDS, -(-(size - int(sizes.sum())) // 256), kind)

    counts = np.minimum(records["tensor_count"], (sizes - GRAPH_OP.itemsize) // _SLOT.itemsize)
    owner, slot = expand_ranges(np.zeros(len(records), np.int64), counts)
    slots = records_at(data, offsets[owner] + GRAPH_OP.itemsize + slot * _SLOT.itemsize, _SLOT)
    pieces = tensors.add_pieces(slots["words"][:, None, :], np.ones(len(slots), np.uint32))
    lists = np.zeros(len(records), np.uint64)
    lists[counts > 0] = tensors.add_lists(owner, pieces)
    names = ("device", "stream", "task", "model", "attributes", *BASIC_FIELDS)
    return (
        fields(records, *names, tensors=lists)
        .frame()
        .cast({"device": pl.UInt16, "stream": pl.UInt16, "model": pl.Int64}, strict=False)
    )
