"""`pipeline report`."""

import os

import polars as pl

from pipeline.errors import UsageError
from pipeline.output.rows import FORMATS, Destination
from pipeline.output.text import MOST_ROWS
from pipeline.query.catalog import SqlFile, files_in
from pipeline.query.session import Session
from pipeline.reports.layouts import OVERVIEW, overview_text, stamp_tree
from pipeline.reports.remarks import remark
from pipeline.reports.scope import Scope
from pipeline.store.folder import StorePath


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
    destination = Destination.of(format, output, FORMATS if list else (*FORMATS, "html"))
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
    scope = Scope(run, workload, capture, device, model, step, steps_from, chosen.covers_workload)

    def read(session: Session) -> pl.DataFrame:
        if skip_first:
            session.set_variables({"skip_first": True})
        rows = session.rows(f"FROM {chosen.view}")
        if top is not None and top < len(rows):
            # The runs of a workload come oldest first, and the latest matter most.
            rows = rows.tail(top) if chosen.covers_workload else rows.head(top)
        remark(session, chosen, rows, scope)
        _write(destination, chosen, rows, top)
        return rows

    return scope.read(store, read)


def _write(destination: Destination, report: SqlFile, rows: pl.DataFrame, top: int | None) -> None:
    if destination.format == "table" and rows.is_empty():
        destination.write_text("")
    elif destination.format == "table" and report.name == OVERVIEW:
        destination.write_text(overview_text(rows))
    elif destination.format == "table" and report.name == "stamps":
        destination.write(stamp_tree(rows), most_rows=top)
    elif destination.is_for_people and report.covers_workload and len(rows) > MOST_ROWS:
        destination.write(rows.reverse(), most_rows=top)
    else:
        destination.write(rows, most_rows=top)
