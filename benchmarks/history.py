"""A year of nightly runs in one store."""

import json
import os
import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from random import Random

from benchmarks.bench import COMMAND, Bench, expect_answer
from benchmarks.measure import expect, measure
from benchmarks.results import Figure
from pipeline.ingestion.discover import Source
from pipeline.store.folder import Store
from pipeline.store.manifest import MANIFEST, Manifest
from pipeline.store.selection import runs_of
from pipeline.synthetic import Workload, write_run

RANKS = 8
NIGHT = Workload(graph="llm", steps=4, layers=1, collectives=True)
_NOISE, _SLOWDOWN = 0.005, 1.1
_BASELINE_NIGHTS = 14
_DAY_NS = 86_400 * 10**9


def write_history(folder: Path, runs: int) -> list[Path]:
    """Fill folder/store, and return the raw folders. The last night is slower.

    That night and those of the baseline are ingested. The others are links to their files, under
    manifests of their own, which is all that these commands read of them.
    """
    random, store = Random(0), folder / "store"
    nights = [folder / f"night-{number}" for number in range(runs)]
    ingested = [*nights[:-1][:_BASELINE_NIGHTS], nights[-1]]
    for night in ingested:
        factor = _SLOWDOWN if night == nights[-1] else random.gauss(1, _NOISE)
        start = NIGHT.start + timedelta(days=nights.index(night))
        write_run(night, replace(NIGHT, start=start, time_factor=factor), RANKS)
    measure(COMMAND, "ingest", *ingested, "--store", store, "--strict")
    baseline = runs_of(Store.existing(store).manifests())[:-1]
    for number in range(_BASELINE_NIGHTS, runs - 1):
        start_ns = baseline[0].start_ns + number * _DAY_NS
        for capture in random.choice(baseline).captures:
            _clone(capture, nights[number], start_ns)
    return nights


def _clone(capture: Manifest, night: Path, start_ns: int) -> None:
    raw = night / capture.capture["name"]
    shutil.copytree(capture.capture["path"], raw, copy_function=os.link)
    stamp = Source.of(raw, is_folder=True).stamp
    folder = capture.folder.with_name(f"{stamp[:16]}.1")
    shutil.copytree(
        capture.folder, folder, copy_function=os.link, ignore=shutil.ignore_patterns(MANIFEST)
    )
    row = capture.capture | {"run": night.name, "path": str(raw), "start_ns": start_ns}
    replace(
        capture, folder=folder, rows=capture.rows | {"captures": [row]}, input_stamp=stamp
    ).save()


def history(bench: Bench) -> None:
    """The size is the number of runs."""
    runs, store = max(bench.size(365), 6), bench.folder / "store"
    nights = write_history(bench.folder, runs)

    def timed(work: str, *arguments: object, at_most: float = 2, exit_code: int = 0) -> str:
        usage = bench.time(*arguments, "--store", store, exit_codes=[exit_code])
        bench.record(work, usage, Figure(usage.seconds, " s", at_most=at_most))
        return usage.output

    timed(f"an ingest of {runs} runs of {RANKS} ranks, none new", "ingest", *nights, at_most=3)
    expect_answer(store, "SELECT count(*) FROM captures", runs * RANKS)
    verdict = timed("`check` of a regression, with its causes", "check", exit_code=3)
    expect("causes are given", "slower calls" in verdict, True)
    trend = timed("`report trend`", "report", "trend", "--format", "json")
    expect("runs in the trend", len(json.loads(trend)), runs)
    timed("the overview", "report")
    timed("`compare` of the first and the last", "compare", nights[0].name, nights[-1].name)
    query = "SELECT op_type, sum(duration_ns) FROM ops GROUP BY op_type"
    bench.record(
        "`sql`: the time of each op type, over all runs", bench.time("sql", query, "--store", store)
    )


CASES = {"history": history}
