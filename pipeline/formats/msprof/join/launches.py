"""Launches: each task_track with what the calls around it say about its task.

Launches that are alike in all but their ids and times share a *kind*. Only a narrow row is kept for
each launch, and the rules that name an op run once for each kind.
"""

from collections import defaultdict
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.columnar.keys import (
    Ints,
    factorized,
    ints,
    last_row_of,
    stable_order,
    starts_run,
    take,
)
from pipeline.decoded import NONE
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host import graphs
from pipeline.formats.msprof.host.calls import MODEL_LOAD_TYPE
from pipeline.formats.msprof.host.hccl import MASTER_TYPE
from pipeline.formats.msprof.host.header import HCCL_LEVEL, MODEL_LEVEL, NO_ID, NODE_LEVEL
from pipeline.formats.msprof.host.nodes import BASIC_FIELDS
from pipeline.formats.msprof.host.tensors import TensorLists
from pipeline.formats.msprof.host.tracks import FLIP
from pipeline.formats.msprof.join.collectives import CollectiveLaunches
from pipeline.formats.msprof.join.threads import HostPart, enclosing

STRAY_DESCRIPTIONS = Finding(
    "stray_descriptions",
    "info",
    "Op descriptions that lie in no launch call, as when profiling began during one, were left out",
)

Columns = dict[str, NDArray[Any]]


