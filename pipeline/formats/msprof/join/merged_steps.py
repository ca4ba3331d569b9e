"""Steps that are really several, because the marks between them were lost and left no trace."""

import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.spool import Spool

_FEWEST_RUNS_OF_MERGED_OPS = 1.5
"""On average. It is below two because the ops before a loop run in its first iteration only."""


def are_merged(steps: pl.DataFrame, timeline: Spool[Arrays] | None, lacks_ops: bool) -> pl.Series:
    """For each step, whether it must be doubted.

    A step `is_proven` by an index on both its marks, and `may_lack_marks` if the step trace has
    lost records at an unknown place. A model runs each of its ops once per step, so its ops show a
    merge. Where they cannot be relied on, a step is doubted if two others would fit into it.
    """
    col = pl.col
    is_suspect = ~col("is_proven") & (col("may_lack_marks") | col("is_loop"))
    if not steps.select(is_suspect.any()).item():
        return pl.repeat(False, len(steps), eager=True)
    steps = steps.with_row_index("row")
    repeats = pl.DataFrame(schema={"row": pl.UInt32, "repeats": pl.Boolean})
    if timeline:
        repeats = _repeats(steps, timeline)
    duration = col("end_ns") - col("start_ns")
    holds_two = duration >= 2 * duration.min().over("model")
    is_merged = (
        pl.when("may_lack_marks")
        .then(col("repeats") | holds_two & (col("repeats").is_null() | lacks_ops))
        .otherwise(col("repeats") & ~col("repeats").all().over("model"))
    )
    steps = steps.join(repeats, "row", "left", maintain_order="left")
    return steps.select(is_suspect & is_merged.fill_null(False)).to_series()


def _repeats(steps: pl.DataFrame, timeline: Spool[Arrays]) -> pl.DataFrame:
    """For each step with ops of its model, whether the last of them and most others ran again."""
    col = pl.col
    bounds = steps.select("row", "end_ns", model="model_id", time="start_ns").sort("time")
    runs = pl.concat(
        ops.frame()
        .sort("time")
        .join_asof(bounds, on="time", by="model", check_sortedness=False)
        .filter(col("time") < col("end_ns"))
        .group_by("row", "operator")
        .agg(col("time").max(), count=pl.len())
        for ops in timeline.blocks()
    )
    runs = runs.group_by("row", "operator").agg(col("time").max(), col("count").sum())
    last_ran_again = col("count").sort_by("time", "operator").last() > 1
    most_ran_again = col("count").mean() >= _FEWEST_RUNS_OF_MERGED_OPS
    return runs.group_by("row").agg(repeats=last_ran_again & most_ran_again)
