"""Judging by kernels: captures without steps, and loops around a kernel or two."""

from collections.abc import Sequence

import polars as pl

from pipeline.history.gate import Gate
from pipeline.history.nights import Night, Roster, series_of
from pipeline.history.verdicts import verdict_row
from pipeline.nightly.prose import KERNELS
from pipeline.query.session import Session
from pipeline.store.manifest import Manifest, Row
from pipeline.store.selection import Run

_MOST_OPS_IN_LOOP = 4


def kernel_benchmarks(run: Run) -> list[Manifest]:
    """In a small loop the host often sets the pace, so the steps would hide a slower kernel."""

    def is_one(capture: Manifest) -> bool:
        series, op_count = series_of(capture), capture.capture["op_count"]
        loops = sum(row["step_count"] + 1 for row in series if row["source"] == "inferred")
        return bool(op_count and (not series or op_count <= _MOST_OPS_IN_LOOP * loops))

    return list(filter(is_one, run.captures))


def judge_kernels(nights: Sequence[Night], min_change: float) -> tuple[list[Row], list[str]]:
    """The last night's rows, and the kinds of kernel that its baseline has and it lacks."""
    nights = [each for each in nights if each.is_complete and kernel_benchmarks(each.run)]
    with Session([one for each in nights for one in kernel_benchmarks(each.run)]) as session:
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
    total = {KERNELS: float(kernels["total_ns"].sum())} if kernels["total_ns"].count() else {}
    return total | dict(own.rows())
