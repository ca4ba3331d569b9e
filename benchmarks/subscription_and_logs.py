"""Subscription dumps and GE dumps, each beside a plain Python reader.

The plain readers only total the time per name. They check no signature, derive no steps or
nesting, and store nothing.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.bench import Bench, expect_answer
from benchmarks.measure import expect, measure
from benchmarks.results import Figure
from pipeline.formats.subscription.records import LAYOUTS, signatures

OPS_PER_EXECUTION = 999
OP_TYPES = ("MatMulV2", "Add", "LayerNorm", "SoftmaxV2", "Transpose", "Cast", "Mul")
GE_EVENTS = ("InferShape", "Tiling", "AllocMemory", "rtKernelLaunch")
PERIOD_NS = 20_000

_PLAIN_SUBSCRIPTION = """
import collections, csv, struct, sys
with open(sys.argv[1] + ".names.csv", newline="") as file:
    rows = csv.reader(file)
    next(rows)
    names = {int(index): sys.intern(name) for index, name, _ in rows}
totals, unpack = collections.Counter(), struct.Struct("<4I7Q8x").unpack
with open(sys.argv[1], "rb") as file:
    while record := file.read(80):
        index, duration = unpack(record)[4:6]
        totals[names[index]] += duration
print(totals.total() - totals["keypoint_op"])
"""
_PLAIN_GE = r"""
import collections, re, sys
pattern = re.compile(r"(\d+) (\d+) (\[.*?\]|UNKNOWN\(-?\d+\)) (\[[^\[\]]*\]) (Start|End)$")
stacks, totals = collections.defaultdict(list), collections.Counter()
for line in open(sys.argv[1]):
    if match := pattern.match(line):
        time, thread, element, event, phase = match.groups()
        if phase == "Start":
            stacks[thread, element, event].append(int(time))
        else:
            totals[event] += int(time) - stacks[thread, element, event].pop()
print(totals.total())
"""


def subscription(bench: Bench) -> None:
    dump = bench.folder / "ops.bin"
    records, total_ns = write_dump(dump, bench.size(10_000_000))
    work = f"Ingest {records:,} records with their names file"
    _compare(bench, dump, work, records, "records", 2, "ops", total_ns, _PLAIN_SUBSCRIPTION)

    Path(f"{dump}.names.csv").unlink()
    store = bench.folder / "store"
    bare = bench.time_ingest(dump, store)
    expect_answer(store, "SELECT sum(duration_ns)::BIGINT FROM ops", total_ns)
    rate = Figure(records / 1e6 / bare.seconds, " million records/s", at_least=2)
    bench.record("Ingest the same records with no names file", bare, rate)


def ge(bench: Bench) -> None:
    log = bench.folder / "ge.log"
    lines, total_ns = write_ge_dump(log, bench.size(10_000_000))
    work = f"Ingest a GE dump of {lines:,} lines"
    _compare(bench, log, work, lines, "lines", 1, "ge_spans", total_ns, _PLAIN_GE)


def write_dump(path: Path, least_records: int) -> tuple[int, int]:
    """Executions of one model, each closed by its bracket. Returns the records and the op time."""
    size = OPS_PER_EXECUTION + 1
    index = np.arange(-(-least_records // size) * size)
    place = index % size
    is_op = place < OPS_PER_EXECUTION
    duration = np.random.default_rng(0).integers(1000, PERIOD_NS, len(index))
    records = np.zeros(len(index), LAYOUTS[80])
    records["model"], records["op_index"], records["thread"] = 1, index + 1, 4242 * is_op
    records["time"] = 10**14 + np.where(is_op, index, index - place) * PERIOD_NS
    records["duration"] = np.where(is_op, duration, OPS_PER_EXECUTION * PERIOD_NS)
    records["end"] = records["time"] + records["duration"]
    records["signature"] = signatures(records)
    path.write_bytes(records.view(np.uint8).data)
    names = pl.DataFrame(
        [*map(_op, range(OPS_PER_EXECUTION)), ("keypoint_op", "na")],
        ["op_name", "op_type"],
        orient="row",
    )
    names[place].with_row_index("op_index", 1).write_csv(f"{path}.names.csv")
    return len(index), int(duration[is_op].sum())


def write_ge_dump(path: Path, least_lines: int) -> tuple[int, int]:
    """Ops whose phases are written before them, as GE does. Returns the lines and the span time."""
    spans_per_op = len(GE_EVENTS) + 1
    op, phase = np.divmod(
        np.arange(-(-least_lines // (2 * spans_per_op)) * spans_per_op), spans_per_op
    )
    is_phase = phase < len(GE_EVENTS)
    jitter = np.random.default_rng(0).integers(0, 1000, len(op))
    start = 1_767_225_600 * 10**9 + op * PERIOD_NS + is_phase * (1000 + 4000 * phase)
    duration = np.where(is_phase, 2000, 18_000) + jitter
    elements = pl.Series(
        [*(f"[{_op(each)[0]}]" for each in range(OPS_PER_EXECUTION)), "UNKNOWN(-1)"]
    )
    spans = pl.DataFrame(
        {
            "start": start,
            "end": start + duration,
            "element": elements[np.where(phase == 1, OPS_PER_EXECUTION, op % OPS_PER_EXECUTION)],
            "event": pl.Series([*GE_EVENTS, "OpExecute"])[phase],
        }
    )
    site = pl.format("4242 {} [{}]", "element", "event")
    with path.open("wb", buffering=0) as file:
        file.write(b"Profiler version: 1.0, dump start, records num: %d\n" % (2 * len(spans)))
        lines = spans.lazy().select(pl.format("{} {} Start\n{} {} End", "start", site, "end", site))
        lines.sink_csv(file, include_header=False, quote_style="never")
        file.write(b"Profiling dump end\n")
    return 2 * len(spans), int(duration.sum())


def _op(place: int) -> tuple[str, str]:
    layer, kind = divmod(place, len(OP_TYPES))
    return f"encoder/layer_{layer}/{OP_TYPES[kind]}", OP_TYPES[kind]


def _compare(
    bench: Bench,
    source: Path,
    work: str,
    count: int,
    unit: str,
    target_millions: int,
    table: str,
    total_ns: int,
    plain_reader: str,
) -> None:
    store = bench.folder / "store"
    ours = bench.time_ingest(source, store)
    expect_answer(store, f"SELECT sum(duration_ns)::BIGINT FROM {table}", total_ns)
    plain = measure(sys.executable, "-c", plain_reader, source)
    expect("the plain reader's total", int(plain.output), total_ns)
    rate = f" million {unit}/s"
    bench.record(work, ours, Figure(count / 1e6 / ours.seconds, rate, at_least=target_millions))
    bench.record(
        "The same in a plain Python reader",
        plain,
        Figure(count / 1e6 / plain.seconds, rate),
        Figure(plain.seconds / ours.seconds, "x our time"),
    )


CASES = {"subscription": subscription, "ge": ge}
