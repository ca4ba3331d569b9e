"""Columns on their way to a table, in whichever form was cheapest to make."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from pipeline.columnar.column import Array, Bools, Ints, nullable, row_numbers, take

_FEW_TEXTS = 3_000
"""Python goes through so many in the time that Polars needs to get started."""


@dataclass(frozen=True)
class Masked:
    """Numbers or flags that are NULL wherever they are not known."""

    values: Array
    is_known: Bools

    @staticmethod
    def of(column: pl.Series) -> "Masked":
        if not column.has_nulls():
            return Masked(column.to_numpy(), np.ones(len(column), np.bool_))
        column = column.cast(pl.Int64) if column.dtype == pl.Null else column
        return Masked(column.fill_null(strategy="zero").to_numpy(), column.is_not_null().to_numpy())

    @staticmethod
    def unless(values: Array, missing: int) -> "Masked":
        return Masked(values, values != missing)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints) -> "Masked":
        return Masked(self.values.take(rows), self.is_known.take(rows))

    def spread(self, rows: Ints, count: int) -> "Masked":
        """These values at `rows` of a longer column, which is otherwise NULL."""
        longer = Masked(np.zeros(count, self.values.dtype), np.zeros(count, np.bool_))
        longer.values[rows], longer.is_known[rows] = self.values, self.is_known
        return longer

    def series(self) -> pl.Series:
        return nullable(self.values, self.is_known)


@dataclass(frozen=True)
class Texts:
    """Text as places among its distinct values, so that no string is ever copied. -1 is NULL."""

    codes: Array
    distinct: pl.Series

    @staticmethod
    def of(texts: Iterable[str | None]) -> "Texts":
        """Codes count up in the order in which the texts first come."""
        if isinstance(texts, pl.Series) and len(texts) > _FEW_TEXTS:
            distinct = texts.cast(pl.String).drop_nulls().unique(maintain_order=True)
            encoded = texts.cast(pl.String).cast(pl.Enum(distinct)).to_physical()
            codes = encoded.cast(pl.Int64).fill_null(-1).to_numpy()
        else:
            places: dict[str, int] = {}
            codes = np.array(
                [-1 if each is None else places.setdefault(each, len(places)) for each in texts]
            )
            distinct = pl.Series(list(places), dtype=pl.String)
        return Texts(codes.astype(np.min_scalar_type(-1 - len(distinct))), distinct)

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Ints) -> "Texts":
        """The row -1 gives NULL."""
        return Texts(take(self.codes, rows, -1), self.distinct)

    def series(self) -> pl.Series:
        return self.distinct.gather(row_numbers(self.codes))

    def enum(self) -> pl.Series:
        """Dictionary-encoded still, which pays for long columns."""
        return self.distinct.cast(pl.Enum(self.distinct)).gather(row_numbers(self.codes))


Values = Array | Masked | Texts | pl.Series | int | None
"""A single number, or None, holds for every row."""
Columns = Mapping[str, Values]
Part = Columns | pl.DataFrame | Callable[[], Columns]
"""Some rows of a table, or a function that makes them."""


def columns_of(rows: Part) -> dict[str, Values]:
    rows = rows() if callable(rows) else rows
    return dict(rows.to_dict() if isinstance(rows, pl.DataFrame) else rows)


def row_count(columns: Columns) -> int:
    return next((len(each) for each in columns.values() if not isinstance(each, int | None)), 0)


def as_frame(columns: Columns) -> pl.DataFrame:
    count = row_count(columns)
    return pl.DataFrame([_series(values, count).alias(name) for name, values in columns.items()])


def gatherable(column: pl.Series) -> Array | Masked | Texts:
    """A short column in a form from which long ones are quick to take."""
    if column.dtype == pl.String or isinstance(column.dtype, pl.Enum):
        return Texts.of(column)
    return Masked.of(column) if column.has_nulls() else column.to_numpy()


def filled(values: Values, count: int, missing: int) -> Array:
    """Numbers as a plain array, with `missing` for NULL."""
    if values is None or isinstance(values, int):
        return np.full(count, missing if values is None else values)
    if isinstance(values, pl.Series):
        values = Masked.of(values)
    if isinstance(values, Masked):
        if values.is_known.all():
            return values.values
        return np.where(values.is_known, values.values, np.int64(missing))
    assert not isinstance(values, Texts)
    return values


def _series(values: Values, count: int) -> pl.Series:
    if values is None or isinstance(values, int):
        return pl.Series([values]).new_from_index(0, count)
    return values.series() if isinstance(values, Masked | Texts) else pl.Series(values)
