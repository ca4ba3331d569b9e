"""Everything that is derived from a decoded capture."""

from dataclasses import replace

import polars as pl

from pipeline.columnar.values import (
    as_frame,
)
from pipeline.decoded import Decoded
from pipeline.derive.boundaries import inferred_steps, steps_from_host_ranges
from pipeline.derive.graph_launches import with_graph_launches
from pipeline.derive.stamps import stamp_table
from pipeline.derive.step_times import step_times
from pipeline.derive.steps import device_tables
from pipeline.derive.timeline import Timeline
from pipeline.diagnostics import Finding

NO_STEPS = Finding(
    "no_steps",
    "info",
    "A device has no step marks, and no steps could be inferred",
    "Profile three or more passes, mark them with prof.step() or aclprofGetStepTimestamp, "
    "or cut them with --steps-from op:NAME or stamp:MESSAGE.",
)


def derive(decoded: Decoded) -> None:
    if not decoded.operators.width:
        decoded.set_operators(pl.DataFrame())
    device_ids = set(decoded.timelines) | {steps["device_id"][0] for steps in decoded.steps}
    timelines = [
        Timeline(each, decoded.timelines.get(each) or decoded.spool(), decoded.budget.part_rows)
        for each in sorted(device_ids, key=lambda each: each or 0)
    ]
    if decoded.stamps is not None and len(decoded.stamps):
        launched = (_as_launched(decoded, each) for each in timelines)
        decoded.write("stamps", stamp_table(decoded.stamps, launched))
        decoded.stamps = None
    for timeline in timelines:
        for table, rows in device_tables(
            timeline, _boundaries(decoded, timeline), decoded.operators
        ):
            decoded.write(table, rows)
            if table == "steps":
                decoded.write(
                    "step_times", step_times(as_frame(rows), timeline.device_id, decoded.models)
                )
        timeline.rows.release()


def _as_launched(decoded: Decoded, timeline: Timeline) -> Timeline:
    """The timeline for matching with ranges of host time."""
    if not decoded.graph_launches:
        return timeline
    launches = pl.concat(decoded.graph_launches, how="diagonal_relaxed")
    return replace(timeline, rows=decoded.spool(with_graph_launches(timeline, launches)))


def _boundaries(decoded: Decoded, timeline: Timeline) -> list[pl.DataFrame]:
    marked = [steps for steps in decoded.steps if steps["device_id"][0] == timeline.device_id]
    if len(decoded.host_steps) and all(steps["source"][0] != "framework" for steps in marked):
        steps = steps_from_host_ranges(decoded.host_steps, _as_launched(decoded, timeline))
        marked.append(steps.with_columns(source=pl.lit("framework")))
    if marked:
        return marked
    steps, evidence = inferred_steps(timeline, decoded.operators)
    decoded.findings.add(NO_STEPS, steps.is_empty(), evidence)
    return [steps.with_columns(source=pl.lit("inferred"))] if len(steps) else []
