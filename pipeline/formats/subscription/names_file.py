"""`<dump>.names.csv` read a block at a time, also as spreadsheets save it."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

import polars as pl

from pipeline.diagnostics import Finding, Findings
from pipeline.errors import PipelineError

COLUMNS = ("op_index", "op_name", "op_type")
LONGEST_ROW = 1 << 20

UNUSABLE_NAMES = Finding(
    "unusable_names",
    "warning",
    "Rows of the names file were skipped",
    "Give each op_index one row with all its columns, and quote names that hold the separator.",
)

_ADVICE = f"Save it as CSV in UTF-8, with the columns {', '.join(COLUMNS)}."
_BAD_QUOTE = "it has a stray or unclosed quote"
_HEAD_BYTES = 1 << 16
_BYTES_PER_ROW = 20


class _Header(NamedTuple):
    end: int
    line_end: bytes
    separator: str
    columns: list[str]


def read_rows(
    path: Path, part_rows: int, findings: Findings
) -> Iterator[tuple[pl.DataFrame, bool]]:
    """op_index, name and op_type, and whether they are a last row that has no line end."""
    try:
        with path.open("rb") as file:
            header = _header(file.read(_HEAD_BYTES))
            file.seek(header.end)
            for block in _whole_rows(file, header.line_end, part_rows * _BYTES_PER_ROW):
                yield _parsed(block, header, findings), not block.endswith((b"\r", b"\n"))
    except (OSError, ValueError, csv.Error) as error:
        raise PipelineError(f"{path} cannot be read: {error}. {_ADVICE}") from error
    except pl.exceptions.PolarsError as error:
        raise PipelineError(f"{path} cannot be read: {_BAD_QUOTE}. {_ADVICE}") from error


def _header(head: bytes) -> _Header:
    """Titles may stand above it."""
    line_end = b"\n" if b"\n" in head else b"\r"
    for line in re.finditer(rb"([^\r\n]+)\r?\n?", head):
        for separator in ",;\t|":
            titles = next(csv.reader([line[1].decode("utf-8-sig", "replace")], delimiter=separator))
            columns = [_column_name(title) for title in titles]
            if set(COLUMNS) <= set(columns):
                return _Header(line.end(), line_end, separator, columns)
    absent = [name for name in COLUMNS if name.encode() not in head.lower()]
    raise ValueError(f"it has no header row with {' and '.join(absent or COLUMNS)}")


def _column_name(title: str) -> str:
    return re.sub(r"[\s-]+", "_", title.strip("\ufeff \t").lower())


def _whole_rows(file: BinaryIO, line_end: bytes, size: int) -> Iterator[bytes]:
    rest = b""
    while more := file.read(size):
        data = rest + more
        end = data.rfind(line_end) + 1
        quotes = data.count(b'"', 0, end) if b'"' in data else 0
        while quotes % 2:  # That line end is part of a name.
            earlier = data.rfind(line_end, 0, data.rfind(b'"', 0, end)) + 1
            quotes, end = quotes - data.count(b'"', earlier, end), earlier
        block, rest = data[:end], data[end:]
        if len(rest) > LONGEST_ROW:
            raise ValueError(f"a row is longer than {LONGEST_ROW >> 20} MiB, or {_BAD_QUOTE}")
        if block:
            yield block
    if line_end in rest and rest.count(b'"') % 2:
        raise ValueError(_BAD_QUOTE)
    if rest:
        yield rest + b'"' * (rest.count(b'"') % 2)


def _parsed(block: bytes, header: _Header, findings: Findings) -> pl.DataFrame:
    cells = pl.read_csv(
        block if block.isascii() else block.decode(errors="replace").encode(),
        has_header=False,
        separator=header.separator,
        eol_char=header.line_end.decode(),
        schema={str(place): pl.String for place in range(len(header.columns) + 1)},
        missing_columns="insert",
        extra_columns="ignore",
        truncate_ragged_lines=True,
    ).get_columns()
    digits, name, op_type = (cells[header.columns.index(each)] for each in COLUMNS)
    rows = pl.DataFrame({"op_index": _numbers(digits), "name": name, "op_type": op_type})
    findings.add(UNUSABLE_NAMES, cells[-1].count(), "more cells than the header")
    return rows.filter(cells[-1].is_null() & rows["op_index"].is_between(0, 2**62))


def _numbers(digits: pl.Series) -> pl.Series:
    """Spreadsheets write 7 as 7.00 and add empty rows. Joined files repeat their header."""
    numbers = digits.cast(pl.Int64, strict=False)
    if numbers.has_nulls():
        digits = digits.str.strip_chars()
        numbers = digits.str.replace(r"[.,]0{1,2}$", "").cast(pl.Int64, strict=False)
        for text in digits.filter(numbers.is_null()).unique(maintain_order=True):
            if text and _column_name(text) != "op_index":
                raise ValueError(f"op_index {text[:40]!r} is not a plain whole number")
    return numbers
