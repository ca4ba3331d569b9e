"""Why rows or a column are empty: the profiling switch that was off, and how to turn it on."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from pipeline.messages import log
from pipeline.query.catalog import names_in
from pipeline.query.session import Session
from pipeline.store.manifest import Manifest
from pipeline.store.selection import runs_of

if TYPE_CHECKING:
    import polars as pl

_TASKS, _DETAILS = ("TASK_TIME_L0",), ("TASK_TIME",)
TABLE_SWITCHES = {
    "api_calls": ("ACL_API", "RUNTIME_API"),
    "chosen_ops": _TASKS,
    "collectives": _TASKS,
    "communication_tasks": _DETAILS,
    "ops": _TASKS,
    "stamps": ("MSPROFTX",),
    "step_marks": ("TRAINING_TRACE",),
    "chosen_steps": (*_TASKS, "TRAINING_TRACE"),
    "steps": (*_TASKS, "TRAINING_TRACE"),
    "tasks": _TASKS,
}
"""The switches without which a table or view may have no rows."""
COLUMN_SWITCHES = {
    "attributes": ("TASK_TIME_L2",),
    **dict.fromkeys(("op_type", "heaviest_op_type", "task_type", "block_count"), _DETAILS),
    **{
        f"{side}_{what}": _DETAILS
        for side in ("input", "output")
        for what in ("shapes", "dtypes", "formats")
    },
}

_ALWAYS_OFF = """
SELECT name, any_value(provides), any_value(option)
FROM switches
GROUP BY name
HAVING bool_and(is_on IS FALSE)
ORDER BY name
"""


def switches_behind(empty_tables: Collection[str], columns: Collection[str]) -> set[str]:
    """Names that are neither a table nor a column that depends on a switch are ignored."""
    return {
        *(switch for table in empty_tables for switch in TABLE_SWITCHES.get(table, ())),
        *(switch for column in columns for switch in COLUMN_SWITCHES.get(column, ())),
    }


def remark_on_switches(session: Session, switches: Collection[str]) -> None:
    """Name those of `switches` that were off throughout the session's captures."""
    if not switches:
        return
    for name, provides, option in session.rows(_ALWAYS_OFF).rows():
        if name in switches:
            run = session.captures[0].capture["run"]
            log.info(
                f"{name} was off in the run '{run}', so it has no {provides}. "
                f"Collect again with `msprof {option}`."
            )


def explain_emptiness(captures: Sequence[Manifest], query: str, rows: "pl.DataFrame") -> None:
    """For a query over the whole store. Only the latest run is consulted, to keep this quick."""
    if rows.is_empty():
        switches = switches_behind(names_in(query), ())
    else:
        empty_columns = {each.name for each in rows if each.count() == 0}
        switches = switches_behind((), empty_columns & names_in(query))
    if switches and captures:
        with Session(runs_of(captures)[-1].captures) as session:
            remark_on_switches(session, switches)
