"""The host records that describe an op: its type, tensors, contexts and communication."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.column import Bools, Ints
from pipeline.formats.layout import Records
from pipeline.formats.msprof.host import hccl, nodes, tensors
from pipeline.formats.msprof.host.header import HCCL_LEVEL, MAGIC, NODE_LEVEL
from pipeline.synthetic.files import in_time_order, records
from pipeline.synthetic.llm import SEQUENCE, Op
from pipeline.synthetic.metadata import CUBE_CORES, VECTOR_CORES, Process
from pipeline.synthetic.names import Names
from pipeline.synthetic.program import Program
from pipeline.synthetic.timeline import Moment

MIX_BLOCKS, MIX_RATIO = 4, 2
BLOCK_WORDS = {
    "AI_CORE": CUBE_CORES,
    "AI_VECTOR_CORE": VECTOR_CORES,
    "MIX_AIC": MIX_RATIO << 16 | MIX_BLOCKS,
}

_TASK_TYPES = {name: code for code, name in nodes.TASK_TYPES.items()}
_BASIC_TYPE, _TENSOR_TYPE, _CONTEXT_TYPE, _HCCL_OP_TYPE, _HCCL_TASK_TYPE = 0, 1, 4, 10, 0
_FORMAT_ND, _TENSOR_BF16, _HCCL_BF16, _LINK_HCCS = 2, 27, 11, 1
_FIRST_LENGTH, _LONGEST_GROWTH = 128, 32_768
_COLLECTIVE_ELEMENTS = 896 * 1024


class Descriptions:
    def __init__(self, program: Program, process: Process, names: Names) -> None:
        self._program, self._process, self._names = program, process, names
        self._records = partial(records, magic=MAGIC, thread=process.id)
        column = program.column
        self.name = column(lambda task: names.hash(task.op.name) if task.op else 0, np.uint64)
        self._basic = {
            "op_type": column(lambda task: names.hash(task.op.op_type) if task.op else 0, "u8"),
            "op_task_type": column(lambda task: _TASK_TYPES.get(task.core or "", 0)),
            "op_blocks": column(lambda task: BLOCK_WORDS.get(task.core or "", 0)),
        }
        pieces = [
            (place, *piece)
            for place, task in enumerate(program.tasks)
            if task.op
            for piece in _tensor_pieces(task.op)
        ]
        self._piece_task, self._piece_count, self._piece_slots = map(
            np.array, zip(*pieces, strict=True)
        )

    def records(self, where: Bools, ticks: Ints, steps: Ints) -> Iterator[tuple[str, Records]]:
        """Each kind of file, and its records for the tasks in `where`."""
        program = self._program
        in_node = ticks[..., Moment.NODE_START] + 1
        in_hccl = ticks[..., Moment.KERNEL_START] + 1
        is_collective = where & program.is_collective

        context = partial(self._records, nodes.CONTEXT_INFO, type=_CONTEXT_TYPE, name=self.name)
        of_mix = context(where & program.is_mix, level=NODE_LEVEL, time=in_node, count=1)
        of_collectives = context(is_collective, level=HCCL_LEVEL, time=in_hccl, count=2)
        of_collectives["contexts"][:, 1] = 1
        yield nodes.CONTEXT_KIND, in_time_order(of_mix, of_collectives)
        if program.workload.collectives:
            yield from self._communication(is_collective, in_node, in_hccl)
        if program.workload.level > 0:
            node = {"level": NODE_LEVEL, "type": _BASIC_TYPE, "time": in_node, "name": self.name}
            basic = self._records(nodes.BASIC_INFO, where & program.is_op, **node, **self._basic)
            yield nodes.BASIC_KIND, basic
            yield tensors.KIND, self._tensors(where, in_node, steps)

    def _tensors(self, where: Bools, time: Ints, steps: Ints) -> Records:
        growth = (steps - 1) % _LONGEST_GROWTH * self._program.workload.growing_sequence
        length = (_FIRST_LENGTH + growth).astype(np.int32)[:, None, None, None]
        return self._records(
            tensors.TENSOR_INFO,
            where[:, self._piece_task],
            level=NODE_LEVEL,
            type=_TENSOR_TYPE,
            time=time[:, self._piece_task],
            name=self.name[self._piece_task],
            count=self._piece_count,
            slots=np.where(self._piece_slots == SEQUENCE, length, self._piece_slots),
        )

    def _communication(
        self, where: Bools, in_node: Ints, in_hccl: Ints
    ) -> Iterator[tuple[str, Records]]:
        """A collective has two sub-tasks: it waits for the other ranks, then transfers."""
        names, rank = self._names, self._process.workload.rank or 0
        rank_count = max(self._process.rank_count, rank + 1)
        shared = {"group": names.hash("synthetic_world_group"), "data_type": _HCCL_BF16}
        ops = self._records(
            hccl.OP_INFO,
            where,
            level=NODE_LEVEL,
            type=_HCCL_OP_TYPE,
            time=in_node,
            algorithm=names.hash("MESH-RING"),
            element_count=_COLLECTIVE_ELEMENTS,
            **shared,
        )
        yield hccl.OP_KIND, ops
        subtasks = self._records(
            hccl.TASK_INFO,
            np.stack([where, where], axis=2),
            level=HCCL_LEVEL,
            type=_HCCL_TASK_TYPE,
            time=in_hccl[..., None],
            name=np.array([names.hash("Notify_Wait"), names.hash("Memcpy")], np.uint64),
            context=[0, 1],
            size_bytes=[0, 2 * _COLLECTIVE_ELEMENTS],
            local_rank=rank,
            remote_rank=(rank + 1) % rank_count,
            rank_count=rank_count,
            link_type=_LINK_HCCS,
            **shared,
        )
        yield hccl.TASK_KIND, subtasks


def _tensor_pieces(op: Op) -> Iterator[tuple[int, NDArray[np.int32]]]:
    """The number of used slots, and the slots, of each record that the op's tensors take."""
    words = [
        (direction, _FORMAT_ND, _TENSOR_BF16, *shape)
        for direction, shapes in enumerate((op.inputs, op.outputs))
        for shape in shapes
    ]
    for first in range(0, len(words), tensors.SLOTS):
        piece = words[first : first + tensors.SLOTS]
        slots = np.zeros((tensors.SLOTS, tensors.SLOT_WORDS), np.int32)
        for slot, tensor in zip(slots, piece, strict=False):
            slot[: len(tensor)] = tensor
        yield len(piece), slots
