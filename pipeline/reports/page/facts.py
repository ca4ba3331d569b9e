"""The rows that a page is made of. Each query runs once, and only if a section asks for it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from pipeline.quantities import counted
from pipeline.query.catalog import SqlFile
from pipeline.query.session import Session
from pipeline.reports.scope import Scope
from pipeline.store.selection import runs_of

Row = dict[str, Any]

_STEPS = """
SELECT
  * EXCLUDE (workload, run, typical, label, evidence),
  duration_ns - compute_ns - idle_ns AS exposed_ns,
  typical.step AS typical_step,
  typical.start_ns AS typical_start_ns,
  typical.end_ns AS typical_end_ns
FROM judged_steps
ORDER BY rank, series_id, step
"""
_LONGEST_SPAN = """
SELECT *, NULL AS model_id
FROM device_times
WHERE coalesce(device_id = getvariable('device'), true)
ORDER BY duration_ns DESC, capture_id
LIMIT 1
"""
_KEEP_GAP_CAUSES = """
CREATE TABLE kept_gap_causes AS FROM gap_causes;
CREATE OR REPLACE VIEW gap_causes AS FROM kept_gap_causes
"""


@dataclass
class Facts:
    session: Session
    scope: Scope
    report: SqlFile
    rows: pl.DataFrame
    """Those of the report that was asked for."""
    _reports: dict[str, pl.DataFrame] = field(default_factory=dict)

    def of(self, name: str) -> pl.DataFrame:
        """The rows of a report."""
        if name == self.report.name:
            return self.rows
        if name not in self._reports:
            self._reports[name] = self.session.rows(f"FROM report_{name.replace('-', '_')}")
        return self._reports[name]

    def keep_gap_causes(self) -> None:
        """They take a pass over all host calls, and several sections need them."""
        self.session.relation(_KEEP_GAP_CAUSES)

    @cached_property
    def steps(self) -> pl.DataFrame:
        """The chosen steps, each with `series`: the name of its rank, device or model."""
        steps = self.session.rows(_STEPS)
        model = pl.coalesce("model", "model " + pl.col("model_id").cast(pl.String))
        return steps.with_columns(
            series=pl.concat_str(place_name(steps), model, separator=", ", ignore_nulls=True)
        )

    @cached_property
    def slowest(self) -> Row | None:
        """The step that slow-steps lists first, or else the longest."""
        keys = ["capture_id", "device_id", "source", "model_id", "step"]
        slow = self.of("slow-steps").head(1)
        steps = self.steps.join(slow, keys, "semi", nulls_equal=True) if len(slow) else self.steps
        return next(steps.top_k(1, by="duration_ns").iter_rows(named=True), None)

    @cached_property
    def longest_span(self) -> Row | None:
        return next(self.session.rows(_LONGEST_SPAN).iter_rows(named=True), None)

    def timeline(self, device: Row, start_ns: int, end_ns: int) -> pl.DataFrame:
        self.session.set_variables(
            {f"page_{name}": device[f"{name}_id"] for name in ("capture", "device", "model")}
            | {"page_start_ns": start_ns, "page_end_ns": end_ns}
        )
        return self.session.rows("FROM page_timeline")

    def trend(self) -> pl.DataFrame:
        """The workload's runs up to this one, for those of its models that have a history."""
        if self.report.covers_workload:
            return self.rows
        first = self.session.captures[0]
        run, workload = first.capture["run"], first.capture["workload"]

        def read(session: Session) -> pl.DataFrame:
            if len(runs_of(session.captures)) == 1:
                return pl.DataFrame()
            has_history = (pl.col("run") == run).any() & (pl.len() > 1)
            return session.rows("FROM report_trend").filter(has_history.over("model"))

        scope = Scope(run, workload, model=self.scope.model, covers_workload=True)
        return scope.read(first.store_root, read)

    def context(self) -> list[str]:
        """What the page covers."""
        captures = [each.capture for each in self.session.captures]
        narrowed = {name: getattr(self.scope, name) for name in ("device", "model", "step")}
        return [
            f"workload {captures[0]['workload']}",
            " and ".join(sorted({each["chip"] or each["kind"] for each in captures})),
            counted(len(captures), "capture"),
            counted(sum(each["op_count"] for each in captures), "op"),
            *(f"only {name} {value}" for name, value in narrowed.items() if value is not None),
        ]


def place_name(rows: pl.DataFrame) -> pl.Expr:
    """As few of rank, device and capture as tell the rows' devices apart."""
    places = rows.select("capture_id", "device_id").n_unique()
    parts = []
    for columns in (["rank"], ["device_id"], ["rank", "device_id"], ["capture_id", "device_id"]):
        parts = [
            f"{name.removesuffix('_id')} " + pl.col(name).cast(pl.String)
            for name in columns
            if rows[name].count()
        ]
        if parts and rows.select(columns).n_unique() >= places:
            break
    return pl.concat_str(parts or ["capture_id"], separator=", ", ignore_nulls=True)
