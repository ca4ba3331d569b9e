"""A number for each kind of launch, found without a wide row for every launch."""

from typing import NamedTuple

import numpy as np
import polars as pl
import xxhash
from numpy.typing import NDArray

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.column import Array, Ints, take
from pipeline.columnar.numbering import Numbering


class Reference(NamedTuple):
    """Records that describe launches, and for each launch the row of its own, or -1."""

    records: Arrays
    row: Ints


class KindNumbers:
    def __init__(self) -> None:
        self._numbering = Numbering()
        self._kinds: list[Arrays] = []

    @property
    def count(self) -> int:
        return sum(map(len, self._kinds))

    def kinds(self) -> pl.DataFrame:
        """Row i describes kind i. What no record says is 0."""
        return concat(self._kinds).frame()

    def of(self, launches: Arrays, references: list[Reference]) -> NDArray[np.int32]:
        """Kinds are numbered in the order of their first launch. A later reference overrides."""
        hashes = _hashes(launches, seed=0)
        for seed, (records, row) in enumerate(references, 1):
            if len(records):
                hashes += take(_hashes(records, seed), row)
        numbers, firsts = self._numbering.add(hashes)
        self._kinds.append(_described(launches, references, firsts))
        return numbers


def _described(launches: Arrays, references: list[Reference], chosen: Ints) -> Arrays:
    columns = launches[chosen].columns
    for records, row in references:
        row = row[chosen]
        for name, values in records.columns.items():
            found = take(values, row)
            columns[name] = np.where(row >= 0, found, columns[name]) if name in columns else found
    return Arrays(columns)


def _hashes(rows: Arrays, seed: int) -> Array:
    """A sum with a random odd factor for each column, so the hashes of a row's parts add up."""
    total = np.zeros(len(rows), np.uint64)
    for name, values in rows.columns.items():
        if values.itemsize == 8 or values.any():
            factor = np.uint64(xxhash.xxh3_64_intdigest(name.encode(), seed) | 1)
            total += np.multiply(values, factor, dtype=np.uint64, casting="unsafe")
    return total
