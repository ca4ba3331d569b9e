"""`pipeline check`."""

import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from pipeline.errors import PipelineError, UsageError
from pipeline.history.gate import MIN_CHANGE
from pipeline.history.nights import HARMLESS_WARNINGS, judge_runs, series_of
from pipeline.history.verdicts import model_rows, verdict_row
from pipeline.messages import log
from pipeline.nightly.compare import compared
from pipeline.nightly.differences import differences
from pipeline.nightly.junit import junit_xml
from pipeline.nightly.kernels import judge_kernels, kernel_benchmarks
from pipeline.nightly.outcome import Outcome, name_of
from pipeline.nightly.prose import as_text, listed, signed, subject_of
from pipeline.output.rows import FORMATS, Destination, written
from pipeline.query.reading import read_store
from pipeline.store.folder import StorePath
from pipeline.store.manifest import Manifest, Row
from pipeline.store.selection import Run, runs_until, select_run

JUNIT = "junit"
_NAMED_CAUSES = 5
_WILD_SHARE = 0.05
_BLIND_LIMIT = 0.25
_SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("workload", "run", "model", "kernel", "verdict"), pl.String),
        **dict.fromkeys(("step_ns", "kernel_ns", "baseline_ns"), pl.Int64),
        **dict.fromkeys(("change_share", "limit_share"), pl.Float64),
        "nights": pl.Int64,
        **dict.fromkeys(("baseline_run", "causes"), pl.String),
    }
)


class CheckError(PipelineError):
    """The run did not pass, because it is incomplete. `rows` has the verdicts."""

    def __init__(self, message: str, rows: pl.DataFrame) -> None:
        super().__init__(message)
        self.rows = rows


class RegressionError(CheckError):
    """The run is slower than its baseline."""

    exit_code = 3


def check(
    run: str | None = None,
    *,
    workload: str | None = None,
    min_change: float | str | None = MIN_CHANGE,
    format: str | None = None,
    output: str | os.PathLike[str] | None = None,
    junit: str | os.PathLike[str] | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """Judge a run, by default the latest, against the earlier runs of its workload.

    Returns a row for each model, or kernel. A run that does not pass raises RegressionError or
    CheckError, once the outputs are written. `min_change` is a fraction, or text such as "2%".
    """
    if format is None and output is not None and Path(output).suffix.lower() == ".xml":
        format = JUNIT
    destination = Destination.of(format, output, (*FORMATS, JUNIT))
    least = smallest_change(min_change)

    def read(manifests: list[Manifest]) -> Outcome:
        chosen = select_run(manifests, run, workload)
        if run is None:
            log.info(f"Using the latest run, '{chosen.name}'.")
        return _judge(runs_until(manifests, chosen), least)

    outcome = read_store(store, read)
    rows = pl.DataFrame(outcome.rows, _SCHEMA)
    _write(outcome, rows, destination, junit)
    if outcome.problems:
        raise CheckError("\n".join([outcome.headline, *outcome.problems]), rows)
    if outcome.with_verdict("regressed"):
        raise RegressionError(outcome.headline, rows)
    if not (destination.is_for_people and destination.is_stdout):
        log.info(outcome.headline)
    return rows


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


def _write(
    outcome: Outcome,
    rows: pl.DataFrame,
    destination: Destination,
    junit: str | os.PathLike[str] | None,
) -> None:
    for path in filter(None, (junit, destination.output if destination.format == JUNIT else None)):
        with written(Path(path)) as file:
            file.write(junit_xml(outcome))
    if destination.is_for_people and destination.output:
        destination.write_text(as_text(outcome.blocks(), destination))
    elif destination.format != JUNIT:
        destination.write(rows)


def _judge(runs: Sequence[Run], min_change: float) -> Outcome:
    """The outcome for the last of the runs."""
    *_, night = nights = list(judge_runs(runs, min_change))
    run, rows, gaps, problems = night.run, model_rows(night), night.gaps, list(night.damage)
    if night.is_complete and kernel_benchmarks(run):
        kernel_rows, gaps = judge_kernels(nights, min_change)
        rows += kernel_rows
    accept = shlex.join(["pipeline", "accept", "--workload", run.workload, "--run", run.name])
    if gaps:
        problems.append(f"It lacks what its baseline has: {listed(gaps)}.")
        problems += [f"If that is meant, run: {accept}"] * (not night.damage)
    rows = [dict.fromkeys(_SCHEMA) | row for row in rows or [verdict_row(run)]]
    rows.sort(key=lambda row: (row["verdict"] != "regressed", -(row["change_share"] or 0)))
    outcome = Outcome(run.workload, run.name, rows, problems)
    runs_by_name = {each.name: each for each in runs}
    if baseline_run := rows[0]["baseline_run"]:
        outcome.notes += differences(runs_by_name[baseline_run], run)
    outcome.notes += _remarks(run, rows)
    if outcome.with_verdict("regressed") and not problems:
        _explain(outcome, runs_by_name)
        outcome.notes.append(f"If this is the new level, run: {accept}")
    return outcome


def _explain(outcome: Outcome, runs: dict[str, Run]) -> None:
    """Compare each model that regressed with a typical night of its baseline."""
    regressed = [row for row in outcome.with_verdict("regressed") if row["model"]]
    comparisons = {
        name: compared(runs[name], runs[outcome.run])
        for name in {row["baseline_run"] for row in regressed}
    }
    for row in regressed:
        comparison = comparisons[row["baseline_run"]].of_model(row["model"])
        outcome.comparisons.append((row["baseline_run"], comparison))
        causes = comparison.parts.filter(pl.col("change_ns") > 0).head(_NAMED_CAUSES)
        row["causes"] = "; ".join(
            f"{subject_of(part)}: {part['cause']}, {signed(part['change_ns'])}"
            for part in causes.to_dicts()
        )


def _remarks(run: Run, rows: Sequence[Row]) -> Iterator[str]:
    """What did not count against the run, but should be seen."""
    if noisy := [name_of(row) for row in rows if (row["limit_share"] or 0) > _BLIND_LIMIT]:
        yield (
            f"The limit is above {_BLIND_LIMIT:.0%} for {listed(noisy)}. If the earlier runs are "
            "different programs, ingest each with a --workload of its own."
        )
    codes = {row["code"] for each in run.captures for row in each.rows["diagnostics"]}
    if harmless := sorted(codes & HARMLESS_WARNINGS):
        yield f"These warnings do not affect timing: {', '.join(harmless)}."
    wild = {
        row["model"]
        for each in run.captures
        for row in series_of(each)
        if row["total_ns"] > row["capped_ns"] * (1 + _WILD_SHARE)
    }
    for model in sorted(wild):
        yield f"{model} has a wild step, which is not counted in full. See `pipeline report steps`."
