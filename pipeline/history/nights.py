"""The runs of a workload, put through the gate in order. Incomplete runs teach it nothing."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from pipeline.history.gate import LEAST_NIGHTS, Gate, Judgement
from pipeline.store.acceptances import acceptances_of
from pipeline.store.manifest import Manifest, Row
from pipeline.store.selection import Run

Member = TypeVar("Member")

HARMLESS_WARNINGS = {
    "borrowed_host_clock",
    "colliding_strings",
    "doubtful_strings",
    "garbled_names",
    "impossible_counters",
    "ops_without_description",
    "unnamed_records",
    "unplaced_counters",
    "unresolved_ids",
    "unusable_names",
}
"""These cost a name or a detail, and no device time. Any other makes a run incomplete."""


@dataclass(frozen=True)
class Night:
    run: Run
    is_accepted: bool
    damage: list[str]
    """What was lost from its captures."""
    gaps: list[str]
    """The ranks and models that its baseline has and it lacks."""
    times: Mapping[str, float]
    """The step time of each model."""
    judgements: dict[str, Judgement]

    @property
    def is_complete(self) -> bool:
        return not self.damage and not self.gaps


def judge_runs(runs: Sequence[Run], min_change: float) -> Iterator[Night]:
    """`runs` are of one workload, the oldest first."""
    acceptances = acceptances_of([each for run in runs for each in run.captures])
    accepted = {row["capture_id"] for row in acceptances}
    gate, roster = Gate(min_change), Roster[_Part]()
    for run in runs:
        damage, parts, times = damage_of(run), _parts(run), _step_times(run)
        is_accepted = not damage and any(each.capture_id in accepted for each in run.captures)
        if is_accepted:
            roster = Roster()
        gaps, judgements = _in_words(roster.lacking(parts)), {}
        if not damage and not gaps:
            roster.add(parts)
            judgements = gate.add(run.name, times, is_accepted=is_accepted)
        yield Night(run, is_accepted, damage, gaps, times, judgements)


def damage_of(run: Run) -> list[str]:
    """Why the run's times cannot be trusted. A log without ops adds no times, and so no doubt."""
    timed = [
        each for each in run.captures if each.capture["kind"] != "log" or each.capture["op_count"]
    ]
    damage = [
        f"{each.capture['name']}: {row['message']} ({row['code']})."
        for each in timed
        for row in each.rows["diagnostics"]
        if row["severity"] != "info" and row["code"] not in HARMLESS_WARNINGS
    ]
    if not any(each.capture["op_count"] or series_of(each) for each in timed):
        damage.append("It has no steps and no ops, so there is nothing to judge.")
    return damage


def series_of(capture: Manifest) -> list[Row]:
    return capture.rows.get("step_times", [])


def stepless(captures: Iterable[Manifest]) -> list[Manifest]:
    return [each for each in captures if each.capture["op_count"] and not series_of(each)]


def _step_times(run: Run) -> dict[str, float]:
    sums, counts = Counter[str](), Counter[str]()
    for capture in run.captures:
        for row in series_of(capture):
            sums[row["model"]] += row["capped_ns"]
            counts[row["model"]] += row["step_count"]
    return {model: total / counts[model] for model, total in sums.items()}


_Part = tuple[str | None, str | None]
"""A model, a rank, or a model on a rank."""


def _parts(run: Run) -> set[_Part]:
    parts: set[_Part] = set()
    unranked = 0
    for capture in run.captures:
        rank, series = capture.capture["rank"], series_of(capture)
        parts |= {(row["model"], None) for row in series}
        if rank is None:
            unranked += len({row["device_id"] for row in series})
        elif series or capture.capture["op_count"]:
            parts |= {(each, f"rank {rank}") for each in (None, *(row["model"] for row in series))}
    # Which devices a job gets may differ by night, but not how many.
    return parts | {(None, f"steps on {count} devices") for count in range(2, unranked + 1)}


def _in_words(lacking: set[_Part]) -> list[str]:
    return sorted(
        " on ".join(filter(None, (model and f"the model '{model}'", rank)))
        for model, rank in lacking
        if not (model and rank and {(model, None), (None, rank)} & lacking)
    )


class Roster(Generic[Member]):
    """What most of the latest complete nights had. A visitor of one night is not missed."""

    def __init__(self) -> None:
        self._nights: deque[set[Member]] = deque(maxlen=LEAST_NIGHTS)

    def add(self, members: set[Member]) -> None:
        self._nights.append(members)

    def lacking(self, members: set[Member]) -> set[Member]:
        absences = Counter(each for night in self._nights for each in night - members)
        return {each for each, count in absences.items() if 2 * count > len(self._nights)}
