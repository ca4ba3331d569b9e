"""Tables that are not stored with the captures, but worked out when a query names them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from pipeline.query.catalog import public_files
from pipeline.schema import TABLES, Column, Table
from pipeline.schema.table import CAPTURE_ID
from pipeline.store.acceptances import acceptances_of
from pipeline.store.manifest import Manifest, Row


class ComputedTable(NamedTuple):
    name: str
    grain: str
    columns: tuple[Column, ...]
    rows: Callable[[Sequence[Manifest]], Iterable[Row]]


def column_docs() -> Iterator[Row]:
    tables: list[Table | ComputedTable] = [*TABLES.values(), *COMPUTED.values()]
    meanings = {
        **{(each.name, each.grain): {c.name: c.meaning for c in each.columns} for each in tables},
        **{(each.view, each.grain): each.columns for each in public_files()},
    }
    for (table, grain), columns in meanings.items():
        for column, meaning in columns.items():
            yield {
                "table_name": table,
                "one_row_per": grain,
                "column_name": column,
                "meaning": meaning,
            }


def _judged_runs(captures: Sequence[Manifest]) -> Iterable[Row]:
    from pipeline.history.verdicts import judged_runs

    return judged_runs(captures)


_ACCEPTANCES = ComputedTable(
    "acceptances",
    "time that `pipeline accept` made a run the new level; capture_id is one of the run's",
    (
        CAPTURE_ID,
        Column("workload", "VARCHAR", "The run's workload at that time."),
        Column("run", "VARCHAR", "The run's name at that time."),
        Column("accepted_ns", "BIGINT", "When it was accepted, in Unix time."),
        Column("reason", "VARCHAR", "Why, if a reason was given."),
    ),
    acceptances_of,
)

_JUDGED_RUNS = ComputedTable(
    "judged_runs",
    "run and model, as `pipeline check` judges it with the default --min-change",
    (
        Column("workload", "VARCHAR", "The series of comparable runs."),
        Column("run", "VARCHAR", "The run."),
        Column("run_number", "BIGINT", "Its place in the workload, from 1 for the oldest."),
        Column("model", "VARCHAR", "As in step_times."),
        Column(
            "verdict",
            "VARCHAR",
            "passed, regressed, faster, improved, accepted, incomplete or no history.",
        ),
        Column("step_ns", "BIGINT", "The mean step over all ranks, from step_times.capped_ns."),
        Column("baseline_ns", "BIGINT", "The level that it was judged against."),
        Column("change_share", "DOUBLE", "How much slower it is than that level, as a fraction."),
        Column("limit_share", "DOUBLE", "The largest change that passes."),
        Column("nights", "BIGINT", "The earlier runs that the level rests on."),
        Column("baseline_run", "VARCHAR", "The one of them that is closest to the level."),
    ),
    _judged_runs,
)

_COLUMN_DOCS = ComputedTable(
    "column_docs",
    "column of a table, view or report",
    (
        Column("table_name", "VARCHAR", "The name to query."),
        Column("one_row_per", "VARCHAR", "What one of its rows stands for."),
        Column("column_name", "VARCHAR", "The column; * stands for those of another table."),
        Column("meaning", "VARCHAR", "What it holds."),
    ),
    lambda _: column_docs(),
)

COMPUTED = {each.name: each for each in (_ACCEPTANCES, _JUDGED_RUNS, _COLUMN_DOCS)}
COLUMN_DOCS = _COLUMN_DOCS.name
