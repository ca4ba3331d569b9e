"""Names that a capture lacks and a log of its run has.

They are put in as the store is read, so the order of ingest does not matter. A run without such a
log costs nothing here.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from pipeline.schema import Table
from pipeline.store.manifest import Manifest

if TYPE_CHECKING:
    import polars as pl

    from pipeline.query.session import Session

HASHED_COLUMNS = {
    "api_calls": ("name",),
    "collectives": ("name", "op_type", "group_name", "algorithm"),
    "communication_groups": ("group_name",),
    "communication_tasks": ("name",),
    "models": ("name",),
    "operators": ("name", "op_type", "attributes"),
    "ops": ("name", "op_type", "attributes"),
    "stamps": ("domain",),
    "step_costs": ("op_type",),
    "tasks": ("kernel_name",),
}
"""Where an id with no text is stored as its number."""
RENAMED_TABLES = ("operators", "ops", "step_costs", "operator_costs", "operator_times", "gaps")
"""What changes when the ops of a dump get names."""

_LOGGED_TEXTS = """
SELECT capture_id AS owner, hash_id::VARCHAR AS digits, text
FROM logged_strings
JOIN captures USING (workload, run)
WHERE kind = 'msprof'
"""
# A collective's name is its node's, followed by three numbers.
_BORROWED_TEXT = r"""
coalesce((
  SELECT any_value(text) FROM borrowed_texts
  WHERE owner = own.capture_id AND digits = regexp_extract(own.{0}, '^(\d+)(_\d+_\d+_\d+)?$', 1)
) || ltrim(own.{0}, '0123456789'), own.{0}) AS {0}
"""


class Borrowing:
    def __init__(
        self,
        captures: Sequence[Manifest],
        lenders: Sequence[Manifest],
        open_session: Callable[[Sequence[Manifest]], "Session"],
    ) -> None:
        """`open_session` shows captures as they are stored."""
        self._captures = captures
        self._lenders = [each for each in lenders if each.capture["kind"] == "log"]
        self._open_session = open_session

    def applied(
        self, table: Table, source: str, register: Callable[[str, "pl.DataFrame"], None]
    ) -> str:
        """`source`, which gives the stored rows of a table, with the borrowed names in place."""
        if table.name in HASHED_COLUMNS and self._texts is not None:
            register("borrowed_texts", self._texts)
            columns = ", ".join(map(_BORROWED_TEXT.format, HASHED_COLUMNS[table.name]))
            source = f"(SELECT * REPLACE ({columns}) FROM (FROM {source}) AS own)"
        if table.name in RENAMED_TABLES and table.name in self._renamed:
            rows, given = self._renamed[table.name], f"renamed_{table.name}"
            register(given, rows)
            columns = ", ".join(
                f"{each.name}::{each.type} AS {each.name}"
                for each in table.stored_columns
                if each.name in rows.columns
            )
            source = (
                f"(FROM {source} WHERE capture_id NOT IN (SELECT capture_id FROM {given})"
                f" UNION ALL BY NAME SELECT {columns} FROM {given})"
            )
        return source

    @cached_property
    def _texts(self) -> "pl.DataFrame | None":
        if not (parties := self._parties("strings", ["unresolved_ids"])):
            return None
        with self._open_session(parties) as session:
            return session.rows(_LOGGED_TEXTS)

    @cached_property
    def _renamed(self) -> dict[str, "pl.DataFrame"]:
        if not (parties := self._parties("logged_ops", ["no_names", "unnamed_records"])):
            return {}
        from pipeline.query.renaming import renamed_tables

        with self._open_session(parties) as session:
            return renamed_tables(session, {each.capture_id for each in self._captures})

    def _parties(self, table: str, codes: Collection[str]) -> list[Manifest]:
        """The logs that have `table`, and the captures of their runs with one of the findings."""
        logs = [each for each in self._lenders if each.paths(table)]
        runs = set(map(_run_of, logs))
        lacking = [
            each
            for each in self._captures
            if _run_of(each) in runs
            and any(row["code"] in codes for row in each.rows["diagnostics"])
        ]
        runs = set(map(_run_of, lacking))
        return [each for each in (*logs, *lacking) if _run_of(each) in runs]


def _run_of(capture: Manifest) -> tuple[str, str]:
    return capture.capture["workload"], capture.capture["run"]
