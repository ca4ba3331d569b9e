"""Every cell of msprof's own CSV files. Each difference here is listed in docs/from-msprof.md."""

import re
from decimal import Decimal
from itertools import groupby

import pytest

import pipeline
from tests.exports.exported import csv_lines
from tests.support import SHARED, shared

RUNS = sorted(
    str(each.parent.relative_to(SHARED))
    for kind in ("captures", "scenarios")
    for each in SHARED.glob(f"{kind}/*/expected")
)
LAST_DIGIT, HALF_MICROSECOND = Decimal("0.0015"), Decimal("0.5")

# Unasked, msprof exports only the first iteration of one model on a 310.
OPTIONS = {"graph-310": {"model_id": 5, "iteration_id": 1}}

# Columns that are N/A in our file, where msprof prints this.
CORE_TIMES = r"(aicore|ai[cv]\w*)_time\(us\)"
UNKNOWN = {
    # With no block count, a core's time cannot be known.
    ("910b-div-slices", "op_summary"): (CORE_TIMES, "0.0"),
    ("910b-pypto-mix", "op_summary"): (CORE_TIMES, "0.0"),
    ("910b-spmm-l2cache", "op_summary"): (CORE_TIMES, "0.0"),
    # 7.6e12 cycles in 218 us.
    ("910b-eye-shapes", "op_summary"): (r"aiv_(?!icache).*", ".*"),
    ("graph-310", "task_time"): (r"(Waiting|Pending)\(us\)", "0.0"),
}
# With no Mix Block Num, msprof prints zeros for a MIX op's second side though it has the records.
SECOND_SIDES = ("910b-pypto-mix", "910b-spmm-l2cache")
# On these hosts a tick is no whole number of nanoseconds, and msprof keeps the fractions.
FRACTIONAL_CALLS = ("310b-addcmul", "310b-no-ops", "graph-310b")


@pytest.mark.parametrize("folder", RUNS or ["captures"])
def test_files_equal_the_vendors(folder, reference_store, tmp_path):
    expected = shared(folder) / "expected"
    run = expected.parent.name
    pipeline.export("csv", output=tmp_path, run=run, store=reference_store, **OPTIONS.get(run, {}))
    for path in expected.rglob("*.csv"):
        header, *theirs = csv_lines(path)
        our_header, *ours = csv_lines(tmp_path / path.relative_to(expected))
        if path.stem == "fusion_op":
            theirs = one_row_per_fusion(theirs)
        assert (our_header, len(ours)) == (header, len(theirs)), path.name
        differences = [
            (path.name, line, column, ours, theirs)
            for line, (our_row, their_row) in enumerate(zip(ours, theirs, strict=True), 2)
            for column, ours, theirs in zip(header, our_row, their_row, strict=True)
            if ours != theirs
            and not is_close(run, path.stem, column, ours, theirs, our_row)
            and not is_deliberate(run, path.stem, column, ours, theirs)
        ]
        assert differences[:5] == []


def one_row_per_fusion(rows):
    """msprof starts a new row after each eight original ops, and repeats the sizes in it."""
    groups = (list(group) for _, group in groupby(rows, lambda row: row[:4]))
    return [[*rows[0][:4], ";".join(row[4] for row in rows), *rows[0][5:]] for rows in groups]


def is_deliberate(run, kind, column, ours, theirs):
    columns, printed = UNKNOWN.get((run, kind), ("", ""))
    if ours == "N/A":
        return re.fullmatch(columns, column) and re.fullmatch(printed, theirs)
    return run in SECOND_SIDES and column.startswith("aiv_") and theirs in ("0", "0.0")


def is_close(run, kind, column, ours, theirs, row):
    number = r"-?\d+(\.\d+)?" + "\t" * theirs.endswith("\t")
    if not (re.fullmatch(number, ours) and re.fullmatch(number, theirs)):
        return False
    difference = abs(Decimal(ours) - Decimal(theirs))
    is_shifted = theirs.endswith("\t") and ("910b" not in run or kind == "msprof_tx")
    if "Wait Time" in column or is_shifted:
        return difference <= HALF_MICROSECOND
    if (run, column) == ("910b-pypto-mix", "cube_utilization(%)"):
        # A nanosecond more or less in the duration shows in the third decimal.
        return difference <= 2 * LAST_DIGIT
    if kind == "api_statistic" and run in FRACTIONAL_CALLS:
        count, longest = int(row[4]), Decimal(row[7])
        if column in ("Time(us)", "Variance"):
            return difference <= LAST_DIGIT * (count if column == "Time(us)" else longest)
    # An equal number in other digits is another format.
    return 0 < difference <= LAST_DIGIT
