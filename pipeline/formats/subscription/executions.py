"""Subscription records sorted into ops, and the brackets that span a model's executions.

A record has model, flag, thread, time, duration and operator.
"""

from collections.abc import Iterator

import polars as pl

from pipeline.columnar.spool import Spool, stretches
from pipeline.decoded import Decoded
from pipeline.diagnostics import Finding
from pipeline.formats.subscription.names import UNNAMED
from pipeline.formats.subscription.recording import Recording

BRACKET_NAME = "keypoint_op"
OP, SUBGRAPH, SUBTASK = range(3)
"""The values of flag."""
NO_MODEL = 0xFFFFFFFF

UNTIMED_RECORDS = Finding(
    "untimed_records",
    "warning",
    "Subscription records with no start, or that end before they start, were left out",
    "Subscribe with timing on.",
)
SPLIT_SUBGRAPHS = Finding(
    "split_subgraphs", "info", "FFTS+ subgraphs are counted by their sub-tasks, not as ops"
)

_END = pl.col("time") + pl.col("duration")
_PLACE = ("model", "time", "duration")


def timed(records: pl.DataFrame, decoded: Decoded) -> pl.DataFrame:
    """The records whose times are possible."""
    kept = records.filter(
        pl.col("time").is_between(1, 2**61), pl.col("duration").is_between(0, 2**60)
    )
    decoded.findings.add(UNTIMED_RECORDS, len(records) - len(kept))
    return kept


def store_executions(
    records: Spool[pl.DataFrame], operators: pl.DataFrame, recording: Recording, decoded: Decoded
) -> None:
    """Write the ops, steps and models. Ops keep their order, by which debug lines name them."""
    if not records.row_count:
        return
    is_bracket = _is_bracket(records, operators, recording, decoded.budget.part_rows)
    brackets = pl.concat(part.filter(is_bracket) for part in records.blocks()).sort("time")
    is_split = _is_among(_split_subgraphs(records)) & (pl.col("flag") == SUBGRAPH)

    # Outside a model the id is 0, but that is also a graph's id.
    has_model_0 = recording.mode in ("model", "graph") or 0 in brackets["model"]
    is_in_model = pl.col("model").is_between(0 if has_model_0 else 1, NO_MODEL - 1)
    model_id = pl.when(is_in_model).then("model").cast(pl.Int64)

    is_op_operator = operators["name"].ne_missing(BRACKET_NAME)
    operator_ids = (is_op_operator.cum_sum() - 1).cast(pl.Int32)
    decoded.set_operators(operators.filter(is_op_operator).with_columns(_is_communication()))
    models = [brackets.select(model_id=model_id).unique()]
    for part in _parts(records, decoded.budget.part_rows):
        decoded.findings.add(SPLIT_SUBGRAPHS, len(part.filter(is_split)))
        ops = part.drop("flag").filter(part.select(~is_bracket & ~is_split).to_series())
        ops = ops.select(
            operator_id=operator_ids[ops["operator"]],
            model_id=model_id,
            start_ns="time",
            duration_ns="duration",
            launch_thread_id=pl.when(pl.col("thread") != 0).then("thread").cast(pl.Int64),
        )
        decoded.add_ops(recording.device_id, ops)
        models.append(ops.select("model_id").unique())

    steps = brackets.select(start_ns="time", end_ns=_END, model_id=model_id)
    decoded.add_steps(recording.device_id, "model", steps)
    decoded.add_models(
        pl.concat(models)
        .drop_nulls()
        .unique()
        .sort("model_id")
        .with_columns(
            device_id=pl.lit(recording.device_id, pl.Int32),
            graph_id=pl.when(recording.mode == "graph").then("model_id"),
        ),
    )


def _is_communication() -> pl.Expr:
    return pl.col("op_type").str.contains("(?i)^hcom").alias("is_communication")


def _parts(records: Spool[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """The blocks in their order, joined into parts of at least `rows` rows."""
    waiting: list[pl.DataFrame] = []
    for block in records.blocks():
        waiting.append(block)
        if sum(map(len, waiting)) >= rows:
            yield pl.concat(waiting, rechunk=True)
            waiting.clear()
    if waiting:
        yield pl.concat(waiting, rechunk=True)


def _is_bracket(
    records: Spool[pl.DataFrame], operators: pl.DataFrame, recording: Recording, part_rows: int
) -> pl.Expr:
    """By name. With no name by its thread of 0, or if no record has a thread, by what it holds."""
    by_name = pl.col("operator").is_in((operators["name"] == BRACKET_NAME).arg_true().implode())
    may_be = (pl.col("operator") == UNNAMED) & (pl.col("thread") == 0) & (pl.col("flag") == OP)
    if recording.mode == "op" or all(part.filter(may_be).is_empty() for part in records.blocks()):
        return by_name
    if any(part["thread"].max() for part in records.blocks()):
        return by_name | may_be
    return by_name | (may_be & _is_among(_outermost_holders(records, part_rows)))


def _outermost_holders(records: Spool[pl.DataFrame], part_rows: int) -> pl.DataFrame:
    """Records that enclose another of their model, and are not enclosed themselves."""
    is_outermost = (_END.cum_max().shift().over("model") < _END).fill_null(True)
    is_holder = (_END.shift(-1).over("model") <= _END) & (pl.col("duration") > 0)
    holders: list[pl.DataFrame] = []
    latest: list[pl.DataFrame] = []
    for stretch in stretches([records], part_rows):
        part = pl.concat([*latest, records.between(*stretch).select(_PLACE)])
        part = part.sort("time", -pl.col("duration"))
        holders.append(part.filter(is_outermost & is_holder))
        latest = [part.filter(is_outermost).unique("model", keep="last")]
    return pl.concat(holders)


def _split_subgraphs(records: Spool[pl.DataFrame]) -> pl.DataFrame:
    """Subgraphs in which a sub-task of their model starts. The others have to count as ops."""

    def having(flag: int) -> Iterator[pl.DataFrame]:
        return (part.filter(pl.col("flag") == flag).select(_PLACE) for part in records.blocks())

    subgraphs = pl.concat(having(SUBGRAPH)).sort("time")
    if subgraphs.is_empty():
        return subgraphs
    return pl.concat(
        subgraphs.join_asof(
            subtasks.select("model", subtask_time="time").sort("subtask_time"),
            left_on="time",
            right_on="subtask_time",
            by="model",
            strategy="forward",
            check_sortedness=False,
        )
        .filter(pl.col("subtask_time") < _END)
        .select(_PLACE)
        for subtasks in having(SUBTASK)
    )


def _is_among(chosen: pl.DataFrame) -> pl.Expr:
    if chosen.is_empty():
        return pl.lit(False)
    return pl.struct(_PLACE).is_in(chosen.select(_PLACE).to_struct().implode())
