"""msproftx and mstx markers, in the current layout and the five before it."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from pipeline.formats.layout import Records, layout
from pipeline.formats.msprof.host.header import ADDITIONAL_SIZE, MAGIC, HostFiles

KIND = "additional.msproftx"
KINDS = ("marker", "push/pop", "start/end", "marker_ex")
MARKER, PUSH_POP, START_END, MARKER_EX = range(4)

_SHARED: dict[str, tuple[int, Any]] = {
    "magic": (0, "<u2"),
    "level": (2, "<u2"),
    "is_mstx": (24, "<u2"),
    "segment": (26, "<u2"),
    "process_id": (36, "<u4"),
    "thread": (40, "<u4"),
    "category": (44, "<u4"),
    "event": (48, "<u4"),
    "payload_type": (52, "<i4"),
    "payload_value": (56, "<u8"),
    "time": (64, "<i8"),
    "end": (72, "<i8"),
    "mark_id": (80, "<u8"),
}
STAMP = layout(ADDITIONAL_SIZE, **_SHARED, domain=(88, "<u8"), message=(100, "S156"))
STAMP_WITHOUT_DOMAIN = layout(ADDITIONAL_SIZE, **_SHARED, message=(92, "S128"))

_HEADERLESS: dict[str, tuple[int, Any]] = {
    "magic": (0, "<u2"),
    "process_id": (4, "<u4"),
    "thread": (8, "<u4"),
    "category": (12, "<u4"),
    "event": (16, "<u4"),
    "payload_type": (20, "<i4"),
    "payload_value": (24, "<u8"),
    "time": (32, "<i8"),
    "end": (40, "<i8"),
    "message": (52, "S128"),
}
PADDED_STAMP, UNPADDED_STAMP = layout(256, **_HEADERLESS), layout(180, **_HEADERLESS)
_EX: dict[str, tuple[int, Any]] = {
    "magic": (0, "<u2"),
    "process_id": (8, "<u4"),
    "thread": (12, "<u4"),
}
STAMP_EX = layout(
    176,
    **_EX,
    event=(2, "<u2"),
    time=(24, "<i8"),
    end=(32, "<i8"),
    mark_id=(40, "<u8"),
    message=(48, "S128"),
)
MARK_EX = layout(
    160, **_EX, time=(16, "<i8"), end=(16, "<i8"), mark_id=(24, "<u8"), message=(32, "S128")
)

_COLUMNS: dict[str, tuple[type[np.generic], int]] = {
    "is_mstx": (np.bool_, 0),
    "segment": (np.uint16, 0),
    "process_id": (np.uint32, 0),
    "thread": (np.uint32, 0),
    "category": (np.uint32, 0),
    "event": (np.uint32, MARKER_EX),
    "payload_type": (np.int32, 0),
    "payload_value": (np.uint64, 0),
    "time": (np.int64, 0),
    "end": (np.int64, 0),
    "mark_id": (np.uint64, 0),
    "domain": (np.uint64, 0),
}
"""Each column's type, and its value in the layouts that lack it."""


def read_stamps(files: HostFiles, known_hashes: Collection[int]) -> Iterator[pl.DataFrame]:
    """One row per record, with the message still as bytes: a long one is cut inside characters."""
    current: np.dtype[np.void] | None = None
    for block in files.folder.blocks(KIND, STAMP, MAGIC):
        if len(block.records):
            current = current or _current_or_previous(block.records, known_hashes)
            yield _columns(block.records.view(current))
    old_files = {"Msprof.msproftx_ex": STAMP_EX, "Msprof.mark_ex": MARK_EX}
    for kind, record in (old_files | {"Msprof.msproftx": _padded_or_not(files)}).items():
        for block in files.folder.blocks(kind, record, MAGIC):
            if len(block.records):
                yield _columns(block.records).with_columns(is_mstx=kind in old_files)


def _columns(records: Records) -> pl.DataFrame:
    present = records.dtype.names or ()
    columns = {
        name: records[name].astype(dtype)
        if name in present
        else np.full(len(records), absent, dtype)
        for name, (dtype, absent) in _COLUMNS.items()
    }
    # Arrow cuts each message at its first NUL, after which there is junk.
    return pl.DataFrame(columns | {"message": pl.Series(pa.array(records["message"], pa.binary()))})


def _current_or_previous(records: Records, known_hashes: Collection[int]) -> np.dtype[np.void]:
    """No field says which it is. In the previous layout, text begins where the domain now lies."""
    if any(domain in known_hashes for domain in np.unique(records["domain"]).tolist()):
        return STAMP
    message_type, first_character = records["domain"] & 0xFFFFFFFF, records["domain"] >> 32 & 0xFF
    has_early_text = (first_character >= ord(" ")) & (message_type <= 1)
    return STAMP_WITHOUT_DOMAIN if has_early_text.mean() > 0.5 else STAMP


def _padded_or_not(files: HostFiles) -> np.dtype[np.void]:
    """Only the place of the second magic number tells the two sizes apart."""
    head = files.folder.head("Msprof.msproftx", UNPADDED_STAMP.itemsize + 2)
    is_unpadded = head[UNPADDED_STAMP.itemsize :] in (b"", MAGIC.to_bytes(2))
    return UNPADDED_STAMP if is_unpadded else PADDED_STAMP
