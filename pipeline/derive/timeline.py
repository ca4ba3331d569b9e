"""A device's ops in time order, a window at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.keys import sort_by
from pipeline.columnar.spool import Spool, stretches

_ROWS_PER_OP = 2
"""An op in a window takes about as much memory as this many raw records in a part."""


class Window(NamedTuple):
    start: int
    stop: int
    ops: Arrays
    """The ops that run in the window, by start, so those carried over from earlier come first."""


@dataclass(frozen=True)
class Timeline:
    """Rows as `pipeline.decoded.timeline_rows` makes them."""

    device_id: int | None
    rows: Spool[Arrays]
    part_rows: int

    def extent(self) -> range:
        """From the first op's start to the last op's end."""
        blocks = [(ops["time"].min(), ops["end"].max()) for ops in self.rows.blocks()]
        return range(np.min(blocks), np.max(blocks)) if blocks else range(0)

    def in_order(self, *columns: str) -> Iterator[Arrays]:
        """Some columns of each op, once, by start."""
        for stretch in self._stretches():
            pieces = (each.select("time", *columns) for each in self.rows.pieces(*stretch))
            yield sort_by(concat(pieces), "time")

    def windows(self) -> Iterator[Window]:
        """Each op in every window that it reaches into."""
        running: list[Arrays] = []
        for start, stop in self._stretches():
            ops = sort_by(concat([*running, *self.rows.pieces(start, stop)]), "time")
            yield Window(start, stop, ops)
            running = [ops.filter(ops["end"] > stop)]

    def _stretches(self) -> list[tuple[int, int]]:
        return stretches([self.rows], self.part_rows // _ROWS_PER_OP)
