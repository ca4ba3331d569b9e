"""Writing whole captures, and what a reader should find in them."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from pipeline.columnar.column import Ints
from pipeline.formats.msprof.host.header import NO_ID
from pipeline.synthetic.device import DeviceWriter
from pipeline.synthetic.host import HostWriter
from pipeline.synthetic.metadata import Process, write_metadata
from pipeline.synthetic.program import MODEL_ID, STEP_END, STEP_START, Program
from pipeline.synthetic.task_ids import TaskCounter
from pipeline.synthetic.timeline import SUBTASK_MARGIN_NS, Passes, simulate
from pipeline.synthetic.workload import Workload

_DEVICES_PER_HOST = 8

Span = tuple[int, int]
"""A start and an end, in Unix nanoseconds."""


@dataclass
class Truth:
    """What a capture holds. Collectives count among the ops, and model spans among the calls."""

    path: Path
    steps: int
    ops: int = 0
    collectives: int = 0
    api_calls: int = 0
    stamps: int = 0
    op_time_ns: int = 0
    passes: list[Span] = field(default_factory=list, repr=False)
    """Each pass from its first op's start to its last op's end, marked or not."""
    user_steps: list[Span] = field(default_factory=list, repr=False)
    model_steps: list[Span] = field(default_factory=list, repr=False)


def write_capture(folder: str | Path, workload: Workload) -> Truth:
    """Write a new PROF_* directory into `folder`."""
    return _write(Path(folder), workload, [workload])[0]


def write_run(folder: str | Path, workload: Workload, ranks: int = 8) -> list[Truth]:
    """Write a new PROF_* directory for each rank. A collective waits for the slowest of them."""
    members = [
        replace(workload, rank=rank, device_id=rank % _DEVICES_PER_HOST) for rank in range(ranks)
    ]
    return _write(Path(folder), workload, members)


def _write(folder: Path, workload: Workload, members: list[Workload]) -> list[Truth]:
    program = Program(workload)
    writers = [_CaptureWriter(folder, program, Process(each, len(members))) for each in members]
    for chunk in simulate(program, [each.rank for each in members]):
        for writer, passes in zip(writers, chunk, strict=True):
            writer.write(passes)
    return [writer.close() for writer in writers]


class _CaptureWriter:
    def __init__(self, folder: Path, program: Program, process: Process) -> None:
        workload, path = process.workload, folder / process.folder_name
        self._program, self._process = program, process
        self._counter = TaskCounter(program)
        self._host = HostWriter(path / "host" / "data", program, process)
        self._device = DeviceWriter(path / f"device_{workload.device_id}/data", program, process)
        self._truth = Truth(path, workload.steps)
        self._duration_ns = 0
        if workload.graph:
            self._host.write_load(workload.graph, self._counter.number(program.in_graph[None]))

    def write(self, passes: Passes) -> None:
        ids = self._counter.number(passes.happens)
        self._host.write(passes, ids)
        self._device.write(passes, ids)
        self._add_to_truth(passes)
        self._duration_ns = int(passes.host.max())

    def close(self) -> Truth:
        self._host.close()
        self._device.close()
        write_metadata(self._truth.path, self._process, self._duration_ns + 1_000_000)
        return replace(self._truth, api_calls=self._host.api_calls, stamps=self._host.stamps)

    def _add_to_truth(self, passes: Passes) -> None:
        program, truth = self._program, self._truth
        is_op = passes.happens & program.is_op
        margin = SUBTASK_MARGIN_NS * (program.is_mix | program.is_collective)
        start, end = passes.start + margin, passes.end - margin
        truth.ops += int(is_op.sum())
        truth.collectives += int((is_op & program.is_collective).sum())
        truth.op_time_ns += int((end - start).sum(where=is_op))
        first_start = start.min(axis=1, where=is_op, initial=end.max())
        truth.passes += self._spans(first_start, end.max(axis=1, where=is_op, initial=0))
        for steps, model in ((truth.user_steps, NO_ID), (truth.model_steps, MODEL_ID)):
            is_start, is_end = (
                (program.tag == tag) & (program.tag_model == model)
                for tag in (STEP_START, STEP_END)
            )
            steps += self._spans(end[:, is_start].ravel(), end[:, is_end].ravel())

    def _spans(self, start: Ints, end: Ints) -> list[Span]:
        spans = np.stack([start, end], axis=1) + self._process.start_ns
        return [(first, last) for first, last in spans.tolist()]
