"""What a case works with: a scratch folder, its size, timed commands, checks and the table."""

import os
import shutil
import sysconfig
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pipeline
from benchmarks.measure import Usage, expect, measure
from benchmarks.results import Figure, Results
from benchmarks.vendor import Vendor
from pipeline.synthetic import Truth

COMMAND = Path(sysconfig.get_path("scripts"), "pipeline")
_RUNS, _LONG_RUN_SECONDS = 3, 10


@dataclass(frozen=True)
class Options:
    vendor: Vendor | None
    vendor_sample: int
    real: Path | None
    scale: float
    sizes: dict[str, int]


@dataclass(frozen=True)
class Bench:
    case: str
    folder: Path
    """Empty at first, and removed after the case."""
    options: Options
    results: Results

    def size(self, default: int) -> int:
        return self.options.sizes.get(self.case, max(1, round(default * self.options.scale)))

    def time(
        self, *arguments: object, fresh: Path | None = None, exit_codes: Collection[int] = (0,)
    ) -> Usage:
        """`pipeline ARGUMENTS`: the median time and highest peak of three runs, or one long run.

        `fresh` is what the command creates. It is removed before each run.
        """
        runs: list[Usage] = []
        while len(runs) < _RUNS and not (runs and runs[0].seconds > _LONG_RUN_SECONDS):
            if fresh:
                remove(fresh)
            os.sync()  # Otherwise the writing of the input would go on during the run.
            runs.append(measure(COMMAND, *arguments, exit_codes=exit_codes))
        median = sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
        return replace(median, peak_bytes=max(run.peak_bytes for run in runs))

    def time_ingest(self, source: Path, store: Path, *options: object) -> Usage:
        """Into an empty store. A warning is a failure."""
        return self.time("ingest", source, "--store", store, "--strict", *options, fresh=store)

    def record(
        self,
        work: str,
        ours: Usage | None = None,
        *figures: Figure,
        vendor: Usage | None = None,
        speedup: float | None = None,
    ) -> None:
        """Add a row. With `vendor` it shows the ratio of the times, whose target is `speedup`."""
        if ours and vendor:
            ratio = Figure(vendor.seconds / ours.seconds, "x as fast", at_least=speedup)
            figures = (ratio, *figures)
        self.results.add(self.case, work, ours, vendor, figures)

    @contextmanager
    def reporting_failure(self, work: str) -> Iterator[None]:
        """Turn a failure into a row, so that a long run goes on."""
        try:
            yield
        except Exception as error:
            self.results.add(self.case, work, failure=f"{type(error).__name__}: {error}")


def expect_answer(store: Path, query: str, expected: object) -> None:
    expect(query, pipeline.sql(query, store=store).item(), expected)


def expect_truth(store: Path, truths: Sequence[Truth]) -> None:
    expect_answer(store, "SELECT count(*) FROM captures", len(truths))
    for table in ("ops", "api_calls", "stamps"):
        rows = sum(getattr(truth, table) for truth in truths)
        expect_answer(store, f"SELECT count(*) FROM {table}", rows)
    op_time_ns = sum(truth.op_time_ns for truth in truths)
    expect_answer(store, "SELECT sum(duration_ns)::BIGINT FROM ops", op_time_ns)


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
