"""Launches: each task_track with what the calls around it say about its task.

Launches that are alike in all but their ids and times share a *kind*. Only a narrow row is kept for
each launch, and the rules that name an op run once for each kind.
"""

from collections import defaultdict

import numpy as np

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.column import Array, Ints, take
from pipeline.columnar.groups import distinct_values, last_row_of, starts_run
from pipeline.columnar.keys import is_sorted, pack, stable_order
from pipeline.decoded import NONE
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host.hccl import MASTER_TYPE
from pipeline.formats.msprof.host.header import HCCL_LEVEL, NODE_LEVEL
from pipeline.formats.msprof.host.nodes import BASIC_FIELDS
from pipeline.formats.msprof.host.tensors import TensorLists
from pipeline.formats.msprof.join.collectives import CollectiveLaunches
from pipeline.formats.msprof.join.kind_numbers import KindNumbers, Reference
from pipeline.formats.msprof.join.launch_models import LaunchModels
from pipeline.formats.msprof.join.owners import Owners
from pipeline.formats.msprof.join.threads import HostPart

STRAY_DESCRIPTIONS = Finding(
    "stray_descriptions",
    "info",
    "Op descriptions that lie in no launch call, as when profiling began during one, were left out",
)

_LAUNCH_COLUMNS = ("time", "stream", "task", "thread", "call_id", "kind")


class Launches:
    def __init__(self, context: Context, tensors: TensorLists) -> None:
        self._findings = context.decoded.findings
        self._tensors = tensors
        self._models = LaunchModels(context.host, tensors)
        self._columns: dict[int, dict[str, list[Array]]] = {}
        self.flips: list[Arrays] = []
        self.numbers = KindNumbers()
        self.collectives = CollectiveLaunches()

    @property
    def device_ids(self) -> set[int]:
        return set(self._columns)

    def flips_of(self, device_id: int) -> Arrays:
        flips = concat(self.flips)
        return flips.filter(flips["device"] == device_id)

    def pop(self, device_id: int) -> Arrays:
        """A device's launches in time order, a column at a time so that memory is not doubled."""
        chunks = self._columns.pop(device_id, None)
        if chunks is None:
            return Arrays({name: np.empty(0, np.int64) for name in _LAUNCH_COLUMNS})
        columns = {name: np.concatenate(chunks.pop(name)) for name in _LAUNCH_COLUMNS}
        if not is_sorted(columns["time"]):
            order = stable_order(*pack([columns["time"]]))
            for name in _LAUNCH_COLUMNS:
                columns[name] = columns[name].take(order)
        return Arrays(columns)

    def add(self, part: HostPart) -> None:
        tracks = part.tracks
        nodes = Owners(
            part, NODE_LEVEL, "basic_info", "attributes", "tensors", "contexts", "hccl_ops"
        )
        hccl = Owners(part, HCCL_LEVEL, "contexts", "hccl_tasks")
        call_id = nodes.of_launch("call_id", NONE)
        (bare,) = np.nonzero(nodes.launch < 0)
        call_id[bare] = take(part.calls["call_id"], part.forest.innermost(among=bare), NONE)

        models, node_name = self._models.of(part), nodes.of_launch("item")
        own = tracks.select("device", "task_type", "kernel", "blocks").with_columns(
            **models.columns,
            node_name=node_name,
            is_hccl=hccl.launch >= 0,
            is_master=hccl.of_launch("type") == MASTER_TYPE,
        )
        references = [
            *self._descriptions(part, nodes),
            _contexts(part.contexts, nodes, hccl),
            *self._models.captured_ops(tracks, models, is_nameless=node_name == 0),
        ]
        launches = tracks.with_columns(call_id=call_id, kind=self.numbers.of(own, references))
        if len(hccl.calls):
            self.collectives.add(part, nodes, hccl, launches)
        for device_id in distinct_values(tracks["device"]).tolist():
            rows = launches.select(*_LAUNCH_COLUMNS).filter(tracks["device"] == device_id)
            chunks = self._columns.setdefault(device_id, defaultdict(list))
            for name, values in rows.columns.items():
                chunks[name].append(values.copy())  # A view could keep a whole block alive.

    def _descriptions(self, part: HostPart, nodes: Owners) -> list[Reference]:
        """What the records in each launch's node say of its op."""
        for kind in ("basic_info", "attributes"):
            self._findings.add(STRAY_DESCRIPTIONS, np.count_nonzero(nodes.of[kind] < 0))
        is_described = np.ones(len(part.basic_info), np.bool_)
        basic = part.basic_info.select(*BASIC_FIELDS, "is_static", is_described=is_described)
        owner, lists = self._tensor_lists(part.tensors, nodes)
        return [
            Reference(basic, nodes.last_beside_launch(nodes.of["basic_info"])),
            Reference(
                part.attributes.select("attributes"),
                nodes.last_beside_launch(nodes.of["attributes"]),
            ),
            Reference(Arrays(tensors=lists), nodes.last_beside_launch(owner)),
        ]

    def _tensor_lists(self, records: Arrays, nodes: Owners) -> tuple[Ints, Array]:
        """Nodes, and their tensors: those of the last record and of those that it continues."""
        owner, time, name = nodes.of["tensors"], records["time"], records["name"]
        last = take(last_row_of(owner, len(nodes.calls)), owner, NONE)
        (rows,) = np.nonzero((owner >= 0) & (time == time[last]) & (name == name[last]))
        if not len(rows):
            return rows, np.empty(0, np.uint64)
        rows = rows[stable_order(owner[rows])]
        owner = owner[rows]
        return owner[starts_run(owner)], self._tensors.add_lists(owner, records["piece"][rows])


def _contexts(records: Arrays, nodes: Owners, hccl: Owners) -> Reference:
    """The range of sub-task contexts, from the record in the launch's HCCL call or in its node."""
    is_hccl = records["level"] == HCCL_LEVEL
    row = nodes.last_beside_launch(np.where(is_hccl, NONE, nodes.of["contexts"]))
    if len(hccl.calls):
        of_hccl = hccl.last_beside_launch(np.where(is_hccl, hccl.of["contexts"], NONE))
        row = np.where(hccl.launch >= 0, of_hccl, row)
    has_contexts = records["first_context"] != NONE
    return Reference(
        records.select("first_context", "last_context", has_contexts=has_contexts), row
    )
