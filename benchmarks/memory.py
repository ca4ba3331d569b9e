"""Ten times the usual capture, within a memory limit."""

from pathlib import Path

import pipeline
from benchmarks.bench import Bench, expect_truth, remove
from benchmarks.large import EAGER, MILLION
from benchmarks.measure import Usage, expect
from benchmarks.results import Figure
from pipeline.synthetic import Truth, with_ops, write_capture

LIMIT_MB = 2000
TABLES = ("ops", "tasks", "api_calls", "stamps", "models", "steps", "strings", "diagnostics")


def memory_limit(bench: Bench) -> None:
    raw, store = bench.folder / "raw", bench.folder / "store"
    limit = ("--memory-limit", f"{LIMIT_MB // 1000}GB")

    def ingest(truth: Truth, *options: str) -> Usage:
        usage = bench.time_ingest(truth.path, store, *options)
        expect_truth(store, [truth])
        return usage

    ops = bench.size(10 * MILLION)
    tenth = write_capture(raw, with_ops(EAGER, max(1, ops // 10)))
    usual = ingest(tenth, *limit)
    bench.record(f"ingest of {tenth.ops:,} ops with `{' '.join(limit)}`", usual)
    remove(raw)

    whole = write_capture(raw, with_ops(EAGER, ops))
    limited = ingest(whole, *limit)
    bench.record(
        f"ingest of {whole.ops:,} ops with `{' '.join(limit)}`",
        limited,
        Figure(limited.peak_bytes / 1e6, " MB", at_most=LIMIT_MB),
        Figure(limited.seconds / usual.seconds, "x the time", at_most=12),
    )
    limited_sums = checksums(store)
    unlimited = ingest(whole)
    for table, checksum in checksums(store).items():
        expect(f"rows and checksum of {table} under the limit", limited_sums[table], checksum)
    bench.record("the same with the default limit: the tables are equal", unlimited)


def checksums(store: Path) -> dict[str, tuple[object, ...]]:
    """A sum of the hashes of whole rows does not depend on their order."""
    query = "SELECT count(*), sum(hash(each))::VARCHAR FROM {} AS each"
    return {table: pipeline.sql(query.format(table), store=store).row(0) for table in TABLES}


CASES = {"memory-limit": memory_limit}
