"""One pass as a list of tasks, in the order in which the host submits them."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.formats.msprof.host.header import NO_ID
from pipeline.synthetic import llm
from pipeline.synthetic.workload import ExtraOps, Fault, HostStall, Workload

MODEL_ID = 1
COMPUTE_STREAM, COLLECTIVE_STREAM, GRAPH_STREAM, GRAPH_COLLECTIVE_STREAM = 2, 5, 11, 12
STEP_START, STEP_END, MSTX_TAG = 0, 1, 11
STEP_CALL, EXECUTE_CALL = "step_info", "aclmdlExecuteAsync"

_TRACK_TYPES = {
    "AI_CORE": "KERNEL_AICORE",
    "AI_VECTOR_CORE": "KERNEL_AIVEC",
    "MIX_AIC": "KERNEL_MIX_AIC",
    "COMMUNICATION": "FFTS_PLUS",
}


@dataclass(frozen=True)
class Task:
    """A host call, a task on a stream, or, most often, a call that submits a task."""

    call: str | None = None
    track_type: str | None = None
    stream: int = COMPUTE_STREAM
    op: llm.Op | None = None
    waits_for: int | None = None
    """The place in the program of a task on another stream that must end first."""
    tag: int | None = None
    """What the task writes to the step trace, for `tag_model`."""
    tag_model: int = NO_ID
    only_with: Fault | None = None

    @property
    def in_graph(self) -> bool:
        return self.stream in (GRAPH_STREAM, GRAPH_COLLECTIVE_STREAM)

    @property
    def core(self) -> llm.Core | None:
        return self.op.core if self.op else None


@dataclass(frozen=True)
class StampRange:
    message: str
    depth: int
    first_task: int
    last_task: int


class Program:
    def __init__(self, workload: Workload) -> None:
        self.workload = workload
        self.tasks: list[Task] = []
        self.stamps: list[StampRange] = []
        self._stream = GRAPH_STREAM if workload.graph else COMPUTE_STREAM
        self._name_counts: Counter[str] = Counter()

        if workload.step_marks:
            self._add(Task(STEP_CALL, "PROFILER_TRACE_EX", tag=STEP_START))
        if workload.mstx:
            self._add(Task(None, "PROFILER_TRACE_EX", tag=MSTX_TAG))
        if workload.graph:
            self._add_replay()
        else:
            self._add_model()
        if workload.mstx:
            self._add(Task(None, "PROFILER_TRACE_EX", tag=MSTX_TAG))
        if workload.step_marks:
            self._add(Task(STEP_CALL, "PROFILER_TRACE_EX", tag=STEP_END))
        self._add(Task("aclrtSynchronizeStream"))
        self._stamp("forward", 1, first_task=0)

        self.is_op = self.column(lambda task: task.op is not None)
        self.is_mix = self.column(lambda task: task.core == "MIX_AIC")
        self.is_collective = self.column(lambda task: task.core == "COMMUNICATION")
        self.is_on_device = self.column(lambda task: task.track_type is not None)
        self.in_graph = self.column(lambda task: task.in_graph)
        self.stream = self.column(lambda task: task.stream)
        self.tag = self.column(lambda task: -1 if task.tag is None else task.tag)
        self.tag_model = self.column(lambda task: task.tag_model)

    def column(self, value_of: Callable[[Task], Any], dtype: Any = None) -> NDArray[Any]:
        return np.array([value_of(task) for task in self.tasks], dtype)

    def _add(self, task: Task) -> int:
        self.tasks.append(task)
        return len(self.tasks) - 1

    def _stamp(self, message: str, depth: int, first_task: int) -> None:
        if depth <= self.workload.stamp_depth and not self.tasks[-1].in_graph:
            self.stamps.append(StampRange(message, depth, first_task, len(self.tasks) - 1))

    def _add_replay(self) -> None:
        self._add_stalls()
        execute = self._add(Task(EXECUTE_CALL, "MODEL_EXECUTE"))
        mark = Task(None, "PROFILER_TRACE_EX", GRAPH_STREAM, tag_model=MODEL_ID)
        self._add(replace(mark, tag=STEP_START, waits_for=execute))
        self._add_model()
        end = self._add(replace(mark, tag=STEP_END))
        self._add(Task(None, "NOTIFY_WAIT", waits_for=end))

    def _add_model(self) -> None:
        self._add_ops("embed", llm.EMBEDDING)
        if not self.workload.graph:
            self._add_stalls()  # Later in the pass, queued work would hide a stall.
        for layer in range(self.workload.layers):
            scope, first_task = f"layers.{layer}", len(self.tasks)
            self._add_ops(scope, llm.ATTENTION)
            self._add_collective(llm.ALL_REDUCE, scope, beside=llm.BESIDE_ALL_REDUCE)
            self._add_ops(scope, llm.FEED_FORWARD)
            self._stamp(scope, 2, first_task)
        for fault in self.workload.faults:
            if isinstance(fault, ExtraOps):
                extra = llm.vector_op(fault.op_type, fault.op_type, 40.0)
                self._add_ops("head", [extra] * fault.count, only_with=fault)
        self._add_ops("head", llm.HEAD)
        self._add_collective(llm.ALL_GATHER, "head", beside=[])

    def _add_stalls(self) -> None:
        for fault in self.workload.faults:
            if isinstance(fault, HostStall):
                self._add(Task(fault.call, only_with=fault))

    def _add_ops(self, scope: str, ops: Iterable[llm.Op], only_with: Fault | None = None) -> None:
        for op in ops:
            if self.workload.graph:
                # Numbered within the scope, so that a planted op renames no other.
                prefix = f"{scope}/{op.op_type}_"
                self._name_counts[prefix] += 1
                op = replace(op, name=f"{prefix}{self._name_counts[prefix]}")
            task = Task(op.call, _TRACK_TYPES[op.core], self._stream, op, only_with=only_with)
            self._stamp(op.call.removeprefix("aclnn"), 3, self._add(task))

    def _add_collective(self, op: llm.Op, scope: str, beside: list[llm.Op]) -> None:
        """Hand over to the second stream, run `beside` meanwhile, then wait for the result."""
        if not self.workload.collectives:
            self._add_ops(scope, beside)
            return
        stream = GRAPH_COLLECTIVE_STREAM if self.workload.graph else COLLECTIVE_STREAM
        ready = self._add(Task("aclrtRecordEvent", "EVENT_RECORD", self._stream))
        self._add(Task("aclrtStreamWaitEvent", "EVENT_WAIT", stream, waits_for=ready))
        self._add(Task(op.call, _TRACK_TYPES[op.core], stream, op))
        done = self._add(Task("aclrtRecordEvent", "EVENT_RECORD", stream))
        self._add_ops(scope, beside)
        self._add(Task("aclrtStreamWaitEvent", "EVENT_WAIT", self._stream, waits_for=done))


def ops_per_step(workload: Workload) -> int:
    """The ops of one pass, with its collectives and without planted ones."""
    return int(Program(replace(workload, faults=())).is_op.sum())


def with_ops(workload: Workload, ops: int) -> Workload:
    """The workload with as many steps as it takes to reach `ops` ops."""
    return replace(workload, steps=-(-ops // ops_per_step(workload)))
