"""`pipeline report`."""

import os

import polars as pl

from pipeline.errors import UsageError
from pipeline.messages import log
from pipeline.output.rows import FORMATS, Destination
from pipeline.query.catalog import SqlFile, files_in, names_in
from pipeline.query.session import Session
from pipeline.query.switched_off import remark_on_switches, switches_behind
from pipeline.reports.overview import overview_text
from pipeline.reports.scope import Scope
from pipeline.store.folder import StorePath

OVERVIEW = "overview"


def report(
    name: str | None = None,
    *,
    run: str | None = None,
    workload: str | None = None,
    capture: str | None = None,
    device: int | None = None,
    model: int | str | None = None,
    step: int | str | None = None,
    top: int | None = None,
    steps_from: str | None = None,
    skip_first: bool = False,
    list: bool = False,
    format: str | None = None,
    output: str | os.PathLike[str] | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """The rows of a report on one run, by default the overview of the latest."""
    destination = Destination.of(format, output, FORMATS)
    reports = files_in("reports")
    if list:
        rows = pl.DataFrame(
            {"name": [*reports], "answers": [each.summary for each in reports.values()]}
        )
        destination.write(rows, is_exact=True)
        return rows
    chosen = reports.get((name or OVERVIEW).replace("_", "-"))
    if chosen is None:
        raise UsageError(f"There is no report named '{name}'. Choose from: {', '.join(reports)}.")
    if top is not None and top < 1:
        raise UsageError(f"--top must be 1 or more, not {top}.")
    scope = Scope(run, workload, capture, device, model, step, steps_from)

    def read(session: Session) -> pl.DataFrame:
        if skip_first:
            session.set_variables({"skip_first": True})
        rows = session.rows(f"FROM {chosen.view}" + (f" LIMIT {min(top, 2**62)}" if top else ""))
        _remark(session, chosen, rows, scope)
        return rows

    rows = scope.read(store, read)
    if chosen.name == OVERVIEW and destination.format == "table":
        destination.write_text(overview_text(rows))
    else:
        destination.write(rows, most_rows=top)
    return rows


def _remark(session: Session, report: SqlFile, rows: pl.DataFrame, scope: Scope) -> None:
    """Say which steps were used, why there are no rows, and whether data is missing."""
    uses_steps = "chosen_steps" in names_in(report.text) or scope.step is not None
    if uses_steps and report.name != OVERVIEW:
        sources = session.rows("SELECT DISTINCT source FROM chosen_steps ORDER BY 1")["source"]
        if len(sources):
            log.info(f"Steps are from the source '{', '.join(sources)}'.")
    findings = [row for each in session.captures for row in each.rows["diagnostics"]]
    if rows.is_empty():
        log.info(
            "No rows match --device, --model and --step."
            if scope.is_narrowed
            else f"No rows. {report.entry('If empty: ')}"
        )
        if uses_steps and (
            reason := next((row for row in findings if row["code"] == "no_steps"), None)
        ):
            log.info(f"{reason['message']} {reason['advice']}")
    empty_tables = names_in(report.text) if rows.is_empty() else ()
    remark_on_switches(session, switches_behind(empty_tables, rows.columns))
    if report.name not in (OVERVIEW, "health") and any(
        row["severity"] != "info" for row in findings
    ):
        log.warning(
            "This run is incomplete, so figures may be too low. See `pipeline report health`."
        )
