"""Large captures of each shape, from raw files to the store and on to CSV or a page."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, bytes_in, expect_answer, expect_truth
from benchmarks.measure import Usage, expect
from benchmarks.repeat import repeat_capture
from benchmarks.results import Figure
from benchmarks.vendor import ops_in_summaries
from pipeline.synthetic import Workload, with_ops, write_capture, write_run

MILLION = 1_000_000
EAGER = Workload(layers=32, level=0)
DETAILED = replace(EAGER, level=1)


def eager(bench: Bench) -> None:
    raw, store = bench.folder / "raw", bench.folder / "store"
    truth = write_capture(raw, with_ops(EAGER, bench.size(MILLION)))
    ours = bench.time_ingest(raw, store)
    expect_truth(store, [truth])
    _record_eager_llm(bench, raw, store, truth.ops, ours)


def shape(workload: Workload, bench: Bench) -> None:
    raw, store = bench.folder / "raw", bench.folder / "store"
    truth = write_capture(raw, with_ops(workload, bench.size(MILLION)))
    ours = bench.time_ingest(raw, store)
    expect_truth(store, [truth])
    _record_ingest(bench, raw, store, truth.ops, ours)


def real(bench: Bench) -> None:
    if bench.options.real is None:
        bench.record("not run: it needs --real")
        return
    raw, store = bench.folder / "raw", bench.folder / "store"
    repeated = repeat_capture(bench.options.real, raw, bench.size(MILLION))
    ours = bench.time_ingest(raw, store)
    expect_answer(store, "SELECT count(*) FROM ops", repeated.ops)
    expect_answer(store, "SELECT count(*) FROM api_calls", repeated.api_calls)
    _record_eager_llm(bench, raw, store, repeated.ops, ours)


def ranks(bench: Bench) -> None:
    """The size is the ops of each rank."""
    raw, store, page = (bench.folder / name for name in ("raw", "store", "report.html"))
    workload = replace(DETAILED, collectives=True, step_marks=True)
    truths = write_run(raw, with_ops(workload, bench.size(350_000)), ranks=8)
    ingest = bench.time_ingest(raw, store)
    expect_truth(store, truths)
    work = f"8 ranks of {truths[0].ops:,} ops, from raw to the HTML page"
    with bench.reporting_failure(work):
        arguments = ("report", "--format", "html", "--output", page, "--store", store)
        both = ingest.then(bench.time(*arguments, fresh=page))
        expect("the page is whole", "</html>" in page.read_text(encoding="utf-8"), True)
        bench.record(work, both, Figure(both.seconds, " s", at_most=15))
    _record_ingest(bench, raw, store, sum(truth.ops for truth in truths), ingest)


def csv(bench: Bench) -> None:
    raw, store, output = (bench.folder / name for name in ("raw", "store", "csv"))
    truth = write_capture(raw, with_ops(EAGER, bench.size(MILLION)))
    ingest = bench.time_ingest(raw, store)
    export = bench.time("export", "csv", "--output", output, "--store", store, fresh=output)
    expect("ops in our op_summary.csv", ops_in_summaries(output), truth.ops)
    vendor = bench.options.vendor
    bench.record(
        f"ingest and `export csv` of {truth.ops:,} ops"
        + (", against `export summary` (CSV and db)" if vendor else ""),
        ingest.then(export),
        vendor=vendor.export_summary(raw, truth.ops) if vendor else None,
        speedup=20,
    )


def _record_eager_llm(bench: Bench, raw: Path, store: Path, ops: int, ours: Usage) -> None:
    memory = Figure(ours.peak_bytes / 1e6, " MB", at_most=800)
    _record_ingest(bench, raw, store, ops, ours, memory, speedup=50)


def _record_ingest(
    bench: Bench,
    raw: Path,
    store: Path,
    ops: int,
    ours: Usage,
    *figures: Figure,
    speedup: float = 30,
) -> None:
    raw_bytes, store_bytes = bytes_in(raw), bytes_in(store)
    bench.record(
        f"store of {store_bytes / 1e6:,.1f} MB from {raw_bytes / 1e6:,.1f} MB",
        None,
        Figure(100 * store_bytes / raw_bytes, "% of raw", at_most=10),
    )
    theirs = None
    if bench.options.vendor:
        with bench.reporting_failure("the vendor's `export db`"):
            theirs = bench.options.vendor.export_db(raw, ops)
    work = f"ingest of {ops:,} ops" + (", against `export db`" if theirs else "")
    bench.record(work, ours, *figures, vendor=theirs, speedup=speedup)


CASES = {
    "eager": eager,
    "real": real,
    "shapes-pmu": partial(shape, replace(DETAILED, growing_sequence=True, pmu=True)),
    "graph": partial(shape, replace(DETAILED, graph="llm")),
    "stamps": partial(shape, replace(EAGER, stamp_depth=3, mstx=True, step_marks=True)),
    "ranks": ranks,
    "csv": csv,
}
