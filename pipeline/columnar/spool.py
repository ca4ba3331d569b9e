"""Rows that arrive in any order and are read back a stretch of time at a time."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic

import numpy as np

from pipeline.columnar.arrays import Frame, concat
from pipeline.columnar.column import Ints, ints
from pipeline.columnar.spill import Spilled

EARLIEST, LATEST = -(2**62), 2**62
_SAMPLE_STRIDE = 64


class _Block(Generic[Frame]):
    def __init__(self, frame: Frame, folder: Path | None) -> None:
        time = ints(frame["time"])
        self.first, self.last = int(time.min()), int(time.max())
        self._rows: Frame | Spilled[Frame] = Spilled(frame, folder) if folder else frame

    def load(self) -> Frame:
        return self._rows.load() if isinstance(self._rows, Spilled) else self._rows

    def between(self, start: int, stop: int) -> Frame:
        rows = self.load()
        if start <= self.first and self.last < stop:
            return rows
        time = ints(rows["time"])
        is_inside = (time >= start) & (time < stop)
        first, count = int(is_inside.argmax()), int(np.count_nonzero(is_inside))
        # Rows mostly arrive in time order, and a slice of them needs no copy.
        together = slice(first, first + count)
        return rows[together] if is_inside[together].all() else rows.filter(is_inside)

    def delete(self) -> None:
        if isinstance(self._rows, Spilled):
            self._rows.delete()


class Spool(Generic[Frame]):
    """Frames of one schema with an integer `time` column, kept on disk if given a folder."""

    def __init__(self, folder: Path | None, frames: Iterable[Frame] = ()) -> None:
        self._folder = folder
        self._blocks: list[_Block[Frame]] = []
        self._no_rows: list[Frame] = []
        self.sampled_times: list[Ints] = []
        self.row_count = 0
        for frame in frames:
            self.append(frame)

    def append(self, frame: Frame) -> None:
        """Add rows. An empty frame only sets the schema."""
        self._no_rows = self._no_rows or [frame.clear()]
        if not len(frame):
            return
        self._blocks.append(_Block(frame, self._folder))
        self.sampled_times.append(ints(frame["time"])[::_SAMPLE_STRIDE].copy())
        self.row_count += len(frame)

    def between(self, start: int = EARLIEST, stop: int = LATEST) -> Frame:
        """The rows from `start` up to but not including `stop`, in the order of arrival."""
        return concat(self.pieces(start, stop))

    def pieces(self, start: int, stop: int) -> list[Frame]:
        """The same rows, not yet put together. There is a piece as soon as there is a schema."""
        pieces = [
            block.between(start, stop)
            for block in self._blocks
            if block.first < stop and block.last >= start
        ]
        return pieces or list(self._no_rows)

    def blocks(self) -> Iterator[Frame]:
        return (block.load() for block in self._blocks)

    def drain(self) -> Iterator[Frame]:
        """The blocks, each forgotten as it is handed out."""
        while self._blocks:
            block = self._blocks.pop(0)
            yield block.load()
            block.delete()

    def release(self, before: int = LATEST) -> None:
        """Forget the blocks that lie wholly before a time."""
        for block in self._blocks:
            if block.last < before:
                block.delete()
        self._blocks = [block for block in self._blocks if block.last >= before]


def stretches(spools: Iterable[Spool[Any]], rows: int) -> list[tuple[int, int]]:
    """Cut all of time into stretches in each of which the spools hold about `rows` rows.

    The first is shorter, so that the threads that wait for it get work sooner.
    """
    samples = [times for spool in spools for times in spool.sampled_times]
    if not samples:
        return []
    times = np.sort(np.concatenate(samples))
    stride = max(1, rows // _SAMPLE_STRIDE)
    cuts = sorted(set(times[stride // 4 + 1 :: stride].tolist()))
    return list(pairwise([EARLIEST, *cuts, LATEST]))
