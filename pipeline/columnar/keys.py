"""Several integer columns as one sortable key, since one int64 sorts and searches fastest."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.columnar.arrays import Frame

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Column = pl.Series | NDArray[Any]

_KEY_LIMIT = 2**63
_RUN_SAMPLE_STRIDE = 31
_FEW_KEYS = 10_000


def plain(column: Column) -> NDArray[Any]:
    """A column without nulls as an array."""
    return column.to_numpy() if isinstance(column, pl.Series) else column


def ints(column: Column) -> Ints:
    """A column without nulls as an int64 array, copied only if it has to be."""
    return plain(column).astype(np.int64, copy=False)


def row_numbers(rows: Ints) -> pl.Series:
    """Row numbers to gather by, in which -1 gives a row of nulls."""
    return nullable(rows.astype(np.uint32), rows >= 0)


def pack(*tables: Sequence[Column]) -> list[Ints]:
    """A key for each row of each table. Keys compare as the rows do, also across the tables."""
    keys: list[Ints] = []
    key_range, offset = 1, 0
    for columns in zip(*tables, strict=True):
        values = [plain(each) for each in columns]
        low = min((int(each.min()) for each in values if len(each)), default=0)
        value_range = max((int(each.max()) for each in values if len(each)), default=0) - low + 1
        if value_range == 1:
            continue
        if keys and key_range * value_range >= _KEY_LIMIT:
            (keys, key_range), offset = _dense_ranks(_less(keys, offset)), 0
        if key_range * value_range >= _KEY_LIMIT:
            (values, value_range), low = _dense_ranks([ints(each) for each in values]), 0
        if keys:
            for key, digit in zip(keys, values, strict=True):
                key *= value_range
                np.add(key, digit, out=key, dtype=np.int64, casting="unsafe")
            offset = offset * value_range + low
        else:
            keys = [np.subtract(each, low, dtype=np.int64, casting="unsafe") for each in values]
        key_range *= value_range
    return _less(keys, offset) or [np.zeros(len(table[0]), np.int64) for table in tables]


def _less(keys: list[Ints], offset: int) -> list[Ints]:
    """The digits' least values are taken off in one go. Until then a key may have wrapped."""
    for key in keys if offset else ():
        key.view(np.uint64)[:] -= np.uint64(offset % 2**64)
    return keys


def _dense_ranks(arrays: list[Ints]) -> tuple[list[Ints], int]:
    distinct, ranks = factorized(np.concatenate(arrays))
    return np.split(ranks, np.cumsum([len(each) for each in arrays[:-1]], dtype=int)), len(distinct)


def narrowed(key: Ints) -> NDArray[Any]:
    """A packed key in the smallest type that holds it, in which it sorts and gathers fastest."""
    return (
        key.astype(np.min_scalar_type(highest)) if (highest := key.max(initial=0)) < 2**32 else key
    )


def stable_order(key: NDArray[Any]) -> Ints:
    """The rows in the order of a packed key, ties in their present order."""
    row_bits = len(key).bit_length()
    has_radix_sort = key.itemsize <= 2
    if has_radix_sort or _is_in_long_runs(key) or int(key.max()) << row_bits >= _KEY_LIMIT:
        return np.argsort(key, kind="stable")
    # Sorting values is several times faster than argsort, so let the row number ride along.
    tagged: Ints = np.left_shift(key, row_bits, dtype=np.int64)
    tagged |= np.arange(len(key))
    tagged.sort()
    tagged &= (1 << row_bits) - 1
    return tagged


def _is_in_long_runs(key: Ints) -> bool:
    """Whether only neighbours are out of order, mostly. A merge sort then has little to do."""
    sample = key[::_RUN_SAMPLE_STRIDE]
    return int((sample[1:] < sample[:-1]).sum()) * _RUN_SAMPLE_STRIDE <= len(sample)


def sort_by(frame: Frame, *columns: str) -> Frame:
    """A stable sort on integer columns without nulls."""
    (key,) = pack([frame[name] for name in columns])
    return frame if is_sorted(key) else frame[stable_order(key)]


