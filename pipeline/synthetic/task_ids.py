"""The 16-bit ids that each stream gives its tasks, and the flips that say when they wrap."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.column import Bools, Ints
from pipeline.synthetic.program import Program

LAST_TASK_ID = 65534
FLIP_TASK_ID = 0


@dataclass(frozen=True)
class TaskIds:
    """Where `follows_flip`, a flip with that `flip_number` comes just before."""

    task: Ints
    flip_number: Ints
    follows_flip: Bools

    @staticmethod
    def after(count: Ints) -> "TaskIds":
        """The ids of tasks that have `count` others before them on their stream."""
        flip_number, place = np.divmod(count, LAST_TASK_ID)
        return TaskIds(place + 1, flip_number, (place == 0) & (flip_number > 0))


def pack_ids(stream: NDArray[Any], task: Ints, is_mix: Bools) -> dict[str, Ints]:
    """The device's two id words. A MIX task has them swapped, and a top bit set to say so."""
    return {
        "stream_word": np.where(is_mix, task | 0x8000, stream),
        "task_word": np.where(is_mix, task & 0x8000 | stream, task),
    }


class TaskCounter:
    def __init__(self, program: Program) -> None:
        self._program = program
        streams = np.unique(program.stream[~program.in_graph]).tolist()
        self._issued = dict.fromkeys(streams, program.workload.first_task_id - 1)
        if program.in_graph.sum() > LAST_TASK_ID:
            raise ValueError(f"A graph can have {LAST_TASK_ID} tasks at most; use fewer layers")

    def number(self, happens: Bools) -> TaskIds:
        """A graph's tasks keep their ids in every replay. Other tasks take the next ones."""
        program = self._program
        count = np.tile(program.in_graph.cumsum() - 1, (len(happens), 1))
        is_launched = happens & program.is_on_device & ~program.in_graph
        for stream, issued in self._issued.items():
            on_stream = is_launched & (program.stream == stream)
            self._issued[stream] += int(on_stream.sum())
            count[on_stream] = np.arange(issued, self._issued[stream])
        return TaskIds.after(count)
