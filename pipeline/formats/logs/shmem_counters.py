"""SHMEM's counters, which are never reset, as the interval that each table adds."""

from collections.abc import Collection

import polars as pl

from pipeline.decoded import Decoded
from pipeline.diagnostics import Finding

RATES = (50, 1000)
"""Cycles per microsecond: on most chips, and on the 950."""

UNBALANCED_PROBES = Finding(
    "shmem_unbalanced_probes",
    "warning",
    "SHMEM probes were entered and left unequally often, so their cycles mean nothing",
    "Give each probe's start an end on every path through the kernel.",
)

_LONGEST_TOTAL_US, _LONGEST_PASS_US = 3_600e6, 60e6
_PROBE = ("speaker", "block_id", "frame_id")


def store_counters(
    rows: pl.DataFrame, decoded: Decoded, partial_tables: Collection[int] = ()
) -> None:
    """`rows` has speaker, table_number, block_id, frame_id, cycles, count and cycles_per_us."""
    count, cycles = pl.col("count"), pl.col("cycles")
    rows = rows.unique(["table_number", *_PROBE], keep="first", maintain_order=True)
    table = pl.col("table_number")
    is_restart = table.is_in(_restarts(rows, partial_tables).implode()) & table.is_first_distinct()
    rows = rows.with_columns(is_restart=is_restart).with_columns(
        series=pl.col("is_restart").cum_sum().over("speaker")
    )
    # A probe subtracts the clock on entry and adds it on exit, so a lone half leaves the uptime.
    total_us = cycles / pl.col("cycles_per_us").fill_null(max(RATES))
    is_unbalanced = (cycles < 0) | (total_us > _LONGEST_TOTAL_US)
    is_unbalanced |= total_us > _LONGEST_PASS_US * count
    rows = rows.with_columns(
        interval_count=count - count.shift(fill_value=0).over("series", *_PROBE),
        interval_cycles=cycles - cycles.shift(fill_value=0).over("series", *_PROBE),
        is_unbalanced=is_unbalanced,
    ).with_columns(
        (pl.col("is_unbalanced") | (pl.col("interval_cycles") < 0))
        .cum_max()
        .over("series", *_PROBE)
    )
    decoded.findings.add(UNBALANCED_PROBES, rows["is_unbalanced"].sum())
    decoded.write("shmem_cycles", rows.drop("speaker", "is_restart", "series"))


def _restarts(rows: pl.DataFrame, partial_tables: Collection[int]) -> pl.Series:
    """Tables that cannot follow their speaker's last: a count fell, or cycles alone moved."""
    tables = rows.select("speaker", "table_number").unique().sort("table_number")
    tables = tables.with_columns(next_table=pl.col("table_number").shift(-1).over("speaker"))
    changes = rows.join(tables.drop_nulls(), on=["speaker", "table_number"]).join(
        rows.rename({"table_number": "next_table"}),
        on=["next_table", *_PROBE],
        how="left",
        suffix="_next",
    )
    count, cycles = (pl.col(f"{name}_next") - pl.col(name) for name in ("count", "cycles"))
    # A count of 0 is not printed, but a row may also be absent because it was damaged.
    has_vanished = count.is_null() & ~pl.col("next_table").is_in(list(partial_tables))
    return changes.filter((count < 0) | ((count == 0) & (cycles != 0)) | has_vanished)["next_table"]
