"""Rows with equal values: runs, group numbers and sums."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.column import Array, Bools, Column, Ints, plain

_FEW_VALUES = 10_000
"""So many stay in the cache, in whatever order they are visited."""


def starts_run(values: Array) -> Bools:
    """Whether each value differs from the one before it."""
    starts = np.ones(len(values), np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


def running_count(flags: Bools) -> NDArray[np.int32]:
    """How many flags are set up to and including each, for flags that seldom are."""
    lengths = np.diff(np.flatnonzero(flags), prepend=0, append=len(flags))
    return np.arange(len(lengths), dtype=np.int32).repeat(lengths)


def distinct_values(values: Array) -> Array:
    """As `np.unique`, which hashes and is several times slower for that."""
    ranked = np.sort(values)
    distinct: Array = ranked[starts_run(ranked)]
    return distinct


def factorized(column: Column) -> tuple[Array, Ints]:
    """The distinct values of a column without nulls, in order, and each row's place among them."""
    values = plain(column)
    if len(values) > _FEW_VALUES and values.min() >= 0 and (highest := values.max()) < len(values):
        is_met = np.zeros(int(highest) + 1, np.bool_)
        is_met[values] = True
        return np.flatnonzero(is_met).astype(values.dtype), (is_met.cumsum() - 1).take(values)
    distinct = distinct_values(values)
    if len(distinct) > _FEW_VALUES:  # Searching among so many would miss the cache at every step.
        return np.unique(values, return_inverse=True)
    return distinct, distinct.searchsorted(values)


def first_row_of(groups: Ints, group_count: int) -> Ints:
    """For each group number, the first row that has it. Every group must have one."""
    rows = np.full(group_count, len(groups))
    np.minimum.at(rows, groups, np.arange(len(groups)))
    return rows


def last_row_of(groups: Ints, group_count: int) -> Ints:
    """For each group number, the last row that has it, or -1. Rows of group -1 are ignored."""
    rows = np.full(group_count + 1, -1)
    np.maximum.at(rows, groups, np.arange(len(groups)))
    return rows[:-1]


def sums_by(first: Ints, second: Ints, columns: Sequence[Ints]) -> tuple[Ints, Ints, list[Ints]]:
    """Each distinct pair of two row numbers, and each column's sum over the rows that have it."""
    if not len(first):
        return first, second, list(columns)
    low, width = int(first.min()), int(second.max()) + 1
    key_range = (int(first.max()) - low + 1) * width
    key = second if key_range == width else (first - low) * width + second
    pairs, key = factorized(key) if key_range > 2 * len(key) else (np.arange(key_range), key)
    is_met = np.zeros(len(pairs), np.bool_)
    is_met[key] = True
    (met,) = np.nonzero(is_met)
    sums = np.zeros((len(columns), len(pairs)), np.int64)
    for total, column in zip(sums, columns, strict=True):
        np.add.at(total, key, column)
    first = pairs.take(met) // width
    return first + low, pairs.take(met) - first * width, list(sums.take(met, 1))
