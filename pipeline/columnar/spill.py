"""Frames that wait on disk."""

from pathlib import Path
from typing import Generic
from uuid import uuid4

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays, Frame


class Spilled(Generic[Frame]):
    def __init__(self, frame: Frame, folder: Path) -> None:
        self._path = folder / uuid4().hex
        self._no_rows: Frame = frame.clear()
        self._extents: dict[str, slice] = {}
        with self._path.open("wb") as file:
            if isinstance(frame, pl.DataFrame):
                frame.write_ipc(file)
                return
            # The widest first, so that each column is aligned.
            for name, values in sorted(frame.columns.items(), key=lambda each: -each[1].itemsize):
                self._extents[name] = slice(file.tell(), file.tell() + values.nbytes)
                file.write(np.ascontiguousarray(values).data)

    def load(self) -> Frame:
        """Arrays are mapped, so a column that is not used costs nothing."""
        if isinstance(self._no_rows, pl.DataFrame):
            return pl.read_ipc(self._path.read_bytes())
        data, columns = np.asarray(np.memmap(self._path, mode="r")), self._no_rows.columns
        return Arrays(
            {name: data[self._extents[name]].view(columns[name].dtype) for name in columns}
        )

    def delete(self) -> None:
        self._path.unlink()
