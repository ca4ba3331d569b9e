"""Replays of ACL graphs as steps. Nothing marks them, but each runs its launches once, in order."""

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import take
from pipeline.diagnostics import Finding, Findings

PARTIAL_REPLAYS = Finding(
    "partial_replays", "info", "Replays of an ACL graph that lack some of their ops are not steps"
)

_CONTEXTS = 2**17
_TASK = ["model_id", "stream", "task"]
_EXTENT = pl.col("start_ns").min(), pl.col("end_ns").max(), pl.col("op_count").sum()


class Replays:
    def __init__(self, kinds: pl.DataFrame, launches: Arrays, is_damaged: bool) -> None:
        self._kinds, self._launches, self._is_damaged = kinds, launches, is_damaged
        self._seen: list[pl.DataFrame] = []
        self._passes: list[pl.DataFrame] = []

    def add(self, ops: Arrays) -> None:
        is_aclgraph = self._kinds["is_aclgraph"].to_numpy()
        if not is_aclgraph.any() or not len(ops := ops.filter(is_aclgraph.take(ops["kind"]))):
            return
        order = ops["launch"] * _CONTEXTS + ops["context"]
        pieces = ops.select(
            *("stream", "task", "context", "start_ns"),
            model_id=take(self._kinds["model"], ops["kind"]),
            end_ns=ops["start_ns"] + ops["duration_ns"],
            first=order,
            last=order,
            op_count=np.ones_like(order),
        ).frame()
        self._passes.append(_merge(pieces.drop("task", "context")))
        if self._is_damaged:
            self._seen.append(pieces.select(*_TASK, "context").unique())

    def steps(self, findings: Findings) -> pl.DataFrame:
        if not self._passes:
            return pl.DataFrame()
        col = pl.col
        middle = col("start_ns") + (col("end_ns") - col("start_ns")) // 2
        passes = _merge(pl.concat(self._passes)).with_columns(middle=middle).sort("middle")
        # A graph can use several streams. Their passes go with the nearest one of the busiest.
        main = passes.with_columns(load=col("op_count").sum().over("model_id", "stream"))
        main = main.filter(
            col("stream") == col("stream").sort_by("load", "stream").last().over("model_id")
        )
        replays = (
            passes.join_asof(
                main.select("model_id", "middle").with_row_index("replay"),
                on="middle",
                by="model_id",
                strategy="nearest",
                check_sortedness=False,
            )
            .group_by("model_id", "replay")
            .agg(*_EXTENT)
            .sort("start_ns")
        )
        if self._is_damaged:
            whole = replays.join(self._sizes(), ["model_id", "op_count"], maintain_order="left")
        else:
            place = pl.int_range(pl.len()).over("model_id")
            may_be_cut = (place == 0) | (place == pl.len().over("model_id") - 1)
            usual_count = col("op_count").quantile(0.5, "higher").over("model_id")
            whole = replays.filter(~may_be_cut | (col("op_count") == usual_count))
        findings.add(PARTIAL_REPLAYS, len(replays) - len(whole))
        return whole.select("model_id", "start_ns", "end_ns")

    def _sizes(self) -> pl.DataFrame:
        """The ops of each graph, with those lost from every replay. Most replays may lack some."""
        seen = pl.concat(self._seen).unique()
        launches = self._launches.select("stream", "task").frame()
        kinds = self._kinds.select("is_aclgraph", "is_op", model_id="model")[self._launches["kind"]]
        launched = launches.hstack(kinds).filter("is_aclgraph", "is_op").select(_TASK).unique()
        # Chips with wide ids log no stream, so there the task alone is the key.
        key = _TASK if seen["stream"].max() else ["model_id", "task"]
        ops = pl.concat([seen.select(_TASK), launched.join(seen, key, "anti")])
        return ops.group_by("model_id").agg(op_count=pl.len().cast(pl.Int64))


def _merge(pieces: pl.DataFrame) -> pl.DataFrame:
    """Join pieces of a stream's passes. A new pass begins where the order of launches goes back."""
    is_new_pass = (pl.col("first") <= pl.col("last").shift()).fill_null(True) & ~(
        (pl.col("start_ns") < pl.col("end_ns").shift()).fill_null(False)
    )
    return (
        pieces.sort("model_id", "stream", "start_ns")
        .group_by("model_id", "stream", number=is_new_pass.cum_sum())
        .agg(*_EXTENT, pl.col("first").min(), pl.col("last").max())
        .select(pieces.columns)
    )