def is_sorted(values: Ints) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def starts_run(values: NDArray[Any]) -> Bools:
    """Whether each value differs from the one before it."""
    starts = np.ones(len(values), np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


def last_row_of(groups: Ints, group_count: int) -> Ints:
    """For each group number, the last row that has it, or -1. Rows of group -1 are ignored."""
    rows = np.full(group_count + 1, -1)
    np.maximum.at(rows, groups, np.arange(len(groups)))
    return rows[:-1]


def first_row_of(groups: Ints, group_count: int) -> Ints:
    """For each group number, the first row that has it. Every group must have one."""
    rows = np.full(group_count, len(groups))
    np.minimum.at(rows, groups, np.arange(len(groups)))
    return rows


def take(column: Column, rows: Ints, missing: int = 0) -> NDArray[Any]:
    """`column[rows]`, with `missing` wherever the row is -1."""
    values = plain(column)
    if not len(values):
        return np.full(len(rows), missing, values.dtype)
    if len(values) <= len(rows):
        return np.concatenate([values, np.full(1, missing, values.dtype)]).take(rows)
    taken: NDArray[Any] = values.take(rows)
    if rows.min(initial=0) < 0:
        taken[rows < 0] = missing
    return taken


def places(sorted_keys: Ints, keys: Ints, side: Literal["left", "right"] = "left") -> Ints:
    """As `np.searchsorted`, which is the slower of the two where both arrays are large."""
    if min(len(sorted_keys), len(keys)) < _FEW_KEYS:
        return sorted_keys.searchsorted(keys, side)
    return ints(pl.Series(sorted_keys).search_sorted(pl.Series(keys), side))


def distinct_values(values: NDArray[Any]) -> NDArray[Any]:
    """As `np.unique`, which hashes and is several times slower for that."""
    ranked = np.sort(values)
    distinct: NDArray[Any] = ranked[starts_run(ranked)]
    return distinct


def factorized(column: Column) -> tuple[NDArray[Any], Ints]:
    """The distinct values of a column without nulls, in order, and each row's place among them."""
    values = plain(column)
    if len(values) > _FEW_KEYS and values.min() >= 0 and (highest := values.max()) < len(values):
        is_met = np.zeros(int(highest) + 1, np.bool_)
        is_met[values] = True
        return np.flatnonzero(is_met).astype(values.dtype), (is_met.cumsum() - 1).take(values)
    distinct = distinct_values(values)
    if len(distinct) > _FEW_KEYS:  # Searching among so many would miss the cache at every step.
        return np.unique(values, return_inverse=True)
    return distinct, distinct.searchsorted(values)


def running_count(flags: Bools) -> NDArray[np.int32]:
    """How many flags are set up to and including each, for flags that seldom are."""
    lengths = np.diff(np.flatnonzero(flags), prepend=0, append=len(flags))
    return np.arange(len(lengths), dtype=np.int32).repeat(lengths)


def nullable(values: NDArray[Any], is_known: Bools) -> pl.Series:
    """`values` as a column that is NULL wherever it is not known."""
    column = pl.Series(values)
    return column if is_known.all() else column.set(pl.Series(~is_known), None)


def sums_by(first: Ints, second: Ints, columns: Sequence[Ints]) -> tuple[Ints, Ints, list[Ints]]:
    """Each distinct pair of two row numbers, and each column's sum over the rows that have it."""
    if not len(first):
        return first, second, list(columns)
    low, width = int(first.min()), int(second.max()) + 1
    key = first - low
    key *= width
    key += second
    key_range = int(key.max()) + 1
    pairs, key = factorized(key) if key_range > 2 * len(key) else (np.arange(key_range), key)
    is_met = np.zeros(len(pairs), np.bool_)
    is_met[key] = True
    (met,) = np.nonzero(is_met)
    sums = np.zeros((len(columns), len(pairs)), np.int64)
    for total, column in zip(sums, columns, strict=True):
        np.add.at(total, key, column)
    first = pairs.take(met) // width
    return first + low, pairs.take(met) - first * width, list(sums.take(met, 1))
