"""`<dump>.names.csv`: the name and type of each op index, also as spreadsheets save it."""

import csv
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from pipeline.columnar.keys import Ints, ints, sort_by
from pipeline.diagnostics import Finding, Findings
from pipeline.errors import PipelineError

COLUMNS = ("op_index", "op_name", "op_type")
UNNAMED = 0
"""The operator of records with no name."""

UNUSABLE_NAMES = Finding(
    "unusable_names",
    "warning",
    "Rows of the names file were skipped",
    "Give each op_index one row with all its columns, and quote names that hold the separator.",
)
GARBLED_NAMES = Finding(
    "garbled_names",
    "warning",
    "Names in the names file are not in UTF-8, and show \ufffd for what could not be read",
    "Save the names file as CSV in UTF-8.",
)

_ADVICE = f"Save it as CSV in UTF-8, with the columns {', '.join(COLUMNS)}."
_HEAD_CHARACTERS = 1 << 16


@dataclass(frozen=True)
class Names:
    operators: pl.DataFrame
    """Each distinct name and op_type, after the row for UNNAMED."""
    op_index: Ints
    """Sorted, and closed by a value that no record has."""
    operator: pl.Series

    def operators_of(self, op_index: pl.Series) -> pl.Series:
        row = np.searchsorted(self.op_index, ints(op_index))
        row[self.op_index[row] != ints(op_index)] = len(self.op_index) - 1
        return self.operator[row]


def read_names(path: Path, findings: Findings) -> Names:
    """The names in a file; none if there is no file, or its recorder died before a first write."""
    rows = pl.DataFrame(schema={"op_index": pl.Int64, "op_name": pl.String, "op_type": pl.String})
    try:
        if path.exists() and path.stat().st_size:
            rows = _read_rows(path, findings)
    except (OSError, ValueError, csv.Error) as error:
        raise PipelineError(f"{path} cannot be read: {error}. {_ADVICE}") from error
    except pl.exceptions.PolarsError as error:
        raise PipelineError(f"{path} has a stray or unclosed quote. {_ADVICE}") from error

    operator, operators = number_operators(rows.select(name="op_name", op_type="op_type"))
    is_garbled = pl.any_horizontal(pl.all().str.contains("\ufffd"))
    findings.add(GARBLED_NAMES, len(operators.filter(is_garbled)))
    rows = rows.select("op_index", operator=operator)
    if (np.diff(ints(rows["op_index"])) <= 0).any():
        rows = sort_by(rows, "op_index").unique(maintain_order=True)
        is_contested = rows["op_index"].is_duplicated()
        findings.add(UNUSABLE_NAMES, is_contested.sum(), "one op_index has several names")
        rows = rows.filter(~is_contested)
    op_index = np.append(ints(rows["op_index"]), np.iinfo(np.int64).max)
    return Names(operators, op_index, rows["operator"].extend_constant(UNNAMED, 1))


def number_operators(named: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame]:
    """The operator of each row of name and op_type, and the table of those operators."""
    name, op_type = (pl.col(each).cast(pl.Categorical).to_physical() for each in named.columns)
    key = named.lazy().select(pl.struct(name, op_type).hash()).collect().to_series()
    first = key.arg_unique()
    # CANN's length of a name counts its NUL, which C programs tend to write out too.
    text = pl.all().cast(pl.String).str.strip_chars_end("\0").str.strip_chars()
    spelled = named[first].select(text.replace("", None))
    operators = pl.concat([spelled.clear(1), spelled]).unique(maintain_order=True)
    numbers = spelled.join(
        operators.with_row_index(), on=named.columns, nulls_equal=True, maintain_order="left"
    )["index"]
    return key.replace_strict(key[first], numbers).cast(pl.UInt32), operators


def _read_rows(path: Path, findings: Findings) -> pl.DataFrame:
    header = _header(path)
    cell = {name: pl.nth(header.columns.index(name)) for name in COLUMNS}
    op_index = cell["op_index"].cast(pl.Int64, strict=False)
    rows = (
        pl.scan_csv(
            path,
            glob=False,
            has_header=False,
            skip_lines=header.lines,
            separator=header.separator,
            eol_char=header.line_end,
            schema={str(place): pl.String for place in range(len(header.columns) + 1)},
            encoding="utf8-lossy",
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )
        .select(
            op_index=op_index,
            op_name=cell["op_name"].cast(pl.Categorical),
            op_type=cell["op_type"].cast(pl.Categorical),
            spelling=pl.when(op_index.is_null()).then(cell["op_index"]).cast(pl.Categorical),
            is_too_wide=pl.last().is_not_null(),
        )
        .collect()
    )
    if rows["op_index"].has_nulls():
        rows = _with_respelled_indexes(rows)
    if _is_cut(path, rows):
        findings.add(UNUSABLE_NAMES, 1, "the last is cut short")
        rows = rows[:-1]
    findings.add(UNUSABLE_NAMES, rows["is_too_wide"].sum(), "more cells than the header")
    return rows.select(COLUMNS).filter(~rows["is_too_wide"])


def _with_respelled_indexes(rows: pl.DataFrame) -> pl.DataFrame:
    """Spreadsheets write 7 as 7.00 and add empty rows. Joined files repeat their header."""
    spelling = pl.col("spelling").cast(pl.String).str.strip_chars()
    number = spelling.str.replace(r"[.,]0{1,2}$", "").cast(pl.Int64, strict=False)
    rows = rows.with_columns(spelling, pl.col("op_index").fill_null(number))
    for text in rows.filter(pl.col("op_index").is_null())["spelling"].unique(maintain_order=True):
        if text and _column_name(text) != "op_index":
            raise ValueError(f"op_index {text[:40]!r} is not a plain whole number")
    return rows.drop_nulls("op_index")


def _is_cut(path: Path, rows: pl.DataFrame) -> bool:
    """Whether the last row lacks a line end, and its type is absent or unlike its name's others."""
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        if rows.is_empty() or file.read() in b"\r\n":
            return False
    types = rows.filter(pl.col("op_name").eq_missing(pl.col("op_name").last()))["op_type"]
    return types[-1] is None or (len(types) > 1 and types[-1] not in types[:-1])


class _Header(NamedTuple):
    lines: int
    """How many lines it takes, with the titles above it."""
    line_end: str
    separator: str
    columns: list[str]


def _header(path: Path) -> _Header:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        head = file.read(_HEAD_CHARACTERS)
    line_end = "\n" if "\n" in head else "\r"
    for number, line in enumerate(head.split(line_end), 1):
        for separator in ",;\t|":
            titles = next(csv.reader([line.replace("\r", "")], delimiter=separator))
            columns = [_column_name(title) for title in titles]
            if set(COLUMNS) <= set(columns):
                return _Header(number, line_end, separator, columns)
    absent = [name for name in COLUMNS if name not in head.lower()]
    raise ValueError(f"it has no header row with {' and '.join(absent or COLUMNS)}")


def _column_name(title: str) -> str:
    return re.sub(r"[\s-]+", "_", title.strip("\ufeff \t").lower())
