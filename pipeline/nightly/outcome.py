"""What a check found, and how it is put to people."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from pipeline.history.gate import LEAST_NIGHTS
from pipeline.history.verdicts import INCOMPLETE
from pipeline.nightly.prose import Block, Comparison
from pipeline.output.cells import duration
from pipeline.output.text import Grid
from pipeline.store.manifest import Row

_SHOWN_FIGURES, _SHOWN_CAUSES = 30, 5


@dataclass
class Outcome:
    workload: str
    run: str
    rows: list[Row]
    problems: list[str]
    """Why the run is incomplete."""
    notes: list[str] = field(default_factory=list)
    comparisons: list[tuple[str, Comparison]] = field(default_factory=list)
    """For each model that regressed, a typical run of its baseline and the changes since."""

    def with_verdict(self, verdict: str) -> list[Row]:
        return [row for row in self.rows if row["verdict"] == verdict]

    @property
    def headline(self) -> str:
        run = f"The run '{self.run}' of the workload '{self.workload}'"
        if self.problems:
            return f"INCOMPLETE. {run} cannot be judged."
        if regressed := self.with_verdict("regressed"):
            more = f" {len(regressed) - 1} more regressed." * (len(regressed) > 1)
            return f"REGRESSED. {run} is slower. {sentence(regressed[0])}{more}"
        if self.with_verdict("accepted"):
            return f"ACCEPTED. {run} is the new level."
        unjudged = self.with_verdict("no history")
        if len(unjudged) == len(self.rows):
            nights = max((row["nights"] for row in unjudged), default=0)
            return f"NOT JUDGED. {run} has too little history: {_history(nights)}."
        more = f" Too little history to judge: {len(unjudged)} of {len(self.rows)}."
        return f"PASSED. {run} is no slower than its baseline.{more * bool(unjudged)}"

    def blocks(self) -> Iterator[Block]:
        yield self.headline
        yield from self.problems
        if not self.problems and self.rows:
            yield self._grid()
        for baseline_run, comparison in self.comparisons:
            yield f"Causes, against '{baseline_run}', a typical run of the baseline:"
            yield from comparison.blocks(_SHOWN_CAUSES)
        yield from self.notes

    def _grid(self) -> Grid:
        cells = [
            [
                name_of(row),
                row["verdict"],
                duration(row["step_ns"] or row["kernel_ns"] or 0),
                duration(row["baseline_ns"]) if row["baseline_ns"] else "",
                _share(row["change_share"]),
                _share(row["limit_share"]),
                str(row["nights"]),
            ]
            for row in self.rows[:_SHOWN_FIGURES]
        ]
        subject = " or ".join(
            each for each in ("model", "kernel") if any(row[each] for row in self.rows)
        )
        header = [subject, "verdict", "time", "baseline", "change", "limit", "nights"]
        notes = [f"The first {len(cells)} of {len(self.rows):,}."] * (len(cells) < len(self.rows))
        return Grid(header, [False, False, *[True] * 5], cells, notes)


def name_of(row: Row) -> str:
    return str(row["model"] or row["kernel"] or "")


def sentence(row: Row) -> str:
    """One row's verdict, in words."""
    if row["verdict"] == INCOMPLETE:
        return f"{name_of(row)} is not judged, since the run is incomplete."
    took = f"{name_of(row)} takes {duration(row['step_ns'] or row['kernel_ns'] or 0)}"
    if row["verdict"] == "no history":
        return f"{took}, and has too little history: {_history(row['nights'])}."
    if row["limit_share"] is None:
        return f"{took}."
    return (
        f"{took}, {_share(row['change_share'])} against {duration(row['baseline_ns'])}, "
        f"and the limit is {_share(row['limit_share'])}."
    )


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:+.1%}"


def _history(nights: int) -> str:
    return f"{nights} of the {LEAST_NIGHTS} complete earlier runs that are needed"
