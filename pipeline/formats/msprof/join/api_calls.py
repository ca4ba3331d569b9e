"""Calls as rows of `api_calls`: named, timed, and with their self time."""

import numpy as np

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.groups import factorized
from pipeline.columnar.nesting import Forest
from pipeline.columnar.values import Columns, Masked, Texts
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host.calls import model_loads
from pipeline.formats.msprof.host.header import HCCL_LEVEL, LEVEL_NAMES, MODEL_LEVEL, NO_ID
from pipeline.formats.msprof.join.owners import enclosing

BEFORE_PROFILING = Finding(
    "before_profiling",
    "info",
    "Calls and tasks that were over before profiling began were left out",
)

_TYPE_KEYS = 1 << 48
"""Keys below this are (level, type) pairs; a hash id is all but certain to be above it."""


def api_call_rows(calls: Arrays, forest: Forest, context: Context) -> Columns:
    clock = context.metadata.clock
    start, end = clock.to_ns(calls["time"]), clock.to_ns(calls["end"])
    calls = calls.with_columns(
        start_ns=start, duration_ns=end - start, self_ns=forest.self_times(start, end)
    )
    is_early = end < context.metadata.start_ns
    if is_early.any():
        # A model that was loaded earlier is reported when profiling starts, with its true times.
        is_early &= enclosing(model_loads(calls), calls)[0] < 0
        context.decoded.findings.add(BEFORE_PROFILING, is_early.sum())
        calls = calls.filter(~is_early)
    is_of_model = (calls["level"] == MODEL_LEVEL) & (calls["item"] < NO_ID)
    return {
        **calls.select("call_id", "start_ns", "duration_ns", "self_ns").columns,
        **_levels_and_names(calls, context),
        "thread_id": calls["thread"],
        "model_id": Masked(calls["item"].view(np.int64), is_of_model),
    }


def _levels_and_names(calls: Arrays, context: Context) -> dict[str, Texts]:
    """HCCL calls are named by their item, and all others by their level and type."""
    level, item = calls["level"], calls["item"]
    keys = np.left_shift(level, 32, dtype=np.uint64)
    keys |= calls["type"]
    (hccl,) = np.nonzero(level == HCCL_LEVEL)
    keys[hccl] = np.where(item[hccl] >= _TYPE_KEYS, item[hccl], keys[hccl])

    def level_of(key: int) -> str:
        number = HCCL_LEVEL if key >= _TYPE_KEYS else key >> 32
        return LEVEL_NAMES.get(number, str(number))

    def name_of(key: int) -> str | None:
        if key >= _TYPE_KEYS:
            return context.names.text(key)
        return context.names.type_name(key >> 32, key & 0xFFFFFFFF)

    distinct, places = factorized(keys)
    return {
        "level": Texts.of(map(level_of, distinct.tolist())).take(places),
        "name": Texts.of(map(name_of, distinct.tolist())).take(places),
    }
