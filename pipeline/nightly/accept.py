"""`pipeline accept`."""

import time

import polars as pl

from pipeline.errors import PipelineError
from pipeline.history.nights import damage_of
from pipeline.ingestion.discover import printable
from pipeline.messages import log
from pipeline.store.acceptances import record_acceptance
from pipeline.store.folder import Store, StorePath
from pipeline.store.selection import select_run


def accept(
    run: str | None = None,
    *,
    workload: str | None = None,
    reason: str | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """Make a run, by default the latest, the level that later runs are judged against.

    Its ranks and models become those that later runs must have. Returns what was recorded.
    """
    chosen = select_run(Store.existing(store).manifests(), run, workload)
    if damage := damage_of(chosen):
        refusal = f"The run '{chosen.name}' is incomplete, and cannot be a baseline."
        raise PipelineError("\n".join([refusal, *damage]))
    row = {
        "workload": chosen.workload,
        "run": chosen.name,
        "accepted_ns": time.time_ns(),
        "reason": reason and printable(reason),
    }
    record_acceptance(max(chosen.captures, key=lambda each: each.capture["op_count"]), row)
    log.info(f"The run '{chosen.name}' is now the level of the workload '{chosen.workload}'.")
    return pl.DataFrame([row], schema_overrides={"reason": pl.String})
