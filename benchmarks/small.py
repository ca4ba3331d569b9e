"""Work so small that starting up is most of it."""

import json
from dataclasses import replace
from functools import reduce

from benchmarks.bench import Bench, expect_truth
from benchmarks.measure import Usage, expect
from benchmarks.results import Figure
from pipeline.synthetic import Workload, write_capture

TINY = Workload(steps=3, layers=1)


def tiny(bench: Bench) -> None:
    raw, store = bench.folder / "raw", bench.folder / "store"
    truth = write_capture(raw, TINY)
    ingest = bench.time_ingest(raw, store)
    expect_truth(store, [truth])
    vendor = bench.options.vendor
    bench.record(
        f"ingest of {truth.ops} ops and the overview"
        + (", against `export summary`" if vendor else ""),
        ingest.then(bench.time("report", "--store", store)),
        vendor=vendor.export_summary(raw, truth.ops) if vendor else None,
        speedup=1,
    )


def many_tiny(bench: Bench) -> None:
    """The size is the number of captures."""
    raw, store = bench.folder / "raw", bench.folder / "store"
    truths = [write_capture(raw, replace(TINY, seed=seed)) for seed in range(bench.size(500))]
    ours = bench.time_ingest(raw, store)
    expect_truth(store, truths)
    work, theirs = f"ingest of {len(truths)} captures of {truths[0].ops} ops", None
    if vendor := bench.options.vendor:
        sample = truths[: bench.options.vendor_sample]
        total = reduce(Usage.then, (vendor.export_db(each.path, each.ops) for each in sample))
        theirs = replace(total, seconds=total.seconds * len(truths) / len(sample))
        work += ", against `export db` of each"
        if len(sample) < len(truths):
            work += f" (timed on {len(sample)} and scaled up)"
    bench.record(work, ours, vendor=theirs, speedup=20)


def startup(bench: Bench) -> None:
    usage = bench.time("--help")
    bench.record("`--help`", usage, Figure(usage.seconds, " s", at_most=0.3))

    raw, store = bench.folder / "raw", bench.folder / "store"
    truth = write_capture(raw, TINY)
    bench.time_ingest(raw, store)
    query = "select count(*) from ops"
    answer = bench.time("sql", query, "--store", store, "--format", "json").output
    expect(query, list(json.loads(answer)[0].values()), [truth.ops])
    usage = bench.time("sql", query, "--store", store)
    bench.record(f'`sql "{query}"`', usage, Figure(usage.seconds, " s", at_most=0.6))


CASES = {"tiny": tiny, "many-tiny": many_tiny, "startup": startup}
