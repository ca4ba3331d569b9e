"""Rows that arrive in any order and are read back a stretch of time at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from uuid import uuid4

import numpy as np
import polars as pl

from pipeline.columnar.keys import Ints, ints

EARLIEST, LATEST = -(2**62), 2**62
_SAMPLE_STRIDE = 64


@dataclass(frozen=True)
class _Block:
    first: int
    last: int
    rows: pl.DataFrame | Path

    def load(self) -> pl.DataFrame:
        if isinstance(self.rows, pl.DataFrame):
            return self.rows
        return pl.read_ipc(self.rows.read_bytes())

    def delete(self) -> None:
        if isinstance(self.rows, Path):
            self.rows.unlink()


class Spool:
    """Frames of one schema with an integer `time` column, kept on disk if given a folder."""

    def __init__(self, folder: Path | None, frames: Iterable[pl.DataFrame] = ()) -> None:
        self._folder = folder
        self._blocks: list[_Block] = []
        self._no_rows = pl.DataFrame()
        self.sampled_times: list[Ints] = []
        self.row_count = 0
        for frame in frames:
            self.append(frame)

    def append(self, frame: pl.DataFrame) -> None:
        """Add rows. An empty frame only sets the schema."""
        if not self._no_rows.width:
            self._no_rows = frame.clear()
        if frame.is_empty():
            return
        time = ints(frame["time"])
        rows: pl.DataFrame | Path = frame
        if self._folder:
            rows = self._folder / uuid4().hex
            with rows.open("wb") as file:
                frame.write_ipc(file)
        self._blocks.append(_Block(int(time.min()), int(time.max()), rows))
        self.sampled_times.append(time[::_SAMPLE_STRIDE].copy())
        self.row_count += len(frame)

    def between(
        self, start: int = EARLIEST, stop: int = LATEST, rechunk: bool = True
    ) -> pl.DataFrame:
        """The rows from `start` up to but not including `stop`, in the order of arrival."""
        frames = [
            block.load()
            if start <= block.first and block.last < stop
            else block.load().filter(pl.col("time").is_between(start, stop, "left"))
            for block in self._blocks
            if block.first < stop and block.last >= start
        ]
        return pl.concat(frames, rechunk=rechunk) if frames else self._no_rows

    def blocks(self) -> Iterator[pl.DataFrame]:
        return (block.load() for block in self._blocks)

    def drain(self) -> Iterator[pl.DataFrame]:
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


def stretches(spools: Iterable[Spool], rows: int) -> list[tuple[int, int]]:
    """Cut all of time into stretches in each of which the spools hold about `rows` rows."""
    samples = [times for spool in spools for times in spool.sampled_times]
    times = np.sort(np.concatenate(samples)) if samples else np.empty(0, np.int64)
    stride = max(1, rows // _SAMPLE_STRIDE)
    cuts = sorted(set(times[stride::stride].tolist()))
    return list(pairwise([EARLIEST, *cuts, LATEST]))
