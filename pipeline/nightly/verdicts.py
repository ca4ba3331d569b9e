"""Judgements as rows: those of `check`, and the table `judged_runs` that the trend is made from."""

from collections.abc import Iterator, Sequence

from pipeline.errors import UsageError
from pipeline.nightly.gate import MIN_CHANGE, Judgement
from pipeline.nightly.history import Night, judge_runs
from pipeline.store.manifest import Manifest, Row
from pipeline.store.selection import Run, runs_of

INCOMPLETE = "incomplete"
COLUMNS = {
    "workload": "VARCHAR",
    "run": "VARCHAR",
    "model": "VARCHAR",
    "verdict": "VARCHAR",
    "step_ns": "BIGINT",
    "baseline_ns": "BIGINT",
    "change_share": "DOUBLE",
    "limit_share": "DOUBLE",
    "nights": "BIGINT",
    "baseline_run": "VARCHAR",
    "position": "BIGINT",
}


def smallest_change(given: float | str | None) -> float:
    """--min-change as a fraction."""
    text = str(MIN_CHANGE if given is None else given).strip()
    try:
        fraction = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        fraction = -1
    if not 0 <= fraction < 1:
        raise UsageError(f"--min-change '{given}' is not a share below 100%, such as 2% or 0.02.")
    return fraction


def judged_runs(captures: Sequence[Manifest], min_change: float | str | None) -> Iterator[Row]:
    """Every run among the captures, with its `position` in its workload."""
    workloads: dict[str, list[Run]] = {}
    for run in runs_of(captures):
        workloads.setdefault(run.workload, []).append(run)
    for runs in workloads.values():
        for position, night in enumerate(judge_runs(runs, smallest_change(min_change))):
            yield from (row | {"position": position} for row in model_rows(night))


def model_rows(night: Night) -> list[Row]:
    return [
        verdict_row(night.run, model, time_ns, night.judgements.get(model))
        for model, time_ns in sorted(night.times.items())
    ]


def verdict_row(
    run: Run, model: str | None, time_ns: float | None, judgement: Judgement | None
) -> Row:
    row: Row = dict.fromkeys(COLUMNS) | {
        "workload": run.workload,
        "run": run.name,
        "model": model,
        "verdict": judgement.verdict if judgement else INCOMPLETE,
        "step_ns": None if time_ns is None else round(time_ns),
        "nights": judgement and judgement.nights,
    }
    if judgement and judgement.baseline and time_ns is not None:
        row["baseline_ns"] = round(judgement.baseline)
        row["change_share"] = row["step_ns"] / row["baseline_ns"] - 1
        row["limit_share"] = judgement.limit
        row["baseline_run"] = judgement.typical_night
    return row
