"""The files in device_N/data: task logs, the step trace, flips and PMU counters."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.columnar.column import Bools, Ints
from pipeline.formats.layout import Records
from pipeline.formats.msprof.device import scheduler
from pipeline.formats.msprof.device.counter_records import COUNTER_RECORD
from pipeline.formats.msprof.device.task_logs import MAGIC, STARS_LOG, SUBTASK_START, TASK_START
from pipeline.synthetic.descriptions import BLOCK_WORDS, MIX_BLOCKS, MIX_RATIO
from pipeline.synthetic.files import SliceWriter, in_time_order, records
from pipeline.synthetic.metadata import CORE_MHZ, Process, device_ticks
from pipeline.synthetic.program import Program
from pipeline.synthetic.task_ids import FLIP_TASK_ID, TaskIds, pack_ids
from pipeline.synthetic.timeline import SUBTASK_MARGIN_NS, Passes

_QUEUE_ENTRY_TYPES = {
    "PROFILER_TRACE_EX": 3, "MODEL_EXECUTE": 3, "EVENT_RECORD": 4, "EVENT_WAIT": 5, "NOTIFY_WAIT": 7
}  # fmt: skip
_NOTIFY_WAIT, _MIX_AIC, _SDMA = 3, 6, 8
_FFTS_PLUS, _FFTS_AIV_ONLY = 4 << 13, 1 << 13
_TASK_COUNTERS, _BLOCK_COUNTERS = 40, 41
_SCHEDULER_HEADER = {"mode": 1, "magic": scheduler.SIZE}
_SHORTEST_WAIT_NS = 200
_CUBE_EVENTS_PER_CYCLE = np.array([0.41, 0.02, 0.22, 0.31, 0.63, 0.12, 0.02, 0.0004])
_VECTOR_EVENTS_PER_CYCLE = np.array([0.28, 0.0, 0.33, 0.0, 0.38, 0.14, 0.03, 0.0009])


class DeviceWriter:
    def __init__(self, folder: Path, program: Program, process: Process) -> None:
        self._files, self._program = SliceWriter(folder), program
        self._device_id = process.workload.device_id
        self._random = np.random.default_rng([process.workload.seed, process.workload.rank or 0])
        self._entry_type = program.column(
            lambda task: _QUEUE_ENTRY_TYPES.get(task.track_type or "", 0)
        )

    def write(self, passes: Passes, ids: TaskIds) -> None:
        words = pack_ids(self._program.stream, ids.task, self._program.is_mix)
        append_numbered(
            self._files, f"stars_soc.data.{self._device_id}", self._task_logs(passes, words)
        )
        self._files.append(f"{scheduler.KIND}.{self._device_id}", self._marks(passes, ids))
        if self._program.workload.pmu:
            append_numbered(
                self._files, f"ffts_profile.data.{self._device_id}", self._counters(passes, words)
            )

    def close(self) -> None:
        self._files.close()

    def _task_logs(self, passes: Passes, words: dict[str, Any]) -> Records:
        def pair(where: Bools, function: Any, start: Any, end: Any, **rest: int) -> list[Records]:
            log = partial(records, STARS_LOG, passes.happens & where, magic=MAGIC, **words, **rest)
            return [
                log(head=function, time=device_ticks(start)),
                log(head=function + 1, time=device_ticks(end)),
            ]

        def subtask(where: Bools, start: Any, end: Any, **rest: int) -> list[Records]:
            return pair(where, SUBTASK_START, start, end, ffts_word=_FFTS_PLUS, **rest)

        program = self._program
        start, end = passes.start + SUBTASK_MARGIN_NS, passes.end - SUBTASK_MARGIN_NS
        all_arrived = passes.end - passes.work + SUBTASK_MARGIN_NS + _SHORTEST_WAIT_NS
        head = TASK_START | self._entry_type << 10
        return in_time_order(
            *pair(program.is_on_device, head, passes.start, passes.end),
            *subtask(program.is_mix, start, end, subtask_type=_MIX_AIC),
            *subtask(program.is_collective, start, all_arrived, subtask_type=_NOTIFY_WAIT),
            *subtask(program.is_collective, all_arrived, end, subtask_type=_SDMA, context=1),
        )

    def _marks(self, passes: Passes, ids: TaskIds) -> Records:
        program = self._program
        steps = records(
            scheduler.STEP_MARK,
            passes.happens & (program.tag >= 0),
            record_tag=scheduler.STEP_TAG,
            time=device_ticks(passes.end),
            index=passes.steps[:, None],
            model=program.tag_model,
            task=ids.task,
            tag=program.tag,
            stream=program.stream,
            **_SCHEDULER_HEADER,
        )
        start = device_ticks(passes.start)
        flips = flip_records(ids.follows_flip, program.stream, ids.flip_number, start)
        return in_time_order(steps, flips)

    def _counters(self, passes: Passes, words: dict[str, Any]) -> Records:
        """A record for each kernel, and one for each block on the vector side of a MIX kernel."""
        program = self._program
        is_vector = program.column(lambda task: task.core == "AI_VECTOR_CORE")
        blocks = program.column(lambda task: BLOCK_WORDS.get(task.core or "", 0) & 0xFFFF)
        margin = SUBTASK_MARGIN_NS * program.is_mix + 100
        start, end = passes.start + margin, passes.end - margin
        cycles = (end - start) * CORE_MHZ / 1000 * self._random.uniform(0.8, 0.95, start.shape)
        events = cycles[..., None] * self._random.uniform(0.9, 1.1, (*start.shape, 8))
        rates = np.where(is_vector[:, None], _VECTOR_EVENTS_PER_CYCLE, _CUBE_EVENTS_PER_CYCLE)
        counted = partial(
            records,
            COUNTER_RECORD,
            magic=MAGIC,
            subtask_word=_MIX_AIC * program.is_mix,
            start=device_ticks(start),
            end=device_ticks(end),
            **words,
        )
        kernels = counted(
            passes.happens & program.is_op & ~program.is_collective,
            head=_TASK_COUNTERS,
            ffts_word=_FFTS_PLUS * program.is_mix + _FFTS_AIV_ONLY * is_vector,
            cycles=cycles * blocks,
            counters=events * rates * blocks[:, None],
        )
        vector_events = events * _VECTOR_EVENTS_PER_CYCLE
        vector_blocks = (
            counted(
                passes.happens & program.is_mix,
                head=_BLOCK_COUNTERS,
                ffts_word=_FFTS_PLUS | block << 1 | 1,
                block=block // MIX_RATIO,
                sub_block=block % MIX_RATIO,
                cycles=cycles,
                counters=vector_events,
            )
            for block in range(MIX_BLOCKS * MIX_RATIO)
        )
        return in_time_order(*vector_blocks, kernels, by="end")


def append_numbered(files: SliceWriter, name: str, new: Records) -> None:
    """Append records with sequence numbers that run on from the file's last."""
    sequence = (files.count(name) + np.arange(len(new))) % 16
    new["head"] = new["head"] & ~np.uint16(15 << 6) | sequence << 6
    files.append(name, new)


def flip_records(where: Bools, stream: Any, flip_number: Ints, task_start: Ints) -> Records:
    """A flip one tick before each of these tasks."""
    return records(
        scheduler.FLIP,
        where,
        record_tag=scheduler.FLIP_TAG,
        time=task_start - 1,
        stream=stream,
        flip_number=flip_number,
        task=FLIP_TASK_ID,
        **_SCHEDULER_HEADER,
    )
