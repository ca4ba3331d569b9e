"""The model or ACL graph that each launch belongs to."""

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import Bools, Ints, ints, take
from pipeline.decoded import NONE
from pipeline.formats.msprof.host import graphs
from pipeline.formats.msprof.host.calls import MODEL_LOAD_TYPE
from pipeline.formats.msprof.host.header import MODEL_LEVEL, NO_ID, HostFiles
from pipeline.formats.msprof.host.nodes import BASIC_FIELDS
from pipeline.formats.msprof.host.tensors import TensorLists
from pipeline.formats.msprof.join.kind_numbers import Reference
from pipeline.formats.msprof.join.owners import enclosing
from pipeline.formats.msprof.join.threads import HostPart

_TASK = ["device", "stream", "task"]


class LaunchModels:
    def __init__(self, files: HostFiles, tensors: TensorLists) -> None:
        self._graph_streams = graphs.read_graph_streams(files)
        self._graph_ops = graphs.read_graph_ops(files, tensors)

    def of(self, part: HostPart) -> Arrays:
        """The model whose call the launch lies in, or else the graph that its stream captures."""
        calls, tracks = part.calls_at(MODEL_LEVEL), part.tracks
        (call,) = enclosing(calls, tracks)
        model = take(np.where(calls["item"] < NO_ID, ints(calls["item"]), NONE), call, NONE)
        is_aclgraph = np.zeros(len(tracks), np.bool_)
        if self._graph_streams is not None:
            graph = _capturing_graphs(tracks, self._graph_streams)
            is_aclgraph = (model == NONE) & (graph != NONE)
            model[is_aclgraph] = graph[is_aclgraph]
        is_loaded = take(calls["type"] == MODEL_LOAD_TYPE, call, False) | tracks["is_unaging"]
        return Arrays(model=model, is_aclgraph=is_aclgraph, is_replayed=is_loaded | is_aclgraph)

    def captured_ops(self, tracks: Arrays, models: Arrays, is_nameless: Bools) -> list[Reference]:
        """What describes the launches of graphs captured before profiling, which lie in no node."""
        if self._graph_ops is None:
            return []
        keys = tracks.select(*_TASK, graph=models["model"]).frame()
        # A launch whose graph is unknown takes the last record for its task.
        candidates = pl.concat(
            self._graph_ops.select(*_TASK, graph=graph, row=pl.int_range(pl.len()))
            for graph in (pl.col("model"), pl.lit(NONE, pl.Int64))
        ).unique(keys.columns, keep="last")
        row = keys.join(candidates, keys.columns, "left", maintain_order="left")["row"]
        records = self._graph_ops.select(
            *("model", "attributes", "tensors", *BASIC_FIELDS),
            **dict.fromkeys(("is_described", "is_aclgraph", "is_static"), True),
        )
        applies = is_nameless & models["is_replayed"]
        return [Reference(Arrays.of(records), np.where(applies, ints(row.fill_null(NONE)), NONE))]


def _capturing_graphs(tracks: Arrays, streams: pl.DataFrame) -> Ints:
    is_alive = pl.col("until").is_null() | (pl.col("time") < pl.col("until"))
    return ints(
        tracks.select("device", "stream", "time")
        .frame()
        .with_row_index()
        .sort("time")
        .join_asof(streams, on="time", by=["device", "stream"], check_sortedness=False)
        .sort("index")
        .select(pl.when(is_alive).then("model"))
        .to_series()
        .fill_null(NONE)
    )
