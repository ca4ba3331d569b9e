"""The header that all host records share, and the reading of a kind of them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pipeline.columnar.arrays import Arrays, concat
from pipeline.formats.layout import fields, layout
from pipeline.formats.msprof.slices import IMPOSSIBLE_TIMES, Block, DataFolder

MAGIC = 0x5A5A
COMPACT_SIZE, ADDITIONAL_SIZE = 64, 256
NO_ID = 0xFFFFFFFF

ACL_LEVEL, MODEL_LEVEL, NODE_LEVEL, HCCL_LEVEL, RUNTIME_LEVEL = 20000, 15000, 10000, 5500, 5000
LEVEL_NAMES = {
    30000: "pytorch_tx", 25000: "pta", 20500: "msproftx", ACL_LEVEL: "acl", MODEL_LEVEL: "model",
    NODE_LEVEL: "node", 6000: "aicpu", HCCL_LEVEL: "communication", RUNTIME_LEVEL: "runtime",
}  # fmt: skip


def host_layout(size: int, /, **payload: tuple[int, Any]) -> np.dtype[np.void]:
    return layout(
        size,
        magic=(0, "<u2"),
        level=(2, "<u2"),
        type=(4, "<u4"),
        thread=(8, "<u4"),
        length=(12, "<u4"),
        time=(16, "<i8"),
        **payload,
    )


class HostFiles(NamedTuple):
    folder: DataFolder
    plausible_ticks: range

    def blocks(self, kind: str, record: np.dtype[np.void]) -> Iterator[Block]:
        """The sound records of a kind whose time is possible."""
        for block in self.folder.blocks(kind, record, MAGIC):
            is_possible = within(block.records["time"].copy(), self.plausible_ticks)
            if not is_possible.all():
                self.folder.report(IMPOSSIBLE_TIMES, int((~is_possible).sum()), kind)
                block = block._replace(
                    records=block.records[is_possible], losses=block.losses[is_possible]
                )
            yield block

    def arrays(self, kind: str, record: np.dtype[np.void], *names: str) -> Iterator[Arrays]:
        """The thread, the time and the named fields of those records."""
        return (
            fields(each.records, "thread", "time", *names) for each in self.blocks(kind, record)
        )

    def read(self, kind: str, record: np.dtype[np.void], *names: str) -> Arrays:
        """The same all at once, for kinds with few records."""
        return concat(self.arrays(kind, record, *names))


def within(ticks: np.ndarray[Any, Any], bounds: range) -> np.ndarray[Any, np.dtype[np.bool_]]:
    return (ticks >= bounds.start) & (ticks < bounds.stop)
