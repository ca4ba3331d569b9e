"""Several integer columns as one sortable key, since one int64 sorts and searches fastest."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Frame
from pipeline.columnar.column import Array, Column, Ints, ints, plain
from pipeline.columnar.groups import factorized

_KEY_LIMIT = 2**63
_RUN_SAMPLE_STRIDE = 31
_FEW_KEYS = 10_000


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


def narrowed(key: Ints) -> Array:
    """A packed key in the smallest type that holds it, in which it sorts and gathers fastest."""
    highest = key.max(initial=0)
    return key.astype(np.min_scalar_type(highest)) if highest < 2**32 else key


def stable_order(key: Array) -> Ints:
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


def places(sorted_keys: Ints, keys: Ints, side: Literal["left", "right"] = "left") -> Ints:
    """As `np.searchsorted`, which is the slower of the two where both arrays are large."""
    if min(len(sorted_keys), len(keys)) < _FEW_KEYS:
        return sorted_keys.searchsorted(keys, side)
    return ints(pl.Series(sorted_keys).search_sorted(pl.Series(keys), side))
