"""A query's rows a batch at a time, so that an export of any size fits in memory."""

import os
from collections.abc import Iterator

import duckdb
import polars as pl

from pipeline.formats.prefetch import prefetched
from pipeline.query.session import Session

_BATCH_ROWS = 100_000
_MEMORY_LIMIT = "1GB"
"""Above this, DuckDB sorts on disk."""
_MOST_THREADS = 4
"""Each needs a share of that memory, and more would only wait for the one file being written."""


def relation_of(session: Session, query: str) -> duckdb.DuckDBPyRelation:
    relation = session.relation(query)
    assert relation is not None
    return relation


def bound_memory(session: Session) -> None:
    threads = min(os.cpu_count() or 1, _MOST_THREADS)
    session.connection.execute(f"SET threads = {threads}; SET memory_limit = '{_MEMORY_LIMIT}'")


def batches(session: Session, query: str) -> Iterator[pl.DataFrame]:
    reader = relation_of(session, query).to_arrow_reader(_BATCH_ROWS)
    return prefetched(pl.DataFrame(batch) for batch in reader)
