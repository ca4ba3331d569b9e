"""What an ingest did, as rows and in words."""

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from pipeline.ingestion.job import Outcome
from pipeline.messages import log
from pipeline.quantities import counted
from pipeline.store.folder import Store
from pipeline.store.manifest import Row

if TYPE_CHECKING:
    import polars as pl

_MOST_LINES = 10


def findings(outcome: Outcome, severity: str) -> list[Row]:
    rows = outcome.manifest.rows["diagnostics"] if outcome.manifest else []
    return [row for row in rows if row["severity"] == severity]


def problem_of(outcome: Outcome) -> str | None:
    """Why an input could not be used, although what could be read of it may have been stored."""
    errors = " ".join(f"{row['message']}. {row['advice']}" for row in findings(outcome, "error"))
    return outcome.problem or (f"{outcome.path}: {errors}" if errors else None)


def problems_of(outcomes: list[Outcome], strict: bool) -> list[str]:
    problems = list(filter(None, map(problem_of, outcomes)))
    if strict and (warnings := sum(len(findings(each, "warning")) for each in outcomes)):
        problems.append(
            f"Strict mode allows no warnings, and found {warnings}. The captures are stored."
        )
    return problems


def as_rows(outcomes: list[Outcome]) -> "pl.DataFrame":
    import polars as pl

    schema = dict.fromkeys(("path", "status", "capture_id", "workload", "run", "kind"), pl.String)
    rows = [
        (each.manifest.capture | {"capture_id": each.manifest.capture_id} if each.manifest else {})
        | {"path": each.path, "status": each.status, "warnings": len(findings(each, "warning"))}
        | {"problem": problem_of(each)}
        for each in outcomes
    ]
    return pl.DataFrame(
        rows,
        pl.Schema({**schema, "op_count": pl.Int64, "warnings": pl.Int64, "problem": pl.String}),
    )


def tell(outcomes: list[Outcome], store: Store, seconds: float) -> None:
    """Say what was stored in each run, and warn of what was wrong with it."""
    warnings = [(each, row) for each in outcomes for row in findings(each, "warning")]
    for outcome, row in warnings[:_MOST_LINES]:
        log.warning(f"{outcome.path}: {row['message']} ({row['code']}, {row['count']:,})")
    if warnings:
        rest = (
            f"{len(warnings) - _MOST_LINES} more warnings. " if len(warnings) > _MOST_LINES else ""
        )
        log.info(f"{rest}`pipeline report health` says what to do.")

    statuses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    op_counts: Counter[str] = Counter()
    for outcome in outcomes:
        if outcome.manifest:
            statuses[outcome.manifest.capture["run"]][outcome.status] += 1
            op_counts[outcome.manifest.capture["run"]] += outcome.manifest.capture["op_count"]
    changed_last = sorted(statuses, key=lambda run: set(statuses[run]) != {"unchanged"})
    for run in changed_last[-_MOST_LINES:]:
        done = ", ".join(
            f"{counted(number, 'capture')} {status}" for status, number in statuses[run].items()
        )
        log.info(f"Run '{run}': {done}; {counted(op_counts[run], 'op')}.")
    if statuses:
        log.info(
            f"Took {seconds:.1f} s for {counted(len(statuses), 'run')}. The store is {store.root}."
        )
