"""Which sections a report's page has, and what is in each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import polars as pl

from pipeline.output.cells import duration, inert
from pipeline.output.text import Grid, as_grid
from pipeline.reports import OVERVIEW
from pipeline.reports.layouts import by_rank, stamp_tree
from pipeline.reports.page import charts
from pipeline.reports.page.facts import Facts, place_name
from pipeline.reports.page.figure import BLUE, GREY, Spec
from pipeline.reports.page.timelines import timelines

_MOST_SERIES, _MOST_BARS, _MOST_RANKS = 16, 12, 64
_PREVIEW_ROWS, _MOST_ROWS = 10, 1000


@dataclass(frozen=True)
class Section:
    title: str
    note: str = ""
    figures: list[Spec] = field(default_factory=list)
    table: Grid | None = None
    is_half: bool = False


def sections_of(facts: Facts) -> list[Section]:
    """The overview has everything in brief. Another report has its charts, then all its rows."""
    name = facts.report.name
    if name in (OVERVIEW, "slow-steps"):
        facts.keep_gap_causes()
    sections = [section for make in _MAKERS.get(name, ()) for section in make(facts)]
    if name == OVERVIEW:
        return sections
    rows = stamp_tree(facts.rows) if name == "stamps" else facts.rows
    rows = rows.reverse() if facts.report.covers_workload else rows
    own = Section(name, f"No rows. {facts.report.entry('If empty: ')}")
    if len(rows):
        own = Section(name, f"One row per {facts.report.grain}.", table=_grid(rows, _MOST_ROWS))
    problems = _health(facts) if name != "health" and not facts.report.covers_workload else ()
    return [
        *(replace(each, table=None) for each in sections),
        own,
        *(s for s in problems if s.table),
    ]


def _grid(rows: pl.DataFrame, most_rows: int) -> Grid:
    grid = as_grid(rows, False, most_rows)
    cells = [[*map(inert, row)] for row in grid.cells]
    return replace(grid, cells=cells, notes=[*map(inert, grid.notes)])


def _preview(rows: pl.DataFrame, report: str, most_rows: int = _PREVIEW_ROWS) -> Grid:
    """The first rows, without the columns that only a program or a closer look needs."""
    rows = by_rank(rows).drop("longest_start_ns", "thread_id", "process_id", strict=False)
    note = f"The first {most_rows} of {len(rows):,} rows. The report {report} has them all."
    grid = _grid(rows, most_rows)
    return replace(grid, notes=[note] * (len(rows) > most_rows))


def _steps(facts: Facts) -> Iterator[Section]:
    if not (slowest := facts.slowest):
        return
    series = facts.steps.partition_by("series_id")
    weight = {rows["series_id"][0]: rows["duration_ns"].sum() for rows in series}
    kept = sorted(weight, key=lambda each: (each != slowest["series_id"], -weight[each]))
    drawn = [charts.thinned(rows) for rows in series if rows["series_id"][0] in kept[:_MOST_SERIES]]
    note = f"Steps are from the source '{', '.join(facts.steps['source'].unique().sort())}'."
    if len(series) > _MOST_SERIES:
        note += f" {_MOST_SERIES} of {len(series):,} series are drawn."
    if max(map(len, series)) > charts.MOST_STEPS:
        note += " Each point is the slowest of several steps."
    yield Section("Step times", note, [charts.step_times(drawn)], is_half=True)
    own = next(rows for rows in drawn if rows["series_id"][0] == slowest["series_id"])
    note = f"For {inert(slowest['series'])}. The parts add up to the step."
    yield Section("Where each step went", note, [charts.step_split(own)], is_half=True)


def _timelines(facts: Facts) -> Iterator[Section]:
    slow, suspect = facts.of("slow-steps"), None
    if step := facts.slowest:
        typical = step["typical_start_ns"], step["typical_end_ns"]
        spans = {f"Typical: step {step['typical_step']}": typical}
        if step["step"] != step["typical_step"]:
            spans[f"Slowest: step {step['step']}"] = step["start_ns"], step["end_ns"]
        title, note = "A typical step and the slowest", f"For {inert(step['series'])}."
        if len(slow) and slow["cause"][0] == "compute":
            suspect = slow["responsible"][0]
    elif not facts.scope.is_narrowed and (step := facts.longest_span):
        spans = {"First op to last": (step["start_ns"], step["end_ns"])}
        title, note = "Timeline", "There are no steps, so this is a device's whole span."
    else:
        return
    stretches = {
        f"{name}, {duration(end_ns - start_ns)}": facts.timeline(step, start_ns, end_ns)
        for name, (start_ns, end_ns) in spans.items()
    }
    if any(map(len, stretches.values())):
        note += " Drag to zoom, and double-click to go back."
        yield Section(title, note, [timelines(stretches, suspect)])


def _slow_steps(facts: Facts) -> Iterator[Section]:
    if len(rows := facts.of("slow-steps")):
        steps = rows.select(
            place_name(rows).alias("arose on"), pl.exclude("capture_id", "rank", "device_id")
        ).unique(["source", "model_id", "step"], keep="first", maintain_order=True)
        note = "Each with the largest part of its excess over a typical step."
        yield Section("Slow steps", note, table=_preview(steps, "slow-steps"))


def _ranks(facts: Facts) -> Iterator[Section]:
    if len(rows := facts.of("ranks")) > 1:
        name = pl.concat_str(place_name(rows), "finding", separator=": ", ignore_nulls=True)
        drawn = rows.with_columns(name=name).head(_MOST_RANKS).sort("rank", maintain_order=True)
        note = "The mean step of each. Ranks that wait show it as exposed communication."
        table = _preview(rows, "ranks", _MOST_RANKS)
        yield Section("Ranks", note, [charts.rank_split(drawn)], table)


def _largest(rows: pl.DataFrame, name: pl.Expr, time: str, colour: str) -> list[Spec]:
    totals = rows.group_by(name.fill_null("unnamed").alias("name")).agg(pl.sum(time))
    totals = totals.with_columns(share=(pl.col(time) / pl.sum(time)).fill_nan(None))
    return [charts.ranking(totals.sort(-pl.col(time), "name").head(_MOST_BARS), colour)]


def _op_types(facts: Facts) -> Iterator[Section]:
    rows = facts.rows if facts.report.name == "op-types" else facts.of("ops")
    if len(rows):
        figures = _largest(rows, pl.coalesce("op_type", "^name$"), "total_ns", BLUE)
        note = "The sum of their durations, over all devices."
        yield Section("Op types", note, figures, is_half=facts.report.name == OVERVIEW)


def _idle(facts: Facts) -> Iterator[Section]:
    if len(rows := facts.of("idle")):
        name = pl.concat_str("cause", "responsible", separator=": ", ignore_nulls=True)
        figures = _largest(rows, name, "idle_ns", GREY)
        note = "By cause, and the call or op responsible, over all devices."
        yield Section("Idle time", note, figures, is_half=facts.report.name == OVERVIEW)


def _top_ops(facts: Facts) -> Iterator[Section]:
    if len(rows := facts.of("ops")):
        yield Section("Top ops", table=_preview(rows.drop("min_ns", "p90_ns"), "ops"))


def _calls(facts: Facts) -> Iterator[Section]:
    if len(facts.rows):
        figures = _largest(facts.rows, pl.col("name"), "self_ns", BLUE)
        yield Section("Host calls", "Their time without the calls inside them.", figures)


def _trend(facts: Facts) -> Iterator[Section]:
    if len(rows := facts.trend()):
        models = rows.partition_by("model")[:_MOST_SERIES]
        note = "Step time by run: red if it regressed, grey if incomplete. Dashes mark a new level."
        yield Section("Trend", note, [*map(charts.trend, models)])


def _health(facts: Facts) -> Iterator[Section]:
    if len(rows := facts.of("health")):
        yield Section("Health", table=_preview(rows, "health", _MOST_RANKS))
    else:
        yield Section("Health", "Nothing was lost, and every file was read.")


_MAKERS: dict[str, tuple[Callable[[Facts], Iterator[Section]], ...]] = {
    OVERVIEW: (
        _steps, _timelines, _slow_steps, _ranks, _op_types, _idle, _top_ops, _trend, _health,
    ),
    "api": (_calls,),
    "idle": (_idle,),
    "op-types": (_op_types,),
    "ops": (_op_types,),
    "ranks": (_ranks, _steps),
    "slow-steps": (_steps, _timelines),
    "steps": (_steps,),
    "trend": (_trend,),
}  # fmt: skip
