"""A DuckDB connection whose views show chosen captures. Views are made as queries need them."""

import glob
import json
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import TYPE_CHECKING, Self
from uuid import uuid4

import duckdb

from pipeline.query.borrowing import Borrowing
from pipeline.query.catalog import (
    macro_files,
    names_in,
    public_files,
    sql_files,
    with_dependencies,
)
from pipeline.query.computed import COMPUTED, column_docs
from pipeline.schema import TABLES, Column, Table
from pipeline.store.manifest import Manifest, Row

if TYPE_CHECKING:
    import polars as pl

_MOST_VERIFIED_BYTES = 1 << 30
"""Of one table. Beyond this, hashing every column would take far longer than most queries."""
_CATALOG_WORDS = (
    "information_schema",
    "duckdb_",
    "pg_catalog",
    "sqlite_",
    "pragma",
    "show",
    "query",
)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _pattern(path: str) -> str:
    """DuckDB reads a path as a glob. One with a backslash matches nothing, and is read as it is."""
    return path if "\\" in path else glob.escape(path)


def _connect() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "temp_directory": f"{tempfile.gettempdir()}/pipeline-{uuid4().hex}",
        }
    )


class Session:
    def __init__(
        self,
        captures: Sequence[Manifest],
        variables: Mapping[str, object] = {},
        lenders: Sequence[Manifest] | None = None,
    ) -> None:
        """Views read `variables` with getvariable(); those not given are NULL.

        Logs among `lenders`, by default the captures themselves, supply names that others lack.
        """
        lenders = captures if lenders is None else lenders
        self._borrowing = Borrowing(captures, lenders, lambda each: Session(each, lenders=()))
        self.captures = captures
        self._made: set[str] = set()
        self._connection: duckdb.DuckDBPyConnection | None = None
        self._unset = dict(variables)
        self._unsent = ["SET enable_progress_bar = false", "CREATE SCHEMA manifests"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._connection:
            self._connection.close()

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """The views are sent in one call, during which another thread can have the interpreter."""
        self._connection = self._connection or _connect()
        while self._unset:
            name, value = self._unset.popitem()
            self._connection.execute(f"SET VARIABLE {name} = ?", [value])
        statements, self._unsent = self._unsent, []
        if statements:
            self._connection.execute("\n;\n".join(statements))
        return self._connection

    def set_variables(self, variables: Mapping[str, object]) -> None:
        self._unset |= variables

    def relation(self, query: str) -> duckdb.DuckDBPyRelation | None:
        """The result of the last statement, not yet fetched; None if it gives no rows."""
        self._make_views(query)
        return self.connection.sql(query)

    def rows(self, query: str) -> "pl.DataFrame":
        self._make_views(query)
        # Importing Polars takes as long as most queries do, so DuckDB works meanwhile.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(import_module, "polars")
            relation = self.connection.sql(query)
            result = None if relation is None else relation.materialize()
        import polars as pl

        if result is None:
            return pl.DataFrame()
        rows = pl.DataFrame(result)
        # DuckDB sums to 128 bits, which would reach users as decimals.
        wide = (rows[:, i] for i, type_ in enumerate(relation.types) if str(type_) == "HUGEINT")
        narrowed = ((each, each.cast(pl.Int64, strict=False)) for each in wide)
        return rows.with_columns(
            new for old, new in narrowed if new.null_count() == old.null_count()
        )

    def replace(self, table: str, rows: "pl.DataFrame") -> None:
        """Show `rows` in place of a stored table. Columns that they lack are NULL."""
        self._register(f"given_{table}", rows)
        given = ", ".join(
            f"{each.name if each.name in rows.columns else 'NULL'}::{each.type} AS {each.name}"
            for each in TABLES[table].stored_columns
        )
        self._create_view(TABLES[table], f"(SELECT {given} FROM given_{table})")
        self._made.add(table)

    def _make_views(self, query: str) -> None:
        words = names_in(query)
        for name in with_dependencies(words):
            if name in TABLES and name not in self._made:
                self._verify(name)
            self._make(name)
        if any(word.startswith(_CATALOG_WORDS) for word in words):
            self._make_catalog()

    def _register(self, name: str, rows: "pl.DataFrame") -> None:
        self.connection.register(name, rows)

    def _make(self, name: str) -> None:
        if name in self._made:
            return
        if table := TABLES.get(name):
            stored = self._stored_rows(table)
            self._create_view(table, self._borrowing.applied(table, stored, self._register))
        elif computed := COMPUTED.get(name):
            self._load_json(name, computed.columns, computed.rows(self.captures))
        elif file := sql_files().get(name):
            self._unsent.append(f"CREATE VIEW {name} AS {file.text}")
        elif macro := macro_files().get(name):
            self._unsent.append(macro.text)
        self._made.add(name)

    def _make_catalog(self) -> None:
        views = (each.view for each in public_files())
        for name in with_dependencies([*TABLES, *COMPUTED, *macro_files(), *views]):
            self._make(name)
        comments = (
            f'COMMENT ON COLUMN {row["table_name"]}."{row["column_name"]}" '
            f"IS {literal(row['meaning'])};"
            for row in column_docs()
            if row["column_name"] != "*"
        )
        self._unsent.append("".join(comments))

    def _verify(self, table: str) -> None:
        """A flipped bit in a Parquet page seldom gives an error, but a wrong number."""
        sizes = (each.files[name][0] for each in self.captures for name in each.file_names(table))
        if sum(sizes) <= _MOST_VERIFIED_BYTES:
            for capture in self.captures:
                capture.require_sound(table)

    def _create_view(self, table: Table, source: str) -> None:
        columns = ", ".join(f"{each.formula or each.name} AS {each.name}" for each in table.columns)
        self._unsent.append(
            f"CREATE OR REPLACE VIEW {table.name} AS SELECT {columns} FROM {source}"
        )

    def _stored_rows(self, table: Table) -> str:
        if table.is_in_manifest:
            rows = (
                row | {"capture_id": capture.capture_id}
                for capture in self.captures
                for row in capture.rows.get(table.name, ())
            )
            self._load_json(f"manifests.{table.name}", table.stored_columns, rows)
            return f"manifests.{table.name}"
        paths = [
            f"{capture.folder}/{name}"
            for capture in self.captures
            for name in capture.file_names(table.name)
        ]
        if not paths:
            nulls = ", ".join(f"NULL::{each.type} AS {each.name}" for each in table.stored_columns)
            return f"(SELECT {nulls} WHERE false)"
        files = ", ".join(literal(_pattern(path)) for path in paths)
        return f"read_parquet([{files}], hive_partitioning = false)"

    def _load_json(self, name: str, columns: Iterable[Column], rows: Iterable[Row]) -> None:
        """JSON gets rows into DuckDB without the cost of importing Arrow."""
        structure = literal(json.dumps([{each.name: each.type for each in columns}]))
        parsed = f"from_json({literal(json.dumps(list(rows)))}, {structure})"
        self._unsent.append(f"CREATE TABLE {name} AS SELECT unnest({parsed}, max_depth := 2)")
