"""A query's rows a batch at a time, so that an export of any size fits in memory."""

import os
from collections.abc import Iterator

import duckdb
import polars as pl

from pipeline.query.session import Session

BATCH_ROWS = 100_000
_MEMORY_LIMIT = "1GB"
"""Above this, DuckDB sorts on disk."""
_MOST_THREADS = 4
"""Each needs a share of that memory, and more would only wait for the one file being written."""


def bound_memory(session: Session) -> None:
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    session.connection.execute(f"SET threads = {threads}; SET memory_limit = '{_MEMORY_LIMIT}'")


def columns_of(session: Session, view: str) -> list[str]:
    return _relation(session, f"FROM {view}").columns


def batches(session: Session, query: str) -> Iterator[pl.DataFrame]:
    """No batch is empty. The next is fetched on another core, so the session is busy until then."""
    rows = pl.scan_arrow_c_stream(_relation(session, query))
    return filter(len, rows.collect_batches(chunk_size=BATCH_ROWS))


def _relation(session: Session, query: str) -> duckdb.DuckDBPyRelation:
    relation = session.relation(query)
    assert relation is not None
    return relation
