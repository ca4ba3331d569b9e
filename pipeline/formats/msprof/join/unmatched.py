"""The count of launches that never ran and of tasks that nobody launched, by how bad that is."""

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import ints, take
from pipeline.columnar.groups import starts_run
from pipeline.columnar.spool import LATEST
from pipeline.diagnostics import Finding, Findings
from pipeline.formats.msprof.chips import Chip
from pipeline.formats.msprof.device.task_logs import NO_CONTEXT
from pipeline.formats.msprof.join.flips import STREAM_COUNT

TASKS_WITHOUT_LAUNCH = Finding(
    "tasks_without_launch",
    "info",
    "Tasks have no launch record: they were queued before profiling began, or the device made them",
)
KERNELS_WITHOUT_NAME = Finding(
    "kernels_without_name",
    "warning",
    "Kernels ran that no host record names. They are in tasks, but not in ops or in step times",
    "If a graph was captured or loaded before profiling began, start profiling before that. "
    "Otherwise host records were lost: copy the capture again.",
)
HELPER_TASKS = Finding(
    "helper_tasks",
    "info",
    "The runtime ran AI CPU or other tasks of its own, which have no name and are not ops",
)
LAUNCHES_WITHOUT_TASK = Finding(
    "launches_without_task",
    "info",
    "Launches have no device task: they are not timed, are in a graph that did not run, "
    "or lie at the edge of the capture",
)
KERNELS_WITHOUT_TIME = Finding(
    "kernels_without_time",
    "warning",
    "Kernels were launched but have no device time, so they are missing from ops",
    "Synchronise the device before profiling stops. If that was done, copy the capture again.",
)
OPS_WITHOUT_DESCRIPTION = Finding(
    "ops_without_description",
    "warning",
    "Ops lack their node_basic_info record, so they have no type or shapes",
    "Copy the capture again.",
)

_KERNEL_TYPES = ("AI_CORE", "AI_CPU", "AIV_SQE")
_QUEUE_DEPTH = 2048
"""More launches than a stream's queue holds cannot have been cut off by the edge of a capture."""


class Unmatched:
    def __init__(
        self, launches: Arrays, kinds: pl.DataFrame, chip: Chip, findings: Findings
    ) -> None:
        self._launches, self._kinds, self._findings = launches, kinds, findings
        self._kernel_types = [
            code for code, name in chip.task_types.items() if name in _KERNEL_TYPES
        ]
        self._has_run = np.zeros(len(launches["time"]) + 1, np.bool_)
        self._is_launched_on = np.zeros(STREAM_COUNT, np.bool_)
        self._is_launched_on[0 if chip.has_wide_ids else launches["stream"]] = True
        self._first_matched_end = np.full(STREAM_COUNT, LATEST)
        is_nameless = kinds["is_nameless"].to_numpy()
        is_on_ai_core = kinds["is_on_ai_core"].to_numpy()
        self._faulty_kinds = {
            KERNELS_WITHOUT_NAME: is_nameless & is_on_ai_core,
            HELPER_TASKS: is_nameless & ~is_on_ai_core,
            OPS_WITHOUT_DESCRIPTION: kinds["lacks_description"].to_numpy(),
        }

    def add(self, tasks: Arrays) -> None:
        launch, stream, end = tasks["launch"], tasks["stream"], tasks["end"]
        self._has_run[launch] = True
        # Tasks come in the order of their ends, so only the first of a stream's in a row counts.
        (first,) = np.nonzero((launch >= 0) & (starts_run(stream) | starts_run(launch >= 0)))
        np.minimum.at(self._first_matched_end, stream[first], end[first])
        is_whole = tasks["context"] == NO_CONTEXT
        (lone,) = np.nonzero((launch < 0) & is_whole)
        was_queued = self._is_launched_on[stream[lone]] & (
            end[lone] < self._first_matched_end[stream[lone]]
        )
        is_lost = ~was_queued & np.isin(tasks["device_type"][lone], self._kernel_types)
        self._findings.add(TASKS_WITHOUT_LAUNCH, (~is_lost).sum())
        self._findings.add(KERNELS_WITHOUT_NAME, is_lost.sum())
        for finding, applies in self._faulty_kinds.items():
            if applies.any():
                self._findings.add(finding, (take(applies, tasks["kind"], False) & is_whole).sum())

    def finish(self) -> None:
        has_run = self._has_run[:-1]
        (idle,) = np.nonzero(~has_run)
        if not len(idle):
            return
        is_eager_op = (ints(self._kinds["operator"]) >= 0) & ~self._kinds["is_replayed"].to_numpy()
        missing = idle[is_eager_op[self._launches["kind"][idle]]]
        first, last = has_run.argmax(), len(has_run) - 1 - has_run[::-1].argmax()
        lost = (
            len(missing)
            if len(missing) > _QUEUE_DEPTH
            else ((missing >= first) & (missing <= last)).sum()
        )
        self._findings.add(KERNELS_WITHOUT_TIME, lost)
        self._findings.add(LAUNCHES_WITHOUT_TASK, len(idle) - lost)
