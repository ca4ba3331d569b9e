"""The ops of a replayed graph have no launch of their own. They borrow that of the replay."""

from collections.abc import Iterator

import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.decoded import NONE
from pipeline.derive.timeline import Timeline


def with_graph_launches(timeline: Timeline, launches: pl.DataFrame) -> Iterator[Arrays]:
    """The timeline's rows, each replayed op with the launch of the last replay to begin before it.

    `launches` are MODEL_EXECUTE tasks. Those of an ACL graph do not say which graph they run.
    """
    col = pl.col
    replays = (
        launches.filter(col("device_id").eq_missing(timeline.device_id))
        .select(
            time="start_ns",
            graph=col("model_id").cast(pl.Int64).fill_null(NONE),
            replay_launch="launch_ns",
            replay_thread=col("launch_thread_id").cast(pl.Int32),
        )
        .sort("time")
    )
    graph = pl.when(col("model").is_in(replays["graph"].implode())).then("model").otherwise(NONE)
    is_replayed = (col("launch") == NONE) & (col("model") != NONE)
    for ops in timeline.rows.blocks():
        joined = ops.frame().with_columns(graph=graph).sort("time")
        joined = joined.join_asof(replays, on="time", by="graph", check_sortedness=False)
        joined = joined.with_columns(
            pl.coalesce(pl.when(is_replayed).then(f"replay_{name}"), name).alias(name)
            for name in ("launch", "thread")
        )
        yield Arrays.of(joined.select(*ops.columns))
