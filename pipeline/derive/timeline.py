"""A device's ops in time order, a window at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from pipeline.columnar.keys import ints, sort_by
from pipeline.columnar.spool import Spool, stretches

_ROWS_PER_OP = 2
"""An op in a window takes about as much memory as this many raw records in a part."""


@dataclass(frozen=True)
class Window:
    start: int
    stop: int
    ops: pl.DataFrame
    """The ops that run in the window, by start, so those carried over from earlier come first."""


@dataclass(frozen=True)
class Timeline:
    """Rows as `pipeline.decoded.timeline_rows` makes them."""

    device_id: int | None
    rows: Spool
    part_rows: int

    def extent(self) -> range:
        """From the first op's start to the last op's end."""
        blocks = [(ints(ops["time"]).min(), ints(ops["end"]).max()) for ops in self.rows.blocks()]
        return range(np.min(blocks), np.max(blocks)) if blocks else range(0)

    def in_order(self) -> Iterator[Window]:
        """Each op once, in the window in which it starts."""
        for start, stop in stretches([self.rows], self.part_rows // _ROWS_PER_OP):
            yield Window(start, stop, sort_by(self.rows.between(start, stop), "time"))

    def windows(self) -> Iterator[Window]:
        """Each op in every window that it reaches into."""
        running: pl.DataFrame | None = None
        for window in self.in_order():
            ops = window.ops
            if running is not None and len(running):
                ops = pl.concat([running, ops], rechunk=True)
            yield Window(window.start, window.stop, ops)
            running = ops.filter(pl.col("end") > window.stop)
