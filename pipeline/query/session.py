"""A DuckDB connection whose views show chosen captures. Views are made as queries need them."""

import glob
import json
import tempfile
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Self
from uuid import uuid4

import duckdb

from pipeline.query.borrowing import Borrowing
from pipeline.query.catalog import SQL_FOLDER, names_in, sql_files
from pipeline.schema import TABLES, Table
from pipeline.store.acceptances import acceptances_of
from pipeline.store.manifest import Manifest

if TYPE_CHECKING:
    import polars as pl

COLUMN_DOCS = "column_docs"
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
        self.connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "temp_directory": f"{tempfile.gettempdir()}/pipeline-{uuid4().hex}",
            }
        )
        self.connection.execute("SET enable_progress_bar = false")
        self.set_variables(variables)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def set_variables(self, variables: Mapping[str, object]) -> None:
        for name, value in variables.items():
            self.connection.execute(f"SET VARIABLE {name} = ?", [value])

    def relation(self, query: str) -> duckdb.DuckDBPyRelation | None:
        """The result of the last statement, not yet fetched; None if it gives no rows."""
        words = names_in(query)
        if any(word.startswith(_CATALOG_WORDS) for word in words):
            self._make_all()
        self._make(words)
        return self.connection.sql(query)

    def rows(self, query: str) -> "pl.DataFrame":
        import polars as pl

        relation = self.relation(query)
        if relation is None:
            return pl.DataFrame()
        rows = pl.DataFrame(relation.materialize())
        # DuckDB sums to 128 bits, which would reach users as decimals.
        wide = (rows[:, i] for i, type_ in enumerate(relation.types) if str(type_) == "HUGEINT")
        narrowed = ((each, each.cast(pl.Int64, strict=False)) for each in wide)
        return rows.with_columns(
            new for old, new in narrowed if new.null_count() == old.null_count()
        )

    def replace(self, table: str, rows: "pl.DataFrame") -> None:
        """Show `rows` in place of a stored table. Columns that they lack are NULL."""
        self.connection.register(f"given_{table}", rows)
        given = ", ".join(
            f"{each.name if each.name in rows.columns else 'NULL'}::{each.type} AS {each.name}"
            for each in TABLES[table].stored_columns
        )
        self._create_view(TABLES[table], f"(SELECT {given} FROM given_{table})")
        self._made.add(table)

    def _make(self, names: set[str]) -> None:
        for name in sorted(names):
            if name in self._made:
                continue
            self._made.add(name)
            if name in TABLES:
                table = TABLES[name]
                stored = self._stored_rows(table)
                self._create_view(table, self._borrowing.applied(table, stored, self.connection))
            elif name == "hash_id":
                self.connection.execute((SQL_FOLDER / "hash_id.sql").read_text(encoding="utf-8"))
            elif file := sql_files().get(name):
                self._make(names_in(file.text))
                self.connection.execute(f"CREATE VIEW {name} AS {file.text}")
            elif name == "judged_runs":
                from pipeline.nightly.verdicts import COLUMNS, judged_runs

                ((min_change,),) = self.connection.sql(
                    "SELECT getvariable('min_change')"
                ).fetchall()
                self._load_json(name, COLUMNS, list(judged_runs(self.captures, min_change)))
            elif name == COLUMN_DOCS:
                self._load_json(name, dict.fromkeys(_DOC_FIELDS, "VARCHAR"), _column_docs())

    def _make_all(self) -> None:
        self._make({*TABLES, *sql_files(), COLUMN_DOCS})
        comments = (
            f'COMMENT ON COLUMN {row["table_name"]}."{row["column_name"]}" IS {literal(row["meaning"])};'
            for row in _column_docs()
        )
        self.connection.execute("".join(comments))

    def _create_view(self, table: Table, source: str) -> None:
        columns = ", ".join(f"{each.formula or each.name} AS {each.name}" for each in table.columns)
        self.connection.execute(
            f"CREATE OR REPLACE VIEW {table.name} AS SELECT {columns} FROM {source}"
        )

    def _stored_rows(self, table: Table) -> str:
        types = {column.name: column.type for column in table.stored_columns}
        if table.is_in_manifest:
            rows = [
                row | {"capture_id": capture.capture_id}
                for capture in self.captures
                for row in capture.rows.get(table.name, ())
            ]
            self._load_json(f"stored_{table.name}", types, rows)
            return f"stored_{table.name}"
        if table.name == "acceptances":
            self._load_json("stored_acceptances", types, acceptances_of(self.captures))
            return "stored_acceptances"
        paths = [str(path) for capture in self.captures for path in capture.paths(table.name)]
        if not paths:
            nulls = ", ".join(f"NULL::{type_} AS {name}" for name, type_ in types.items())
            return f"(SELECT {nulls} WHERE false)"
        files = ", ".join(literal(glob.escape(path)) for path in paths)
        return f"read_parquet([{files}], hive_partitioning = false)"

    def _load_json(
        self, name: str, types: Mapping[str, str], rows: Sequence[Mapping[str, object]]
    ) -> None:
        """JSON gets rows into DuckDB without the cost of importing Arrow."""
        rows_text, structure = literal(json.dumps(rows)), literal(json.dumps([types]))
        self.connection.execute(
            f"CREATE TABLE {name} AS SELECT unnest(from_json({rows_text}, {structure}), max_depth := 2)"
        )


_DOC_FIELDS = ("table_name", "one_row_per", "column_name", "meaning")


def _column_docs() -> list[dict[str, str]]:
    of_tables = [
        (table.name, table.grain, column.name, column.meaning)
        for table in TABLES.values()
        for column in table.columns
    ]
    of_files = [
        (view, file.grain, name, meaning)
        for view, file in sql_files().items()
        for name, meaning in file.columns.items()
    ]
    return [dict(zip(_DOC_FIELDS, row, strict=True)) for row in of_tables + of_files]
