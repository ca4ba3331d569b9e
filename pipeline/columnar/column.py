"""Single columns, between NumPy and Polars. A row number of -1 stands for no row."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Column = pl.Series | Array


def plain(column: Column) -> Array:
    """A column without nulls as an array."""
    return column.to_numpy() if isinstance(column, pl.Series) else column


def ints(column: Column) -> Ints:
    """A column without nulls as an int64 array, copied only if it has to be."""
    return plain(column).astype(np.int64, copy=False)


def take(column: Column, rows: Ints, missing: int = 0) -> Array:
    """`column[rows]`, with `missing` wherever the row is -1."""
    values = plain(column)
    if not len(values):
        return np.full(len(rows), missing, values.dtype)
    if len(values) <= len(rows):
        return np.concatenate([values, np.full(1, missing, values.dtype)]).take(rows)
    taken: Array = values.take(rows)
    if rows.min(initial=0) < 0:
        taken[rows < 0] = missing
    return taken


def nullable(values: Array, is_known: Bools) -> pl.Series:
    """`values` as a column that is NULL wherever it is not known."""
    column = pl.Series(values)
    return column if is_known.all() else column.set(pl.Series(~is_known), None)


def row_numbers(rows: Ints) -> pl.Series:
    """Row numbers to gather by, in which -1 gives a row of nulls."""
    return nullable(rows.astype(np.uint32), rows >= 0)
