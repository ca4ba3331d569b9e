"""The operator, a distinct name and type, behind each op index."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.columnar.column import Ints, ints
from pipeline.columnar.keys import sort_by
from pipeline.columnar.prefetch import prefetched
from pipeline.diagnostics import Finding, Findings
from pipeline.formats.subscription.names_file import UNUSABLE_NAMES, read_rows

UNNAMED = 0
"""The operator of records with no name."""

GARBLED_NAMES = Finding(
    "garbled_names",
    "warning",
    "Names in the names file are not in UTF-8, and show \ufffd for what could not be read",
    "Save the names file as CSV in UTF-8.",
)

_OPERATOR = ["name", "op_type"]


class Operators:
    """Numbers each name and op_type as it is first met. Row i of `table` is operator i."""

    def __init__(self) -> None:
        self.table = pl.DataFrame(schema=dict.fromkeys(_OPERATOR, pl.String)).clear(1)

    def numbers(self, named: pl.DataFrame) -> pl.Series:
        key = named.select(_OPERATOR).hash_rows()
        first = key.arg_unique()
        # CANN's length of a name counts its NUL, which C programs tend to write out too.
        text = pl.col(_OPERATOR).str.strip_chars_end("\0").str.strip_chars()
        met = named[first].select(text.replace("", None))
        self.table = pl.concat([self.table, met], rechunk=True).unique(maintain_order=True)
        met = met.join(
            self.table.with_row_index(), _OPERATOR, nulls_equal=True, maintain_order="left"
        )
        return key.replace_strict(key[first], met["index"]).cast(pl.UInt32)

    def may_be_cut(self, name: str | None, op_type: str | None) -> bool:
        """Whether a type is absent, or is not one that its name has had."""
        types = self.table.filter(pl.col("name").eq_missing(name))["op_type"]
        return op_type is None or (len(types) > 0 and op_type.strip() not in types)


@dataclass(frozen=True)
class Names:
    operators: pl.DataFrame
    op_index: Ints
    """Sorted, and closed by a value that no record has."""
    operator: pl.Series

    def operators_of(self, op_index: pl.Series) -> pl.Series:
        wanted = ints(op_index)
        if len(wanted):  # Usually the names are in the order of the records.
            first = int(np.searchsorted(self.op_index, wanted[0]))
            if np.array_equal(self.op_index[first : first + len(wanted)], wanted):
                return self.operator.slice(first, len(wanted))
        row = np.searchsorted(self.op_index, wanted)
        row[self.op_index[row] != wanted] = len(self.op_index) - 1
        return self.operator[row]


def read_names(path: Path, part_rows: int, findings: Findings) -> Names:
    """The names in a file; none if there is no file, or its recorder died before a first write."""
    operators = Operators()
    schema = {"op_index": pl.Int64, "operator": pl.UInt32}
    parts = [pl.DataFrame(schema=schema)]
    if path.exists() and path.stat().st_size:
        for part, is_unfinished in prefetched(read_rows(path, part_rows, findings)):
            if is_unfinished and len(part) and operators.may_be_cut(*part[_OPERATOR].row(-1)):
                findings.add(UNUSABLE_NAMES, 1, "the last is cut short")
                part = part[:-1]
            parts.append(part.select("op_index").with_columns(operator=operators.numbers(part)))
    is_garbled = pl.any_horizontal(pl.all().str.contains("\ufffd"))
    findings.add(GARBLED_NAMES, len(operators.table.filter(is_garbled)))

    parts.append(pl.DataFrame([(np.iinfo(np.int64).max, UNNAMED)], schema, orient="row"))
    rows = pl.concat(parts, rechunk=True)
    parts.clear()
    op_index = ints(rows["op_index"])
    if (op_index[1:] <= op_index[:-1]).any():
        rows = sort_by(rows, "op_index").unique(maintain_order=True)
        is_contested = rows["op_index"].is_duplicated()
        findings.add(UNUSABLE_NAMES, is_contested.sum(), "one op_index has several names")
        rows = rows.filter(~is_contested)
    return Names(operators.table, ints(rows["op_index"]), rows["operator"])
