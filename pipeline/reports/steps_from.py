"""--steps-from: another stored source of steps, or steps cut anew from the stored ops."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from pipeline.budget import Budget
from pipeline.columnar.spool import Spool
from pipeline.columnar.values import (
    as_frame,
)
from pipeline.decoded import timeline_rows
from pipeline.derive.boundaries import inferred_steps, steps_from_host_ranges, steps_from_instants
from pipeline.derive.graph_launches import with_graph_launches
from pipeline.derive.steps import SOURCES, device_tables
from pipeline.derive.timeline import Timeline
from pipeline.errors import PipelineError, UsageError
from pipeline.messages import log
from pipeline.query.session import Session, literal
from pipeline.store.manifest import Manifest

_CUTS = ("stamp", "op")
_TIMELINE_COLUMNS = (
    "device_id", "start_ns", "duration_ns", "operator_id", "model_id", "stream_id", "launch_ns",
)  # fmt: skip


def use_steps(session: Session, spec: str) -> None:
    """Make the session's `steps` those that `spec` names: a source, stamp:MESSAGE or op:NAME."""
    source, _, wanted = spec.partition(":")
    if spec not in SOURCES and not (source in _CUTS and wanted):
        raise UsageError(
            f"--steps-from '{spec}' is not understood. Give one of {', '.join(SOURCES)}, "
            "or stamp:MESSAGE, or op:NAME. In the last two, * stands for any text."
        )
    session.set_variables({"step_source": source})
    stored = session.rows("SELECT DISTINCT source FROM steps ORDER BY 1")["source"].to_list()
    if source in stored and (source != "inferred" or stored == ["inferred"]):
        return
    if source in SOURCES and source != "inferred":
        others = f"It has: {', '.join(stored)}." if stored else "It has no steps at all."
        raise PipelineError(f"This run has no '{source}' steps. {others}")

    tables: defaultdict[str, list[pl.DataFrame]] = defaultdict(list)
    for capture in session.captures:
        for table, rows in _cut_capture(session, capture, source, wanted):
            tables[table].append(rows.cast({pl.selectors.enum(): pl.String}))
    if not tables:
        hint = {"op": "`pipeline report ops`", "stamp": "`pipeline report stamps`"}.get(source)
        raise PipelineError(
            f"--steps-from '{spec}' gives no steps." + (f" {hint} lists the names." if hint else "")
        )
    for table in ("steps", "step_costs", "operator_costs", "gaps"):
        session.replace(
            table,
            pl.concat(tables[table] or [pl.DataFrame({"capture_id": []})], how="diagonal_relaxed"),
        )


def _cut_capture(
    session: Session, capture: Manifest, source: str, wanted: str
) -> Iterator[tuple[str, pl.DataFrame]]:
    if not capture.paths("ops"):
        return
    here = f"capture_id = {literal(capture.capture_id)}"
    operators = session.rows(f"FROM operators WHERE {here} ORDER BY operator_id")
    ops = session.rows(f"SELECT {', '.join(_TIMELINE_COLUMNS)} FROM ops WHERE {here}")
    for (device_id,), rows in ops.partition_by("device_id", as_dict=True).items():
        timeline = Timeline(device_id, Spool(None, [timeline_rows(rows)]), Budget().part_rows)
        if source == "inferred":
            steps, evidence = inferred_steps(timeline, operators)
            if steps.is_empty():
                log.info(f"No steps in {capture.capture['name']}: {evidence}")
        elif source == "op":
            is_wanted = f"{_matches('name', wanted)} OR {_matches('op_type', wanted)}"
            named = session.rows(f"FROM operators WHERE {here} AND ({is_wanted})")
            starts = rows.join(named, "operator_id", "semi")["start_ns"]
            steps = steps_from_instants(starts, timeline.extent().stop)
        else:
            stamps = session.rows(f"FROM stamps WHERE {here} AND {_matches('message', wanted)}")
            launches = session.rows(f"FROM graph_launches WHERE {here}")
            launched = Spool(None, with_graph_launches(timeline, launches))
            steps = _at_stamps(stamps, replace(timeline, rows=launched))
        if len(steps):
            for table, derived in device_tables(
                timeline, [steps.with_columns(source=pl.lit(source))], operators
            ):
                yield table, as_frame(derived).with_columns(capture_id=pl.lit(capture.capture_id))


def _matches(column: str, pattern: str) -> str:
    like = pattern.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_").replace("*", "%")
    return f"{column} LIKE {literal(like)} ESCAPE '\\'"


def _at_stamps(stamps: pl.DataFrame, timeline: Timeline) -> pl.DataFrame:
    """A range is a step, and a mark starts one. Device times are used if the stamps have any."""
    col, last_end_ns = pl.col, timeline.extent().stop
    has_device_times = stamps["device_id"].is_not_null().any()
    if has_device_times:
        stamps = stamps.filter(col("device_id") == timeline.device_id)
        stamps = stamps.with_columns(start_ns="device_start_ns", end_ns="device_end_ns")
        stamps = stamps.drop_nulls(["start_ns", "end_ns"])
    steps = stamps.filter(col("kind").is_in(["push/pop", "start/end"])).select(
        "start_ns", "end_ns", label="message"
    )
    if steps.is_empty():
        steps = steps_from_instants(stamps["start_ns"], last_end_ns)
    if not has_device_times and len(steps):
        return steps_from_host_ranges(steps, timeline)
    # A pattern can match ranges that hold each other, and an op belongs to one step only.
    steps = steps.sort("start_ns", -col("end_ns"))
    return steps.filter((col("end_ns") > col("end_ns").cum_max().shift()).fill_null(True))
