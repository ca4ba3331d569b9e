"""`pipeline report`."""

import os
from typing import TYPE_CHECKING

from pipeline.errors import UsageError
from pipeline.output.rows import FORMATS, Destination
from pipeline.query.catalog import SqlFile, files_in
from pipeline.query.session import Session
from pipeline.reports import OVERVIEW
from pipeline.reports.remarks import remark
from pipeline.reports.scope import Scope
from pipeline.store.folder import StorePath

if TYPE_CHECKING:
    import polars as pl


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
) -> "pl.DataFrame":
    """The rows of a report on one run, by default the overview of the latest."""
    destination = Destination.of(format, output, FORMATS if list else (*FORMATS, "html"))
    if destination.format == "html" and destination.terminal_width:
        raise UsageError("A page is for a browser. Name a file, as in --output page.html.")
    reports = files_in("reports")
    if list:
        import polars as pl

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

    def read(session: Session) -> "pl.DataFrame":
        session.set_variables({"skip_first": skip_first, "top": top and min(top, 2**62)})
        rows = _rows(session, chosen, top)
        remark(session, chosen, rows, scope)
        if destination.format == "html":
            from pipeline.reports.page.facts import Facts
            from pipeline.reports.page.render import page_html

            destination.write_text(page_html(Facts(session, scope, chosen, rows)))
        else:
            from pipeline.reports.layouts import write_report

            write_report(destination, chosen, rows, top)
        return rows

    return scope.read(store, read)


def _rows(session: Session, report: SqlFile, top: int | None) -> "pl.DataFrame":
    rows = session.rows(report.text)
    if top is None or top >= len(rows) or report.name == OVERVIEW:
        return rows
    # The runs of a workload come oldest first, and the latest matter most.
    return rows.tail(top) if report.covers_workload else rows.head(top)
