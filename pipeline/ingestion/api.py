"""`pipeline ingest`."""

import os
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pipeline.errors import PipelineError, UsageError
from pipeline.ingestion import summary
from pipeline.ingestion.discover import discover, printable
from pipeline.ingestion.job import Outcome, unwritable
from pipeline.ingestion.memory import memory_limit_bytes
from pipeline.ingestion.plan import Filing, Plan
from pipeline.ingestion.pool import run_locally
from pipeline.store.folder import Store, StorePath
from pipeline.store.staging import remove_leftovers

if TYPE_CHECKING:
    import polars as pl

InputPath = str | os.PathLike[str]


class IngestError(PipelineError):
    """Some inputs could not be used. All others were stored, and `rows` says which."""

    def __init__(self, message: str, rows: "pl.DataFrame") -> None:
        super().__init__(message)
        self.rows = rows


def ingest(
    paths: InputPath | Iterable[InputPath],
    *,
    run: str | None = None,
    workload: str | None = None,
    label: Mapping[str, str] | Iterable[str] = (),
    strict: bool = False,
    force: bool = False,
    memory_limit: str | int | None = None,
    store: StorePath = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> "pl.DataFrame":
    """Store every capture under the paths, and return a row for each.

    `progress` is called with the bytes done and the bytes to do.
    """
    started = time.monotonic()
    limit = memory_limit_bytes(memory_limit)
    filing = Filing(run and printable(run), workload and printable(workload), _labels(label))
    roots = (
        [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(each) for each in paths]
    )
    if not roots:
        raise UsageError("Give at least one path to ingest.")
    target = Store.at(store)
    try:
        plan = Plan(target, filing, force)
        for root in roots:
            name = printable(Path(os.path.abspath(root)).name or "root")  # noqa: PTH100 - keeps a link's name
            plan.add(root, name, discover(root.expanduser().resolve()))
        if plan.jobs:
            target.create()
        remove_leftovers(target)
    except OSError as error:
        raise PipelineError(f"Nothing was ingested: {unwritable(target, error)}") from error

    sizes = {job.source.shown_path: job.source.size for job in plan.jobs.values()}
    outcomes, done, total = plan.outcomes, 0, sum(sizes.values())
    progress(done, total)
    for outcome in run_locally(list(plan.jobs.values()), limit):
        outcomes.append(outcome)
        progress(done := done + sizes[outcome.path], total)
    outcomes.sort(key=lambda outcome: outcome.path)
    summary.tell(outcomes, target, time.monotonic() - started)
    return _rows_or_error(outcomes, strict)


def _rows_or_error(outcomes: list[Outcome], strict: bool) -> "pl.DataFrame":
    rows = summary.as_rows(outcomes)
    problems = rows["problem"].drop_nulls().to_list()
    if strict and (warnings := rows["warnings"].sum()):
        problems.append(
            f"--strict allows no warnings, and there are {warnings}. The captures are stored."
        )
    if problems:
        raise IngestError("\n".join(problems), rows)
    return rows


def _labels(labels: Mapping[str, str] | Iterable[str]) -> dict[str, str]:
    if isinstance(labels, Mapping):
        return {printable(key): printable(str(value)) for key, value in labels.items()}
    pairs = {}
    for label in [labels] if isinstance(labels, str) else labels:
        key, equals, value = printable(label).partition("=")
        if not key or not equals:
            raise UsageError(f"The label '{label}' is not KEY=VALUE.")
        pairs[key] = value
    return pairs
