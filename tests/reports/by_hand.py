"""Captures small enough to check by hand, stored as a reader hands them on. Times are in µs."""

import os
from dataclasses import asdict
from typing import NamedTuple

import polars as pl

import pipeline
from pipeline.budget import Budget
from pipeline.columnar.values import Texts
from pipeline.decoded import Decoded, Facts
from pipeline.derive.capture import derive
from pipeline.store.folder import Store
from pipeline.store.manifest import Manifest
from pipeline.store.parquet import PartWriter
from pipeline.store.staging import create

ORIGIN_NS = 1_700_000_000_000_000_000
ALL_REDUCE = "AllReduce"


class Op(NamedTuple):
    op_type: str
    start: int
    end: int
    launch: int | None = None
    stream_id: int = 1
    model_id: int | None = None
    device_id: int = 0


class Step(NamedTuple):
    start: int
    end: int
    source: str = "user"
    model_id: int | None = None
    device_id: int = 0


class Call(NamedTuple):
    name: str
    start: int
    end: int
    inner: int = 0
    thread_id: int = 7


class Task(NamedTuple):
    task_type: str
    start: int
    end: int
    stream_id: int = 1
    launch: int | None = None


class Stamp(NamedTuple):
    message: str
    start: int
    end: int | None = None
    thread_id: int = 7


def _frame(rows):
    frame = pl.DataFrame([row._asdict() for row in rows], infer_schema_length=None)
    frame = frame.cast({name: pl.Int64 for name, type_ in frame.schema.items() if type_ == pl.Null})
    instants = (pl.col("^(start|end|launch)$") * 1000 + ORIGIN_NS).name.suffix("_ns")
    return frame.with_columns(instants, duration_ns=(pl.col("end") - pl.col("start")) * 1000)


def store_capture(
    store, ops, steps=(), calls=(), tasks=(), stamps=(), models=(), budget=None, **capture
):
    """`models` are (device_id, model_id, name). An op's name is its type in lower case."""
    create(Store(store))
    capture_id = f"{len(os.listdir(store / 'captures')):016x}"
    folder = store / "captures" / f"{capture_id}.1"
    folder.mkdir()
    with PartWriter(folder, capture_id) as writer:
        decoded = Decoded(writer.write, folder, budget or Budget())
        _add_ops(decoded, _frame(ops))
        if steps:
            by_source = _frame(steps).partition_by("device_id", "source", as_dict=True)
            for (device_id, source), rows in by_source.items():
                decoded.add_steps(device_id, source, rows["start_ns", "end_ns", "model_id"])
        if calls:
            self_ns = pl.col("duration_ns") - pl.col("inner") * 1000
            rows = _frame(calls).with_columns(level=pl.lit("acl"), self_ns=self_ns)
            decoded.write("api_calls", rows)
        if tasks:
            decoded.write("tasks", _frame(tasks).with_columns(device_id=0, host_type="task_type"))
        if stamps:
            decoded.stamps = _stamps(_frame(stamps))
        if models:
            rows = pl.DataFrame(models, ["device_id", "model_id", "name"], orient="row")
            decoded.add_models(rows.with_columns(load_ns=5000))
        derive(decoded)
    row = {
        **asdict(Facts(chip="910B", level=1, start_ns=ORIGIN_NS)),
        **dict.fromkeys(("run", "workload", "name", "path"), "by-hand"),
        **{"kind": "msprof", "op_count": len(ops), "is_complete": True, "is_pruned": False},
        **capture,
    }
    rows = {"captures": [row], "diagnostics": [*map(asdict, decoded.findings.diagnostics())]}
    Manifest(folder, rows | writer.manifest_rows, writer.files, "", "", (0, "")).save()
    return store


def _add_ops(decoded, ops):
    types = ops["op_type"].unique(maintain_order=True)
    decoded.set_operators(
        types.to_frame().with_columns(
            name=types.str.to_lowercase(), is_communication=types == ALL_REDUCE
        )
    )
    operator_id = pl.col("op_type").replace_strict(types, range(len(types)))
    ops = ops.with_columns(operator_id=operator_id, launch_thread_id=7).drop("op_type")
    for (device_id,), rows in ops.partition_by("device_id", as_dict=True).items():
        decoded.add_ops(device_id, rows)
    decoded.write("devices", ops.select(pl.col("device_id").unique(), clock_skew_ns=0))


def _stamps(stamps):
    is_range = pl.col("end").is_not_null()
    return stamps.with_row_index("stamp_id").with_columns(
        pl.col("duration_ns").fill_null(0),
        message=Texts.of(stamps["message"]).enum(),
        kind=pl.when(is_range).then(pl.lit("push/pop")).otherwise(pl.lit("marker")),
        is_range=is_range,
        replay=1,
    )


def table(store, name, columns, **options):
    """Some columns of a report as tuples, with times in µs and shares in whole percent."""
    rows = pipeline.report(name, store=store, **options).select(columns.split())
    return rows.with_columns(
        (pl.col("^.*start_ns$") - ORIGIN_NS) / 1000,
        pl.col("^.*_ns$").exclude("^.*start_ns$") / 1000,
        (pl.col("^.*share$") * 100).round(),
    ).rows()
