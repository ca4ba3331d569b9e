"""`pipeline prune`."""

import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pipeline.errors import UsageError
from pipeline.messages import log
from pipeline.output.rows import Destination
from pipeline.quantities import counted, duration_ns
from pipeline.schema import TABLES
from pipeline.store.folder import Store, StorePath
from pipeline.store.manifest import Manifest, table_of
from pipeline.store.selection import Run, runs_of, select_run
from pipeline.store.staging import remove_leftovers, revise

if TYPE_CHECKING:
    import polars as pl

_LENT_TABLES = ("strings", "logged_ops")
"""From these, a log gives names to the other captures of its run."""


def prune(
    *,
    older_than: str | None = None,
    keep: int | None = None,
    workload: str | None = None,
    dry_run: bool = False,
    format: str | None = None,
    output: str | os.PathLike[str] | None = None,
    store: StorePath = None,
) -> "pl.DataFrame":
    """Drop the detail of old runs and keep their summaries. Returns a row for each pruned run.

    `older_than` is an age such as "30d", and `keep` spares the latest runs of each workload.
    Given both, a run is pruned only if both allow it.
    """
    import polars as pl

    if older_than is None and keep is None:
        raise UsageError("Say what to prune: --older-than 30d, --keep 14, or both.")
    if keep is not None and keep < 0:
        raise UsageError(f"--keep must be 0 or more, not {keep}.")
    latest_ns = None if older_than is None else time.time_ns() - duration_ns(older_than)
    destination = Destination.of(format, output)
    target = Store.existing(store)
    manifests = target.manifests()
    if workload is not None:
        select_run(manifests, workload=workload)  # Refuses an unknown name.
        manifests = [each for each in manifests if each.capture["workload"] == workload]

    pruned = []
    with target.writing():
        if not dry_run:
            remove_leftovers(target)
        for run in sorted(_old_runs(manifests, latest_ns, keep), key=lambda run: run.start_ns):
            captures = [each for each in _prunable(run) if dry_run or _prune(target, each)]
            if captures:
                freed = sum(map(_detail_bytes, captures))
                pruned.append((run.workload, run.name, run.start_ns, len(captures), freed))
    numbers = dict.fromkeys(("start_ns", "capture_count", "freed_bytes"), pl.Int64)
    schema = pl.Schema({"workload": pl.String, "run": pl.String, **numbers})
    rows = pl.DataFrame(pruned, schema, orient="row")
    destination.write(rows)
    done = f"{counted(len(rows), 'run')}, {sum(rows['freed_bytes']) / 1e6:,.1f} MB"
    log.info(f"Would prune {done}. Nothing was changed." if dry_run else f"Pruned {done}.")
    return rows


def _old_runs(
    manifests: Sequence[Manifest], latest_ns: int | None, keep: int | None
) -> Iterator[Run]:
    seen: Counter[str] = Counter()
    for run in reversed(runs_of(manifests)):
        seen[run.workload] += 1
        if seen[run.workload] > (keep or 0) and (latest_ns is None or run.start_ns < latest_ns):
            yield run


def _prunable(run: Run) -> list[Manifest]:
    # Where a log names a dump's ops, the dump's summaries are made from its ops as it is read.
    is_named_by_log = any(each.paths("logged_ops") for each in run.captures)
    return [
        each
        for each in run.captures
        if _detail_bytes(each) and not (is_named_by_log and each.capture["kind"] == "subscription")
    ]


def _prune(store: Store, capture: Manifest) -> bool:
    """False if another process has just changed the capture, which is then left for next time."""
    return revise(store, capture, _summary_files(capture), is_pruned=True) is not None


def _summary_files(capture: Manifest) -> list[str]:
    lent = _LENT_TABLES if capture.capture["kind"] == "log" else ()
    detail = {name for name, table in TABLES.items() if not table.is_summary}.difference(lent)
    return [name for name in capture.files if table_of(name) not in detail]


def _detail_bytes(capture: Manifest) -> int:
    return sum(capture.files[name][0] for name in capture.files.keys() - _summary_files(capture))
