"""msprof's SQLite database, which msprof-analyze and MindStudio Insight open."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from pipeline.exports.batches import BATCH_ROWS, batches, columns_of
from pipeline.exports.counter_columns import MICROSECONDS, counter_columns
from pipeline.exports.csv_cells import UNKNOWN
from pipeline.exports.database_tables import (
    DB_TABLES,
    ENUMS,
    INDEXES,
    INVALID,
    KEY,
    NUMERIC,
    SCHEMA_VERSION,
    TEXT,
    DbTable,
)
from pipeline.exports.overlap import overlap_rows
from pipeline.exports.sqlite import insert
from pipeline.query.session import Session
from pipeline.store.manifest import Manifest

FOLDER_PREFIX = "PROF_"


def rank_ids(captures: Sequence[Manifest]) -> list[int]:
    """msprof-analyze reads one capture per rank, so without distinct ranks they are counted."""
    ranks = [each.capture.get("rank") for each in captures]
    distinct = {rank for rank in ranks if rank is not None}
    return sorted(distinct) if len(distinct) == len(ranks) else list(range(len(ranks)))


def write_prof_folder(session: Session, folder: Path, rank_id: int) -> None:
    """The database under the name, and beside the file, by which the vendor's tools find it."""
    folder.mkdir(exist_ok=True)
    start = datetime.fromtimestamp(session.captures[0].capture["start_ns"] // 10**9, UTC)
    write_database(session, folder / f"msprof_{start:%Y%m%d%H%M%S}.db")
    for device in session.rows("SELECT id FROM export_db_npus")["id"]:
        (folder / f"device_{device}").mkdir(exist_ok=True)
        info = folder / f"device_{device}" / f"info.json.{device}"
        info.write_text(json.dumps({"rank_id": rank_id}))


def write_database(session: Session, path: Path) -> None:
    """Write the session's one capture."""
    path.write_bytes(b"")
    try:
        with closing(sqlite3.connect(path)) as connection:
            # The file is a draft until it is complete, so it needs no journal.
            connection.executescript(
                "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF"
            )
            _Database(connection).fill(session)
            connection.commit()
    except sqlite3.OperationalError as error:
        raise OSError(str(error)) from error


class _Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._string_ids: dict[str, int] = {}

    def fill(self, session: Session) -> None:
        for name, table in DB_TABLES.items():
            columns = [each for each in columns_of(session, table.view) if each != "capture_id"]
            self._create(name, {each: table.declared.get(each, "INTEGER") for each in columns})
            for rows in batches(session, f"SELECT * EXCLUDE (capture_id) FROM {table.view}"):
                insert(
                    self._connection, name, rows.select(self._coded(each, table) for each in rows)
                )
        # To msprof-analyze, an empty table means that nothing lies in a step.
        if not self._connection.execute("SELECT 1 FROM STEP_TIME").fetchall():
            self._connection.execute("DROP TABLE STEP_TIME")
        self._add_counters(session)
        self._add_overlaps(session)
        versions = ((f"SCHEMA_VERSION{part}", value) for part, value in SCHEMA_VERSION.items())
        self._add_pairs("META_DATA", {"name": TEXT, "value": TEXT}, versions)
        for name, names in ENUMS.items():
            self._add_pairs(name, {"id": KEY, "name": TEXT}, names.items())
        self._add_pairs("STRING_IDS", {"id": KEY, "value": TEXT}, enumerate(self._string_ids))
        for name, columns_of_table in INDEXES.items():
            self._connection.execute(f"CREATE INDEX {name} ON {columns_of_table}")

    def _add_counters(self, session: Session) -> None:
        self._create(
            "TASK_PMU_INFO", {"globalTaskId": "INTEGER", "name": "INTEGER", "value": NUMERIC}
        )
        if not (counters := counter_columns(session)):
            return
        values = ", ".join(
            f'({sql})::DOUBLE * {1000 if unit == MICROSECONDS else 1} AS "{self._id(name)}"'
            for name, unit, sql in counters
        )
        for rows in batches(session, f"SELECT op_id, {values} FROM export_counters"):
            for column in rows.drop("op_id"):
                counted = rows.select("op_id", name=int(column.name), value=column).drop_nulls()
                insert(self._connection, "TASK_PMU_INFO", counted)

    def _add_overlaps(self, session: Session) -> None:
        columns = {"deviceId": "INTEGER", "startNs": NUMERIC, "endNs": NUMERIC, "type": "INTEGER"}
        self._create("OVERLAP_ANALYSIS", {"id": KEY, **columns})
        row_count = 0
        for stretches in overlap_rows(session):
            for rows in stretches.with_row_index("id", row_count).iter_slices(BATCH_ROWS):
                insert(self._connection, "OVERLAP_ANALYSIS", rows)
            row_count += len(stretches)

    def _add_pairs(
        self, name: str, types: Mapping[str, str], rows: Iterable[tuple[object, object]]
    ) -> None:
        self._create(name, types)
        self._connection.executemany(f"INSERT INTO {name} VALUES (?, ?)", rows)

    def _create(self, name: str, types: Mapping[str, str]) -> None:
        columns = ", ".join(f"{column} {type_}" for column, type_ in types.items())
        self._connection.execute(f"CREATE TABLE {name} ({columns})")

    def _coded(self, values: pl.Series, table: DbTable) -> pl.Expr:
        column = pl.col(values.name)
        if values.dtype != pl.String or table.declared.get(values.name) == TEXT:
            return column
        if enum := table.enums.get(values.name):
            # A code that has no name is stored as its number.
            number = column.cast(pl.Int64, strict=False).fill_null(INVALID)
            return column.replace_strict(
                {name: id_ for id_, name in ENUMS[enum].items()}, default=number
            )
        # MindStudio Insight drops an op if any of its texts is NULL.
        ids = {text: self._id(text) for text in values.fill_null(UNKNOWN).unique().sort()}
        return column.fill_null(UNKNOWN).replace_strict(ids)

    def _id(self, text: str) -> int:
        return self._string_ids.setdefault(text, len(self._string_ids))