class Launches:
    def __init__(self, context: Context, tensors: TensorLists) -> None:
        self._context = context
        self._tensors = tensors
        self._graph_streams = graphs.read_graph_streams(context.host)
        self._graph_ops = graphs.read_graph_ops(context.host, tensors)
        self._kinds: list[pl.DataFrame] = []
        self._kind_hashes = pl.Series(dtype=pl.UInt64)
        self._flips: list[pl.DataFrame] = []
        self._columns: dict[int, dict[str, list[NDArray[Any]]]] = {}
        self.collectives = CollectiveLaunches()

    @property
    def device_ids(self) -> set[int]:
        return set(self._columns)

    def kinds(self) -> pl.DataFrame:
        """Row i describes kind i. A hash of 0 and an id of -1 mean that there is none."""
        return pl.concat(self._kinds)

    def flips(self, device_id: int) -> pl.DataFrame:
        return pl.concat(self._flips).filter(pl.col("device") == device_id)

    def pop(self, device_id: int) -> Columns:
        """A device's launches in time order, a column at a time so that memory is not doubled."""
        chunks = self._columns.pop(device_id, None)
        if chunks is None:
            return {name: np.empty(0, np.int64) for name in _LAUNCH_COLUMNS}
        time = np.concatenate(chunks["time"])
        order = stable_order(time - time.min())
        del time
        return {name: np.concatenate(chunks.pop(name))[order] for name in _LAUNCH_COLUMNS}

    def add(self, part: HostPart) -> None:
        is_flip = pl.col("task_type") == FLIP
        flips = part.tracks.filter(is_flip).select(
            "device", "stream", "task", "flip_number", "time"
        )
        self._flips.append(flips)
        tracks = part.tracks.filter(~is_flip) if len(flips) else part.tracks
        nodes, hccl_calls = part.calls_at(NODE_LEVEL), part.calls_at(HCCL_LEVEL)
        node, hccl_call = enclosing(nodes, tracks), enclosing(hccl_calls, tracks)

        call_id = take(nodes["call_id"], node, NONE)
        (bare,) = np.nonzero(node < 0)
        call_id[bare] = take(part.calls["call_id"], enclosing(part.calls, tracks[bare]), NONE)

        kinds = tracks.select("device", "task_type", "kernel", "blocks").with_columns(
            **self._model_columns(part, tracks),
            **self._node_columns(part, nodes, node),
            **_context_columns(part, nodes, node, hccl_calls, hccl_call),
            is_hccl=pl.Series(hccl_call >= 0),
            is_master=pl.Series(take(hccl_calls["type"], hccl_call) == MASTER_TYPE),
        )
        kinds = self._with_graph_ops(kinds, tracks)
        launches = tracks.select("device", "time", "stream", "task", "thread").with_columns(
            call_id=pl.Series(call_id), kind=self._kind_numbers(kinds)
        )
        if len(hccl_calls):
            self.collectives.add(part, nodes, node, hccl_calls, hccl_call, launches)
        for (device_id,), rows in launches.partition_by("device", as_dict=True).items():
            chunks = self._columns.setdefault(device_id, defaultdict(list))
            for name in _LAUNCH_COLUMNS:
                chunks[name].append(rows[name].to_numpy().copy())

    def _kind_numbers(self, kinds: pl.DataFrame) -> pl.Series:
        """Kinds are numbered in the order of their first launch."""
        hashes, codes = factorized(kinds.hash_rows())
        first = np.full(len(hashes), len(codes))
        np.minimum.at(first, codes, np.arange(len(codes)))
        order = np.argsort(first)
        met = pl.Series(hashes[order])
        is_new = ~met.is_in(self._kind_hashes.implode())
        self._kinds.append(kinds[first[order]].filter(is_new))
        self._kind_hashes.append(met.filter(is_new))
        numbers = pl.Series(np.arange(len(self._kind_hashes), dtype=np.int32))
        own = pl.Series(hashes).replace_strict(self._kind_hashes, numbers, return_dtype=pl.Int32)
        return pl.Series(own.to_numpy().take(codes))

    def _model_columns(self, part: HostPart, tracks: pl.DataFrame) -> dict[str, pl.Series]:
        """The model whose call the launch lies in, or else the graph that its stream captures."""
        calls = part.calls_at(MODEL_LEVEL)
        call = enclosing(calls, tracks)
        model = take(calls["item"], call, NO_ID).astype(np.int64)
        model[(model >= NO_ID) | (model < 0)] = NONE
        is_aclgraph = np.zeros(len(tracks), np.bool_)
        if len(self._graph_streams):
            graph = ints(self._capturing_graphs(tracks))
            is_aclgraph = (model == NONE) & (graph != NONE)
            model[is_aclgraph] = graph[is_aclgraph]
        is_loaded = (take(calls["type"], call) == MODEL_LOAD_TYPE) | tracks["is_unaging"].to_numpy()
        return {
            "model": pl.Series(model),
            "is_aclgraph": pl.Series(is_aclgraph),
            "is_replayed": pl.Series(is_loaded | is_aclgraph),
        }

    def _capturing_graphs(self, tracks: pl.DataFrame) -> pl.Series:
        return (
            tracks.select("device", "stream", "time")
            .with_row_index()
            .sort("time")
            .join_asof(
                self._graph_streams, on="time", by=["device", "stream"], check_sortedness=False
            )
            .sort("index")
            .select(
                pl.when(pl.col("until").is_null() | (pl.col("time") < pl.col("until"))).then(
                    "model"
                )
            )
            .to_series()
            .fill_null(NONE)
        )

    def _node_columns(
        self, part: HostPart, nodes: pl.DataFrame, node: Ints
    ) -> dict[str, pl.Series]:
        basic = self._attached(part.basic_info, nodes, node)
        attributes = self._attached(part.attributes, nodes, node)
        columns = {
            "node_name": take(nodes["item"], node),
            "is_described": basic >= 0,
            **{name: take(part.basic_info[name], basic) for name in (*BASIC_FIELDS, "is_static")},
            "attributes": take(part.attributes["attributes"], attributes),
            "tensors": take(self._tensor_lists(part.tensors, nodes), node),
        }
        return {name: pl.Series(values) for name, values in columns.items()}

    def _attached(self, records: pl.DataFrame, nodes: pl.DataFrame, node: Ints) -> Ints:
        """For each launch, the last of the records that lie in its node, or -1."""
        owner = enclosing(nodes, records)
        self._context.decoded.findings.add(STRAY_DESCRIPTIONS, (owner < 0).sum())
        return take(last_row_of(owner, len(nodes)), node, NONE)

    def _tensor_lists(self, records: pl.DataFrame, nodes: pl.DataFrame) -> NDArray[np.uint64]:
        """Each node's tensors: those of its last record, and of the records that it continues."""
        lists = np.zeros(len(nodes), np.uint64)
        owner = enclosing(nodes, records)
        last = take(last_row_of(owner, len(nodes)), owner, NONE)
        time, name = records["time"].to_numpy(), records["name"].to_numpy()
        (rows,) = np.nonzero((owner >= 0) & (time == time[last]) & (name == name[last]))
        if len(rows):
            rows = rows[stable_order(owner[rows])]
            pieces = records["piece"].to_numpy()[rows]
            lists[owner[rows[starts_run(owner[rows])]]] = self._tensors.add_lists(
                owner[rows], pieces
            )
        return lists

    def _with_graph_ops(self, kinds: pl.DataFrame, tracks: pl.DataFrame) -> pl.DataFrame:
        """Describe the launches of graphs captured before profiling, which lie in no node."""
        if self._graph_ops is None:
            return kinds
        ids = ["device", "stream", "task"]
        keys = tracks.select(ids).with_columns(graph=kinds["model"])
        # A launch whose graph is unknown takes the last record for its task.
        candidates = pl.concat(
            self._graph_ops.with_columns(graph=graph)
            for graph in (pl.col("model"), pl.lit(NONE, pl.Int64))
        ).unique([*ids, "graph"], keep="last")
        found = keys.join(candidates, [*ids, "graph"], "left", maintain_order="left")
        applies = found["name"].is_not_null() & (kinds["node_name"] == 0)
        applies &= kinds["is_replayed"]
        found = found.with_columns(is_described=True, is_aclgraph=True, is_static=True)
        return kinds.with_columns(
            found[name].zip_with(applies, kinds[name]) for name in found.columns if name in kinds
        )


_LAUNCH_COLUMNS = ("time", "stream", "task", "thread", "call_id", "kind")


def _context_columns(
    part: HostPart, nodes: pl.DataFrame, node: Ints, hccl_calls: pl.DataFrame, hccl_call: Ints
) -> dict[str, pl.Series]:
    """The range of sub-task contexts, from the record in the launch's HCCL call or in its node."""
    contexts = part.contexts
    is_hccl = contexts["level"].to_numpy() == HCCL_LEVEL
    of_node = last_row_of(np.where(is_hccl, NONE, enclosing(nodes, contexts)), len(nodes))
    of_hccl = last_row_of(np.where(is_hccl, enclosing(hccl_calls, contexts), NONE), len(hccl_calls))
    rows = np.where(hccl_call >= 0, take(of_hccl, hccl_call, NONE), take(of_node, node, NONE))
    return {
        name: pl.Series(take(contexts[name], rows, NONE))
        for name in ("first_context", "last_context")
    }
