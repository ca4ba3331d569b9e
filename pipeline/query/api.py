"""`pipeline sql`."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from pipeline.errors import PipelineError, UsageError
from pipeline.output.rows import Destination
from pipeline.query.computed import COLUMN_DOCS
from pipeline.query.reading import read_store
from pipeline.query.session import Session
from pipeline.query.switched_off import explain_emptiness
from pipeline.store.folder import StorePath
from pipeline.store.manifest import Manifest

if TYPE_CHECKING:
    import polars as pl


def sql(
    query: str | None = None,
    *,
    file: str | os.PathLike[str] | None = None,
    format: str | None = None,
    output: str | os.PathLike[str] | None = None,
    store: StorePath = None,
) -> "pl.DataFrame":
    """Run SQL over the whole store, and return the rows of its last statement."""
    if (query is None) == (file is None):
        raise UsageError("Give either a query or --file, such as: pipeline sql 'FROM captures'")
    destination = Destination.of(format, output)
    text = query if file is None else _read(Path(file))
    if not text or not text.strip():
        raise PipelineError(f"{file or 'The query'} is empty. Try: SELECT * FROM captures")

    def run(captures: list[Manifest]) -> "pl.DataFrame":
        with Session(captures) as session:
            rows = session.rows(text)
        explain_emptiness(captures, text, rows)
        return rows

    try:
        rows = read_store(store, run)
    except duckdb.Error as error:
        raise PipelineError(
            f"{file or 'The query'} failed. {error}\n"
            f"`pipeline sql 'FROM {COLUMN_DOCS}'` lists the tables and their columns."
        ) from error
    destination.write(rows, is_exact=True)
    return rows


def _read(path: Path) -> str:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:  # UTF-16 with no byte order mark
            raise UnicodeError
    except OSError as error:
        raise PipelineError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeError as error:
        raise PipelineError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    return text
