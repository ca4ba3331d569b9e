"""Values as msprof prints them in a CSV file, quotes included."""

import re

import polars as pl

from pipeline.exports.csv_layouts import Decimals
from pipeline.output.data import without_formulas

UNKNOWN = "N/A"
_INSTANT = re.compile(r"(start|stop|end)([ _]time)?\(us\)$", re.IGNORECASE)
_WAIT = "Wait Time(us)"


def cells(values: pl.Series, header: str, decimals: Decimals, *, opens_file: bool) -> pl.Expr:
    column = pl.col(values.name)
    if values.dtype == pl.String:
        return text_cells(values)
    if not values.dtype.is_decimal():
        return column
    if _INSTANT.search(header):
        return column.cast(pl.String) + "\t"  # The tab keeps a spreadsheet from rounding it.
    if header.endswith(_WAIT):
        return _wait_cells(column, decimals, opens_file).alias(values.name)
    if decimals == "bare":
        return column.cast(pl.String).str.strip_chars_end("0").str.strip_suffix(".")
    return column.cast(pl.Float64) if decimals == "float" else column


def text_cells(values: pl.Series) -> pl.Expr:
    column = pl.col(values.name)
    inert = without_formulas(column)
    quoted = '"' + inert.str.replace_all('"', '""', literal=True) + '"'
    cell = pl.when(inert.str.contains('[",\r\n]')).then(quoted).otherwise(inert).alias(values.name)
    # Few texts are distinct, and it is rare that any needs a change.
    distinct = values.unique().to_frame()
    return column if distinct.equals(distinct.select(cell)) else cell


def _wait_cells(wait: pl.Expr, decimals: Decimals, opens_file: bool) -> pl.Expr:
    """Both of msprof's writers print a bare 0, but in different rows."""
    if decimals == "fixed":
        is_bare, text = (pl.int_range(pl.len()) == 0) & opens_file, wait.cast(pl.String) + "000"
    else:
        is_bare, text = wait == 0, wait.cast(pl.Float64).cast(pl.String)
    return pl.when(is_bare).then(pl.lit("0")).otherwise(text)
