"""Each report, export, compare and check, by command and by Python API, at two sizes."""

import csv
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import pipeline
from benchmarks.bench import COMMAND, Bench, expect_truth, remove
from benchmarks.large import DETAILED
from benchmarks.measure import Usage, expect, measure
from benchmarks.results import Figure
from benchmarks.vendor import ops_in_databases, ops_in_summaries
from pipeline.synthetic import with_ops, write_run

NIGHTS, RANKS = 8, 2
WORKLOAD = replace(DETAILED, layers=8, collectives=True, step_marks=True, stamp_depth=2, pmu=True)

_TIME_SECOND_CALL = """
import sys, time, pipeline
store, output, *warm_up = sys.argv[1:]
for output in (*warm_up, output):
    began = time.perf_counter()
    pipeline.{call}
print(time.perf_counter() - began)
"""


@dataclass(frozen=True)
class Feature:
    arguments: tuple[str, ...]
    call: str
    """The same through the API, with the variables `store` and `output`."""
    output: str | None = None
    ops_in_output: Callable[[Path], int] | None = None


@dataclass(frozen=True)
class History:
    store: Path
    ops_per_night: int


def features(bench: Bench) -> None:
    """The size is the ops of one night in the smaller store."""
    ops = bench.size(100_000)
    small, large = (_write_history(bench, each) for each in (ops, 10 * ops))
    growth = large.ops_per_night / small.ops_per_night
    allowed = growth * math.log(large.ops_per_night) / math.log(small.ops_per_night)
    for feature in _all_features(small.store):
        for work, run in (
            (f"`{' '.join(feature.arguments)}`", _by_command),
            (f"`{feature.call}`, second call in a process", _by_api),
        ):
            with bench.reporting_failure(work):
                before, after = (_checked(run, bench, feature, each) for each in (small, large))
                bench.record(
                    f"{work}, {large.ops_per_night:,} ops",
                    after,
                    Figure(before.seconds, f" s at {small.ops_per_night:,} ops"),
                    Figure(after.seconds / before.seconds, "x that", at_most=allowed),
                )


def _write_history(bench: Bench, ops: int) -> History:
    raw, store = bench.folder / "raw", bench.folder / f"store-{ops}"
    truths = []
    for night in range(NIGHTS):
        start = WORKLOAD.start + timedelta(days=night)
        workload = with_ops(replace(WORKLOAD, start=start, seed=night), -(-ops // RANKS))
        truths += write_run(raw, workload, RANKS)
        pipeline.ingest(raw, run=f"night-{night + 1}", store=store)
        remove(raw)
    expect_truth(store, truths)
    return History(store, sum(truth.ops for truth in truths) // NIGHTS)


def _all_features(store: Path) -> Iterator[Feature]:
    listing = measure(COMMAND, "report", "--list", "--format", "csv", "--store", store).output
    _, *reports = csv.reader(listing.splitlines())
    yield Feature(("report",), "report(store=store)")
    yield Feature(("report", "--format", "html"), "report(output=output, store=store)", "page.html")
    for name, *_ in reports:
        yield Feature(("report", name), f"report({name!r}, store=store)")
    for kind, output, count in (
        ("csv", "csv", ops_in_summaries),
        ("trace", "trace.json", None),
        ("db", "databases", ops_in_databases),
    ):
        call = f"export({kind!r}, output=output, store=store)"
        yield Feature(("export", kind), call, output, count)
    yield Feature(("compare", "night-1", "night-2"), "compare('night-1', 'night-2', store=store)")
    yield Feature(("check",), "check(store=store)")


def _checked(
    run: Callable[[Bench, Feature, Path, Path], Usage],
    bench: Bench,
    feature: Feature,
    history: History,
) -> Usage:
    folder = bench.folder / "output"
    remove(folder)
    folder.mkdir()
    output = folder / (feature.output or "unused")
    usage = run(bench, feature, history.store, output)
    if feature.ops_in_output:
        expect("exported ops", feature.ops_in_output(output), history.ops_per_night)
    return usage


def _by_command(bench: Bench, feature: Feature, store: Path, output: Path) -> Usage:
    destination = ("--output", output) if feature.output else ()
    return bench.time(*feature.arguments, *destination, "--store", store, fresh=output)


def _by_api(bench: Bench, feature: Feature, store: Path, output: Path) -> Usage:
    """The first call pays for the imports, which would hide how the work itself grows."""
    script = _TIME_SECOND_CALL.format(call=feature.call)
    usage = measure(sys.executable, "-c", script, store, output, output.with_stem("warm-up"))
    return replace(usage, seconds=float(usage.output.split()[-1]))


CASES = {"features": features}
