"""Replays of ACL graphs as steps. Nothing marks them, but each runs its launches once, in order."""

import polars as pl

from pipeline.columnar.keys import ints, take
from pipeline.diagnostics import Finding, Findings

PARTIAL_REPLAYS = Finding(
    "partial_replays", "info", "Replays of an ACL graph that lack some of their ops are not steps"
)

_CONTEXTS = 2**17
_EXTENT = pl.col("start_ns").min(), pl.col("end_ns").max(), pl.col("op_count").sum()


class Replays:
    def __init__(self, kinds: pl.DataFrame) -> None:
        self._kinds = kinds
        self._passes: list[pl.DataFrame] = []

    def add(self, ops: pl.DataFrame) -> None:
        kind = ints(ops["kind"])
        is_in_graph = take(self._kinds["is_aclgraph"], kind, False)
        if is_in_graph.any():
            ops = ops.select(
                "stream",
                "start_ns",
                model_id=self._kinds["model"].gather(kind),
                end_ns=pl.col("start_ns") + pl.col("duration_ns"),
                first=pl.col("launch") * _CONTEXTS + pl.col("context"),
                last=pl.col("launch") * _CONTEXTS + pl.col("context"),
                op_count=pl.lit(1, pl.Int64),
            )
            self._passes.append(_merge(ops.filter(is_in_graph)))

    def steps(self, findings: Findings, is_damaged: bool) -> pl.DataFrame:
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
        place = pl.int_range(pl.len()).over("model_id")
        may_be_cut = (place == 0) | (place == pl.len().over("model_id") - 1) | is_damaged
        usual_count = col("op_count").quantile(0.5, "higher").over("model_id")
        whole = replays.filter(~may_be_cut | (col("op_count") == usual_count))
        findings.add(PARTIAL_REPLAYS, len(replays) - len(whole))
        return whole.select("model_id", "start_ns", "end_ns")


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
