"""Judging captures without steps: each kernel's time, and the time of all of them together."""

from collections.abc import Sequence

import polars as pl

from pipeline.history.gate import Gate
from pipeline.history.nights import Night, Roster, stepless
from pipeline.history.verdicts import verdict_row
from pipeline.nightly.prose import KERNELS
from pipeline.query.session import Session
from pipeline.store.manifest import Row


def judge_kernels(nights: Sequence[Night], min_change: float) -> tuple[list[Row], list[str]]:
    """The last night's rows, and the kinds of kernel that its baseline has and it lacks."""
    nights = [each for each in nights if each.is_complete and stepless(each.run.captures)]
    with Session([one for each in nights for one in stepless(each.run.captures)]) as session:
        kernels_of = session.rows("FROM comparison_kernels").partition_by("run", as_dict=True)
    gate, roster = Gate(min_change), Roster[str]()
    for night in nights:
        kernels = kernels_of[(night.run.name,)]
        times, kinds = _times(kernels), set(kernels["op_type"])
        if night.is_accepted:
            roster = Roster()
        gaps, judgements = roster.lacking(kinds), {}
        if not gaps:
            roster.add(kinds)
            judgements = gate.add(night.run.name, times, is_accepted=night.is_accepted)
    rows = [
        verdict_row(night.run, time_ns, judgements.get(name))
        | (
            {"model": name, "step_ns": round(time_ns)}
            if name == KERNELS
            else {"kernel": name, "kernel_ns": round(time_ns)}
        )
        for name, time_ns in times.items()
    ]
    return rows, [f"the kernel '{each}'" for each in sorted(gaps)]


def _times(kernels: pl.DataFrame) -> dict[str, float]:
    """The total shows more launches, or a new kernel. A collective's own time is mostly waiting."""
    own = kernels.filter(~kernels["is_communication"]).select("kernel", "mean_ns")
    return {KERNELS: kernels["total_ns"].sum(), **dict(own.rows())}
