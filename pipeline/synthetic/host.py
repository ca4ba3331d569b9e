"""The files in host/data: calls, submitted tasks, and the loading of a graph."""

from pathlib import Path
from typing import Any

import numpy as np

from pipeline.columnar.column import Bools, Ints
from pipeline.formats.layout import Records
from pipeline.formats.msprof.host import calls, graphs, stamps, tracks
from pipeline.formats.msprof.host.header import (
    ACL_LEVEL,
    HCCL_LEVEL,
    MAGIC,
    MODEL_LEVEL,
    NODE_LEVEL,
    RUNTIME_LEVEL,
)
from pipeline.synthetic.descriptions import Descriptions
from pipeline.synthetic.files import SliceWriter, in_time_order, records
from pipeline.synthetic.metadata import Process, host_ticks
from pipeline.synthetic.names import Names
from pipeline.synthetic.program import EXECUTE_CALL, MODEL_ID, STEP_CALL, Program, Task
from pipeline.synthetic.stamps import stamp_records
from pipeline.synthetic.task_ids import FLIP_TASK_ID, TaskIds
from pipeline.synthetic.timeline import Moment, Passes, load_moments

_TRACK_TYPE, _EXPAND_TYPE, _TRACK_LENGTH = 802, 804, 24
_CALL_STARTS = [Moment.QUERY_START, Moment.KERNEL_START, Moment.NODE_START, Moment.CALL_START]
_CALL_ENDS = [Moment.QUERY_END, Moment.KERNEL_END, Moment.NODE_END, Moment.CALL_END]
_NO_CALL = (0, 0, 0)


class HostWriter:
    def __init__(self, folder: Path, program: Program, process: Process) -> None:
        self.api_calls = self.stamps = 0
        self._files, self._program, self._process = SliceWriter(folder), program, process
        self._names = names = Names()
        self._descriptions = Descriptions(program, process, names)
        self._calls = program.column(self._calls_of, np.uint64)
        self._track_type = program.column(
            lambda task: names.type(RUNTIME_LEVEL, task.track_type) if task.track_type else 0
        )
        self._kernel = self._descriptions.name * ~program.is_collective
        spec = self._records(
            tracks.EXPAND_SPEC, level=RUNTIME_LEVEL, type=_EXPAND_TYPE, time=host_ticks(0)
        )
        spec["is_expanded"] = 1
        self._files.append(f"unaging.{tracks.EXPAND_KIND}", spec)

    def write_load(self, name: str, ids: TaskIds) -> None:
        """A static graph describes its tasks once, inside the ModelLoad span."""
        ticks = host_ticks(load_moments(self._program))
        self._write_tasks("unaging", self._program.in_graph[None], ticks, ids, np.array([1]))
        start, end = ticks.min() - 1000, ticks.max() + 1000
        self._write_model_spans("unaging", "ModelLoad", np.array([[start, end]]), np.array([0]))
        model_name = self._records(
            graphs.MODEL_NAME,
            level=MODEL_LEVEL,
            time=end - 1,
            name=self._names.hash(name),
            graph_id=MODEL_ID,
            model=MODEL_ID,
        )
        self._files.append(f"unaging.{graphs.MODEL_NAME_KIND}", model_name)

    def write(self, passes: Passes, ids: TaskIds) -> None:
        ticks = host_ticks(passes.host)
        is_launched = passes.happens & ~self._program.in_graph
        self._write_tasks("aging", is_launched, ticks, ids, passes.steps)
        if self._program.workload.graph:
            execute = ticks[:, self._program.column(lambda task: task.call == EXECUTE_CALL)]
            spans = execute[:, 0, [Moment.NODE_START, Moment.NODE_END]]
            self._write_model_spans("aging", "ModelExecute", spans, passes.steps)
        ranges = stamp_records(self._program, self._process, self._names, passes, ticks)
        self._files.append(f"aging.{stamps.KIND}", ranges)
        self.stamps += len(ranges)

    def close(self) -> None:
        self._names.write(self._files.folder)
        self._files.close()

    def _calls_of(self, task: Task) -> list[tuple[int, int, int]]:
        """Level, type and item of the task's four possible calls, in the order that they end."""

        def call(level: int, name: str, item: int = 0) -> tuple[int, int, int]:
            return level, self._names.type(level, name), item

        query = inner = node = outer = _NO_CALL
        if task.call == STEP_CALL:
            outer = call(NODE_LEVEL, STEP_CALL, task.tag or 0)
        elif task.call and not task.in_graph:
            outer = call(ACL_LEVEL, task.call)
        if task.op:
            node = call(NODE_LEVEL, "launch", self._names.hash(task.op.name))
            if task.core == "COMMUNICATION":
                inner = call(HCCL_LEVEL, "master", self._names.hash(task.op.name))
            elif not task.in_graph:
                query = call(ACL_LEVEL, "aclrtGetStreamAttribute")
                inner = call(ACL_LEVEL, "aclrtLaunchKernelWithHostArgs")
        return [query, inner, node, outer]

    def _write_tasks(self, age: str, where: Bools, ticks: Ints, ids: TaskIds, steps: Ints) -> None:
        level, call_type, item = np.moveaxis(self._calls, 2, 0)
        made = self._records(
            calls.CALL,
            where[..., None] & (level > 0),
            level=level,
            type=call_type,
            time=ticks[..., _CALL_STARTS],
            end=ticks[..., _CALL_ENDS],
            item=item,
        )
        self._files.append(f"{age}.{calls.KIND}", made)
        self.api_calls += len(made)

        submit = ticks[..., Moment.SUBMIT]
        track = {
            "level": RUNTIME_LEVEL,
            "type": _TRACK_TYPE,
            "length": _TRACK_LENGTH,
            "device": self._process.workload.device_id,
            "stream": self._program.stream,
            "flip_number": ids.flip_number,
        }
        tasks = {"task": ids.task, "task_type": self._track_type, "kernel": self._kernel}
        flips = {"task": FLIP_TASK_ID, "task_type": tracks.FLIP}
        is_submitted = where & self._program.is_on_device
        submitted = in_time_order(
            self._records(tracks.TRACK, is_submitted, time=submit, **track, **tasks),
            self._records(tracks.TRACK, ids.follows_flip, time=submit - 1, **track, **flips),
        )
        self._files.append(f"{age}.{tracks.KIND}", submitted)
        for kind, described in self._descriptions.records(where, ticks, steps):
            self._files.append(f"{age}.{kind}", described)

    def _write_model_spans(self, age: str, name: str, spans: Ints, requests: Ints) -> None:
        events = self._records(
            calls.CALL,
            np.full(spans.shape, True),
            level=MODEL_LEVEL,
            type=self._names.type(MODEL_LEVEL, name),
            request=requests[:, None],
            time=spans,
            end=calls.EVENT_MARK,
            item=MODEL_ID,
        )
        self._files.append(f"{age}.{calls.KIND}", events)
        self.api_calls += len(spans)

    def _records(
        self, record: np.dtype[np.void], where: Bools | None = None, **columns: Any
    ) -> Records:
        where = np.array([True]) if where is None else where
        return records(record, where, magic=MAGIC, thread=self._process.id, **columns)
