"""The vendor's analyser, timed once on a fresh copy, since it writes into its input."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from benchmarks.measure import Failure, Usage, expect, measure

_OP_COUNTS = {
    "COMPUTE_TASK_INFO": ("SELECT count(*) FROM TASK JOIN COMPUTE_TASK_INFO USING (globalTaskId)"),
    "COMMUNICATION_OP": "SELECT count(*) FROM COMMUNICATION_OP",
}


@dataclass(frozen=True)
class Vendor:
    python: str
    script: Path

    def export_db(self, source: Path, ops: int) -> Usage:
        return self._export("db", source, ops, ops_in_databases)

    def export_summary(self, source: Path, ops: int) -> Usage:
        """For a 910B this also writes the database."""
        return self._export("summary", source, ops, ops_in_summaries)

    def _export(self, kind: str, source: Path, ops: int, count: Callable[[Path], int]) -> Usage:
        with tempfile.TemporaryDirectory(dir=source.parent) as folder:
            copy = shutil.copytree(source, Path(folder, source.name))
            os.sync()
            usage = measure(self.python, self.script, "export", kind, "-dir", copy)
            # It exits 0 even when it has lost every op.
            expect(f"ops in the vendor's {kind}", count(copy), ops)
        return usage


def ops_in_summaries(folder: Path) -> int:
    files = (pl.scan_csv(path, infer_schema=False) for path in folder.rglob("op_summary*.csv"))
    return sum(each.select(pl.len()).collect().item() for each in files)


def ops_in_databases(folder: Path) -> int:
    """Ops in files of the vendor's SQLite schema, which has no table where it has no rows."""
    paths = list(folder.rglob("msprof_*.db"))
    if not paths:
        raise Failure("no msprof_*.db was written; the vendor needs its native libraries for it")
    return sum(map(ops_in_database, paths))


def ops_in_database(path: Path) -> int:
    with closing(sqlite3.connect(path)) as database:
        tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        queries = (query for table, query in _OP_COUNTS.items() if table in tables)
        return sum(database.execute(query).fetchone()[0] for query in queries)
