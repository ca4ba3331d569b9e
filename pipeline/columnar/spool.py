"""Rows that arrive in any order and are read back a stretch of time at a time."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, Generic, NamedTuple
from uuid import uuid4

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays, Frame, concat
from pipeline.columnar.keys import Ints, ints

EARLIEST, LATEST = -(2**62), 2**62
_SAMPLE_STRIDE = 64


class _Block(NamedTuple):
    first: int
    last: int
    rows: Any
    """The frame, or the path of its file."""

    def delete(self) -> None:
        if isinstance(self.rows, Path):
            self.rows.unlink()


class Spool(Generic[Frame]):
    """Frames of one schema with an integer `time` column, kept on disk if given a folder."""

    def __init__(self, folder: Path | None, frames: Iterable[Frame] = ()) -> None:
        self._folder = folder
        self._blocks: list[_Block] = []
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
        time = ints(frame["time"])
        rows = self._spill(frame, self._folder) if self._folder else frame
        self._blocks.append(_Block(int(time.min()), int(time.max()), rows))
        self.sampled_times.append(time[::_SAMPLE_STRIDE].copy())
        self.row_count += len(frame)

    def between(self, start: int = EARLIEST, stop: int = LATEST) -> Frame:
        """The rows from `start` up to but not including `stop`, in the order of arrival."""
        return concat(self.pieces(start, stop))

    def pieces(self, start: int, stop: int) -> list[Frame]:
        """The same rows, not yet put together. There is a piece as soon as there is a schema."""
        pieces: list[Frame] = []
        for block in self._blocks:
            if block.first < stop and block.last >= start:
                rows = self._load(block)
                if block.first < start or block.last >= stop:
                    time = ints(rows["time"])
                    rows = rows.filter((time >= start) & (time < stop))
                pieces.append(rows)
        return pieces or list(self._no_rows)

    def blocks(self) -> Iterator[Frame]:
        return map(self._load, self._blocks)

    def drain(self) -> Iterator[Frame]:
        """The blocks, each forgotten as it is handed out."""
        while self._blocks:
            block = self._blocks.pop(0)
            yield self._load(block)
            block.delete()

    def release(self, before: int = LATEST) -> None:
        """Forget the blocks that lie wholly before a time."""
        for block in self._blocks:
            if block.last < before:
                block.delete()
        self._blocks = [block for block in self._blocks if block.last >= before]

    def _spill(self, frame: Frame, folder: Path) -> Path:
        path = folder / uuid4().hex
        with path.open("wb") as file:
            (frame.frame() if isinstance(frame, Arrays) else frame).write_ipc(file)
        return path

    def _load(self, block: _Block) -> Frame:
        rows = block.rows
        if isinstance(rows, Path):
            rows = pl.read_ipc(rows.read_bytes())
            rows = Arrays.of(rows) if isinstance(self._no_rows[0], Arrays) else rows
        frame: Frame = rows
        return frame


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
