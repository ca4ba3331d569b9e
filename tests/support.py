"""Helpers that many tests share."""

import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

import pipeline

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


def shared(relative):
    """A path in the reference data beside the checkout. The test is skipped if that is absent."""
    if not SHARED.is_dir():
        pytest.skip(f"needs the reference data in {SHARED}")
    return SHARED / relative


def writable_copy(source, target):
    shutil.copytree(source, target, copy_function=shutil.copyfile)
    for folder in (target, *target.rglob("*/")):
        folder.chmod(0o755)
    return target


def stored(store, table, order="ALL", **equal):
    """A table's rows with their capture's run and rank, optionally only where columns are equal."""
    conditions = " AND ".join(f"{name} = '{value}'" for name, value in equal.items()) or "true"
    query = f"""
        SELECT rows.*, run, rank
        FROM {table} AS rows JOIN (SELECT capture_id, run, rank FROM captures) USING (capture_id)
        WHERE {conditions} ORDER BY {order}"""
    return pipeline.sql(query, store=store)


def findings(store, *severities):
    """The count of each diagnostic in a store, by default of the warnings and errors."""
    rows = pipeline.sql("SELECT code, severity, count FROM diagnostics", store=store).rows()
    wanted = severities or ("warning", "error")
    return {code: count for code, severity, count in rows if severity in wanted}


def ingest_anyway(path, store, **options):
    """Ingest a capture that may be stored with an error."""
    try:
        return pipeline.ingest(path, store=store, **options)
    except pipeline.IngestError as error:
        return error.rows


@dataclass
class Result:
    exit_code: int
    stdout: str
    stderr: str


def cli(*arguments, **options):
    """Run the command in a process of its own, as a user does."""
    command = [sys.executable, "-m", "pipeline", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert "Traceback" not in done.stderr
    return Result(done.returncode, done.stdout, done.stderr)
