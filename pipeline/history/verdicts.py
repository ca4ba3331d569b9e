"""Judgements as rows: those of `check`, and the table `judged_runs` that the trend is made from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pipeline.history.gate import MIN_CHANGE, Judgement
from pipeline.history.nights import Night, judge_runs
from pipeline.store.manifest import Manifest, Row
from pipeline.store.selection import Run, runs_of

INCOMPLETE = "incomplete"


def judged_runs(captures: Sequence[Manifest]) -> Iterator[Row]:
    workloads = defaultdict(list)
    for run in runs_of(captures):
        workloads[run.workload].append(run)
    for runs in workloads.values():
        for number, night in enumerate(judge_runs(runs, MIN_CHANGE), 1):
            yield from (row | {"run_number": number} for row in model_rows(night))


def model_rows(night: Night) -> list[Row]:
    return [
        verdict_row(night.run, time_ns, night.judgements.get(model))
        | {"model": model, "step_ns": round(time_ns)}
        for model, time_ns in sorted(night.times.items())
    ]


def verdict_row(run: Run, time_ns: float = 0, judgement: Judgement | None = None) -> Row:
    """What is unknown is left out. Only an incomplete run has no judgement."""
    row: Row = {"workload": run.workload, "run": run.name, "verdict": INCOMPLETE}
    if judgement:
        row |= {"verdict": judgement.verdict, "nights": judgement.nights}
    if judgement and judgement.baseline:
        row |= {
            "baseline_ns": round(judgement.baseline),
            "change_share": round(time_ns) / round(judgement.baseline) - 1,
            "limit_share": judgement.limit,
            "baseline_run": judgement.typical_night,
        }
    return row
