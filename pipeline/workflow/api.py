"""`pipeline run`."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from pipeline.ingestion import summary
from pipeline.ingestion.api import runner_for
from pipeline.ingestion.batches import Ingest, Progress, no_progress
from pipeline.ingestion.discover import printable
from pipeline.ingestion.filing import Filing
from pipeline.messages import log
from pipeline.nightly.check import CheckError, RegressionError
from pipeline.output.rows import Destination
from pipeline.quantities import duration_ns
from pipeline.store.folder import Store, StorePath, real_path
from pipeline.store.pruning import prune
from pipeline.store.staging import create
from pipeline.workflow.journal import Journal
from pipeline.workflow.nights import Night, find_inputs, is_ready, nights_of, nothing_found
from pipeline.workflow.results import ACCEPTED, REGRESSED, Results
from pipeline.workflow.settings import Workflow, read_workflow

_SCHEMA = pl.Schema(
    {"run": pl.String, "verdict": pl.String, "capture_count": pl.Int64, "folder": pl.String}
)


@dataclass
class _Tally:
    rows: list[tuple[str, str, int, str]] = field(default_factory=list)
    regressions: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unfinished: set[str] = field(default_factory=set)
    """Nights whose reports could not all be written. They count as new the next time."""

    def add(self, results: Results, is_new: bool) -> None:
        night = results.night
        if failures := results.write_reports(is_new):
            self.problems += failures
            self.unfinished.add(night.name)
        verdict, reason = results.write_check()
        if verdict == ACCEPTED:
            self.regressions.clear()  # Those were the way up to the new level.
        if reason:
            (self.regressions if verdict == REGRESSED else self.problems).append(reason)
        count = len({each.capture_id for each in night.captures})
        self.rows.append((night.name, verdict, count, printable(str(results.folder))))


def run(
    workflow: str | os.PathLike[str],
    *,
    scheduler: str | None = None,
    format: str | None = None,
    output: str | os.PathLike[str] | None = None,
    store: StorePath = None,
    progress: Progress = no_progress,
) -> pl.DataFrame:
    """Ingest what is new, write the reports, check and prune, as a workflow file says.

    Returns a row for each night that was judged: the new ones, or else those of the last time.
    Once all is done, it raises RegressionError if one regressed, or CheckError for other failures.
    """
    destination = Destination.of(format, output)
    settings = read_workflow(Path(workflow))
    target = Store.at(store or (settings.store and settings.path(settings.store)))
    nights = _ingest(settings, target, scheduler or settings.scheduler, progress)

    with target.writing():
        create(target)
    journal, tally = Journal(target, settings), _Tally()
    due = journal.due(nights)
    if not any(map(journal.is_new, due)):
        log.info("No night is new, so those of the last time are checked again.")
    for night in due:
        tally.add(Results(settings, target, night), journal.is_new(night))
    with target.writing():
        journal.save(due, tally.unfinished)
    tally.problems += _staleness(settings, nights)

    # Pruning waits until the reports, which need the detail, are written.
    has_policy = (settings.keep, settings.older_than) != (None, None)
    if has_policy and not tally.unfinished and any(each.captures for each in nights):
        prune(
            keep=settings.keep,
            older_than=settings.older_than,
            workload=settings.workload,
            store=target.root,
        )

    rows = pl.DataFrame(tally.rows, _SCHEMA, orient="row")
    destination.write(rows)
    if failures := tally.regressions + tally.problems:
        raise (RegressionError if tally.regressions else CheckError)("\n".join(failures), rows)
    return rows


def _ingest(
    workflow: Workflow, store: Store, scheduler: str | None, progress: Progress
) -> list[Night]:
    started = time.monotonic()
    inputs = find_inputs(workflow, [store.root, real_path(workflow.path(workflow.folder))])
    waiting = [each for each in inputs if not is_ready(workflow, each)]
    for each in waiting:
        log.warning(f"{each.root} has no {workflow.ready_file} yet, so it is left for next time.")
    runner = runner_for(scheduler, workflow.memory_limit)
    ingest = Ingest(store, Filing(workload=workflow.workload), False, runner, progress)
    ingested = ingest.run(each for each in inputs if each not in waiting)
    changed = [one for each in ingested.values() for one in each if one.status != "unchanged"]
    summary.tell(changed, store, time.monotonic() - started)
    if not (nights := nights_of(workflow, ingested, store)):
        raise nothing_found(workflow, waiting)
    return nights


def _staleness(workflow: Workflow, nights: list[Night]) -> list[str]:
    """A job that has stopped making captures must not pass for ever on its last night."""
    latest = [each for each in nights if each.captures][-1:]
    return [
        f"The latest run, '{each.name}', is older than check.max_age, {workflow.max_age}. "
        "See whether the job that makes the captures still runs."
        for each in latest
        if workflow.max_age and time.time_ns() - each.start_ns > duration_ns(workflow.max_age)
    ]
