"""task_track: one record for each task that the host sends to a stream."""

from collections.abc import Iterator

import numpy as np

from pipeline.columnar.arrays import Arrays
from pipeline.formats.layout import fields
from pipeline.formats.msprof.chips import Chip
from pipeline.formats.msprof.host.header import COMPACT_SIZE, HostFiles, host_layout

KIND = "compact.task_track"
TRACK = host_layout(
    COMPACT_SIZE,
    device=(24, "<u2"),
    stream=(26, "<u2"),
    task=(28, "<u2"),
    flip_number=(30, "<u2"),
    wide_task=(28, "<u4"),
    task_type=(32, "<u4"),
    kernel=(40, "<u8"),
    block_count=(48, "<u2"),
    mix_ratio=(52, "u1"),
)
EXPAND_KIND = "compact.expand_stream_spec"
EXPAND_SPEC = host_layout(COMPACT_SIZE, is_expanded=(24, "u1"))

MAINTENANCE, FLIP = 6, 98
_LENGTH_WITH_KERNEL, _LENGTH_WITH_BLOCKS = 24, 40
_TYPES_WITH_BLOCKS = (0, 66, 108, 109)
_FIRST_DPU = 1 << 12


def read_tracks(files: HostFiles, chip: Chip, flips: list[Arrays]) -> Iterator[Arrays]:
    """The launches; flips are added to `flips`.

    `blocks` has the count in its low half and the mix ratio in its high.
    """
    for block in files.blocks(KIND, TRACK):
        records = block.records
        length = records["length"].copy()
        blocks = np.zeros(len(records), np.uint32)
        if (length == _LENGTH_WITH_BLOCKS).any():
            blocks = records["block_count"] | (records["mix_ratio"] & 7).astype(np.uint32) << 16
            blocks *= (length == _LENGTH_WITH_BLOCKS) & np.isin(
                records["task_type"], _TYPES_WITH_BLOCKS
            )
        tracks = fields(
            records,
            *("thread", "time", "device", "stream", "task_type"),
            task=records["wide_task" if chip.has_wide_ids else "task"].astype(np.uint32),
            kernel=records["kernel"] * (length >= _LENGTH_WITH_KERNEL),
            blocks=blocks,
            is_unaging=np.full(len(records), block.is_unaging),
        )
        is_task = (tracks["task_type"] != MAINTENANCE) & (tracks["device"] < _FIRST_DPU)
        is_flip = is_task & (tracks["task_type"] == FLIP)
        flip_rows = np.flatnonzero(is_flip)
        ids = tracks.select("device", "stream", "task", "time")[flip_rows]
        flips.append(ids.with_columns(flip_number=records["flip_number"][flip_rows]))
        yield tracks.filter(is_task & ~is_flip)


def read_is_expanded(files: HostFiles) -> bool | None:
    """Whether device records pack their ids the newer way; None if the capture does not say."""
    specs = files.read(EXPAND_KIND, EXPAND_SPEC, "is_expanded")
    return bool(specs["is_expanded"][0] == 1) if len(specs) else None
