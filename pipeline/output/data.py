"""Rows for programs: every value exact."""

from collections.abc import Callable
from typing import IO

import polars as pl

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBERS = r"^[+\-]?[\d.,;\-]*\t?$"


def without_formulas(text: pl.Expr) -> pl.Expr:
    """An apostrophe before any text that a spreadsheet would run. Numbers and shapes are safe."""
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBERS)
    return pl.when(is_formula).then("'" + text).otherwise(text).name.keep()


def _flattened(rows: pl.DataFrame, *, keeps_nested: bool) -> pl.DataFrame:
    """Ad-hoc SQL can give lists, bytes and intervals, which CSV and JSON have no form for."""

    def is_odd(dtype: pl.DataType) -> bool:
        return dtype in (pl.Binary, pl.Duration) or (dtype.is_nested() and not keeps_nested)

    return rows.with_columns(
        pl.Series(
            each.name,
            [None if value is None else str(value) for value in each.to_list()],
            pl.String,
        )
        for each in rows
        if is_odd(each.dtype)
    ).cast({pl.selectors.categorical() | pl.selectors.enum(): pl.String})


def write_csv(rows: pl.DataFrame, file: IO[bytes]) -> None:
    rows = _flattened(rows, keeps_nested=False).with_columns(without_formulas(pl.col(pl.String)))
    header = pl.DataFrame({"name": rows.columns}, {"name": pl.String}).select(
        without_formulas(pl.col("name"))
    )
    rows.rename(dict(zip(rows.columns, header["name"], strict=True))).write_csv(file)


def write_json(rows: pl.DataFrame, file: IO[bytes]) -> None:
    file.write(_flattened(rows, keeps_nested=True).write_json().encode() + b"\n")


WRITERS: dict[str, Callable[[pl.DataFrame, IO[bytes]], object]] = {
    "csv": write_csv,
    "json": write_json,
    "parquet": pl.DataFrame.write_parquet,
}
