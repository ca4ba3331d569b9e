"""`pipeline ingest`."""

import os
import time
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING

from pipeline.errors import PipelineError, UsageError
from pipeline.ingestion import summary
from pipeline.ingestion.batches import Ingest, Progress, Runner, no_progress
from pipeline.ingestion.cluster import run_on_cluster
from pipeline.ingestion.discover import printable
from pipeline.ingestion.filing import Filing
from pipeline.ingestion.inputs import Input, InputPath
from pipeline.ingestion.pool import run_locally
from pipeline.quantities import size_bytes
from pipeline.store.folder import Store, StorePath

if TYPE_CHECKING:
    import polars as pl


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
    scheduler: str | None = None,
    store: StorePath = None,
    progress: Progress = no_progress,
) -> "pl.DataFrame":
    """Store every capture under the paths, in archives too, and return a row for each.

    `scheduler` is the address of a Dask cluster. `progress` is called with the bytes done and the
    bytes to do.
    """
    started = time.monotonic()
    runner = runner_for(scheduler, memory_limit)
    filing = Filing(run and printable(run), workload and printable(workload), _labels(label))
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if not given or "" in given:
        raise UsageError("Give at least one path to ingest, and no empty one.")
    target = Store.at(store)
    by_input = Ingest(target, filing, force, runner, progress).run(map(Input.of, given))
    outcomes = sorted((one for each in by_input.values() for one in each), key=lambda one: one.path)
    summary.tell(outcomes, target, time.monotonic() - started)
    rows = summary.as_rows(outcomes)
    if problems := summary.problems_of(outcomes, strict):
        raise IngestError("\n".join(problems), rows)
    return rows


def runner_for(scheduler: str | None, memory_limit: str | int | None) -> Runner:
    limit = None if memory_limit is None else size_bytes(memory_limit)
    if not scheduler:
        return partial(run_locally, memory_limit=limit)
    return partial(run_on_cluster, address=scheduler, memory_limit=limit)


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
