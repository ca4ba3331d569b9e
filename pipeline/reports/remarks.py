"""What a report says beside its rows: which steps it used, why it is empty, what is missing."""

from typing import TYPE_CHECKING

from pipeline.messages import log
from pipeline.query.catalog import SqlFile, names_in
from pipeline.query.session import Session
from pipeline.query.switched_off import remark_on_switches, switches_behind
from pipeline.reports import OVERVIEW
from pipeline.reports.scope import Scope

if TYPE_CHECKING:
    import polars as pl

_CHOICES = """
SELECT 'devices: ' || string_agg(DISTINCT device_id, ', ' ORDER BY device_id) FROM devices
UNION ALL
SELECT 'models: ' || string_agg(model, ', ' ORDER BY model)
FROM (SELECT DISTINCT coalesce(name, model_id::VARCHAR) AS model FROM models ORDER BY 1 LIMIT 10)
UNION ALL
SELECT format('{} steps: {} to {}', source, min(step), max(step))
FROM steps
WHERE coalesce(source = getvariable('step_source'), is_best)
GROUP BY source
"""


def remark(session: Session, report: SqlFile, rows: "pl.DataFrame", scope: Scope) -> None:
    if report.name == OVERVIEW and not scope.is_narrowed:
        return
    names = names_in(report.text)
    findings = [row for each in session.captures for row in each.rows["diagnostics"]]
    # Rows with a source column name it themselves, as the overview does.
    names_source = "source" in rows.columns and rows["source"].count() > 0
    lacks_steps = False
    if _uses_steps(report, scope) and not names_source:
        sources = session.rows("SELECT DISTINCT source FROM chosen_steps ORDER BY 1")["source"]
        lacks_steps = sources.is_empty()
        if not lacks_steps and report.name != OVERVIEW:
            log.info(f"Steps are from the source '{', '.join(sources)}'.")

    no_steps = next((row for row in findings if row["code"] == "no_steps"), None)
    if lacks_steps and no_steps:
        log.info(f"{no_steps['message']} {no_steps['advice']}")
    elif lacks_steps and scope.is_narrowed:
        choices = "; ".join(session.rows(_CHOICES).to_series().drop_nulls().sort())
        log.info(f"No step matches --device, --model and --step. The run has {choices or 'none'}.")
    elif lacks_steps and rows.is_empty():
        log.info("No rows. There are no steps.")
    elif rows.is_empty() and any(each.capture["is_pruned"] for each in session.captures):
        log.info("No rows in what is left.")
    elif rows.is_empty() and scope.is_narrowed and "judged_steps" not in names:
        log.info("No rows match --device, --model and --step.")
    elif rows.is_empty():
        log.info(f"No rows. {report.entry('If empty: ')}")

    empty_tables = names - {"chosen_steps", "steps"} if rows.is_empty() else set()
    if lacks_steps and not (no_steps or scope.is_narrowed):
        empty_tables.add("steps")
    remark_on_switches(session, switches_behind(empty_tables, rows.columns))
    shows_health = report.name in (OVERVIEW, "health") or report.covers_workload
    if not shows_health and any(row["severity"] != "info" for row in findings):
        log.warning(
            "This run is incomplete, so figures may be too low. See `pipeline report health`."
        )


def _uses_steps(report: SqlFile, scope: Scope) -> bool:
    names = names_in(report.text)
    if report.name == "idle":
        return (scope.step, scope.model, scope.steps_from) != (None, None, None)
    return (
        bool(names & {"chosen_steps", "judged_steps"})
        or ("chosen_periods" in names and (scope.step, scope.model) != (None, None))
        or ("chosen_ops" in names and scope.step is not None)
    )
