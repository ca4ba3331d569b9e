"""A frame of plain NumPy arrays, for the stages that every record passes through.

They work on arrays anyway, and a call into Polars costs about 100 µs however few the rows.
"""

from collections.abc import Iterable, Mapping
from typing import TypeVar, overload

import numpy as np
import polars as pl

from pipeline.columnar.column import Array


class Arrays:
    """Named columns of one length, without nulls. The methods are named as in Polars."""

    def __init__(self, columns: Mapping[str, Array] = {}, /, **more: Array) -> None:
        self.columns = {**columns, **more}

    @staticmethod
    def of(frame: pl.DataFrame) -> "Arrays":
        return Arrays({column.name: column.to_numpy() for column in frame})

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame([pl.Series(name, values) for name, values in self.columns.items()])

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @overload
    def __getitem__(self, key: str) -> Array: ...
    @overload
    def __getitem__(self, key: Array | slice) -> "Arrays": ...
    def __getitem__(self, key: str | Array | slice) -> "Array | Arrays":
        """A column by its name, or rows by their numbers."""
        if isinstance(key, str):
            return self.columns[key]
        if isinstance(key, slice):
            return Arrays({name: values[key] for name, values in self.columns.items()})
        return Arrays({name: values.take(key, 0) for name, values in self.columns.items()})

    def filter(self, is_kept: Array) -> "Arrays":
        return self if is_kept.all() else self[np.flatnonzero(is_kept)]

    def clear(self) -> "Arrays":
        return self[np.empty(0, np.int64)]

    def select(self, *names: str, **more: Array) -> "Arrays":
        return Arrays({name: self.columns[name] for name in names}, **more)

    def with_columns(self, **more: Array) -> "Arrays":
        return Arrays(self.columns, **more)


Frame = TypeVar("Frame", Arrays, pl.DataFrame)


def concat(frames: Iterable[Frame]) -> Frame:
    """One or more frames with the same columns, end to end and contiguous."""
    parts = list(frames)
    first, *rest = parts = [each for each in parts if len(each)] or parts[:1]
    if isinstance(first, pl.DataFrame):
        return pl.concat(parts, rechunk=True)
    if not rest:
        return first
    return Arrays({name: np.concatenate([each[name] for each in parts]) for name in first.columns})
