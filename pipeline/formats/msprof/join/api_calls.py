"""Calls as rows of `api_calls`: named, timed, and with their self time."""

import numpy as np
import polars as pl

from pipeline.columnar.keys import factorized, ints, nullable
from pipeline.columnar.nesting import Spans, nest
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host.calls import MODEL_LOAD_TYPE
from pipeline.formats.msprof.host.header import HCCL_LEVEL, LEVEL_NAMES, MODEL_LEVEL, NO_ID
from pipeline.formats.msprof.join.threads import enclosing
from pipeline.strings import spell_distinct

BEFORE_PROFILING = Finding(
    "before_profiling",
    "info",
    "Calls and tasks that were over before profiling began were left out",
)

IS_MODEL_LOAD = (pl.col("level") == MODEL_LEVEL) & (pl.col("type") == MODEL_LOAD_TYPE)
_TYPE_KEYS = 1 << 48
"""Keys below this are (level, type) pairs; a hash id is all but certain to be above it."""


def api_call_rows(calls: pl.DataFrame, context: Context) -> pl.DataFrame:
    clock = context.metadata.clock
    start, end = clock.to_ns(calls["time"]), clock.to_ns(calls["end"])
    level, item = calls["level"].to_numpy(), calls["item"].to_numpy()
    rows = pl.DataFrame(
        {
            "call_id": calls["call_id"],
            "thread_id": calls["thread"],
            **_levels_and_names(calls, context),
            "model_id": nullable(item.view(np.int64), (level == MODEL_LEVEL) & (item < NO_ID)),
            "start_ns": start,
            "duration_ns": end - start,
            "self_ns": nest(Spans(calls["thread"], start, end)).self_time,
        }
    )
    is_early = ints(end) < context.metadata.start_ns
    if is_early.any():
        # A model that was loaded earlier is reported when profiling starts, with its true times.
        is_early &= enclosing(calls.filter(IS_MODEL_LOAD), calls) < 0
        context.decoded.findings.add(BEFORE_PROFILING, is_early.sum())
        rows = rows.filter(~is_early)
    return rows


def _levels_and_names(calls: pl.DataFrame, context: Context) -> dict[str, pl.Series]:
    """HCCL calls are named by their item, and all others by their level and type."""
    level, item = calls["level"].to_numpy(), calls["item"].to_numpy()
    keys = np.left_shift(level, 32, dtype=np.uint64)
    keys |= calls["type"].to_numpy()
    (hccl,) = np.nonzero(level == HCCL_LEVEL)
    keys[hccl] = np.where(item[hccl] >= _TYPE_KEYS, item[hccl], keys[hccl])

    def level_of(key: int) -> str:
        number = HCCL_LEVEL if key >= _TYPE_KEYS else key >> 32
        return LEVEL_NAMES.get(number, str(number))

    def name_of(key: int) -> str | None:
        if key >= _TYPE_KEYS:
            return context.names.text(key)
        return context.names.type_name(key >> 32, key & 0xFFFFFFFF)

    distinct, codes = factorized(pl.Series(keys))
    rows = pl.Series(codes.astype(np.uint32))
    return {
        "level": spell_distinct(distinct, level_of).gather(rows),
        "name": spell_distinct(distinct, name_of).gather(rows),
    }
