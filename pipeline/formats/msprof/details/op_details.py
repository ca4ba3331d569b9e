"""The device files that say more about single ops, read once the ops are stored."""

import polars as pl

from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.counters.metrics import PMUS
from pipeline.formats.msprof.counters.rows import counter_kind, write_counters
from pipeline.formats.msprof.details import ai_cpu, l2_cache
from pipeline.formats.msprof.device.scheduler import SchedulerTrack
from pipeline.formats.msprof.join.op_keys import OpKeys


def keys_if_needed(
    track: SchedulerTrack, kinds: pl.DataFrame, lacks_ops: bool, context: Context
) -> OpKeys | None:
    has_counters = counter_kind(track, PMUS[context.metadata.platform]) is not None
    has_details = has_counters or track.folder.has(ai_cpu.KIND) or track.folder.has(l2_cache.KIND)
    return OpKeys(kinds, context.decoded, lacks_ops) if has_details else None


def write_op_details(
    ops: OpKeys, track: SchedulerTrack, is_expanded: bool, context: Context
) -> None:
    write_counters(ops, track, is_expanded, context)
    l2_cache.write_l2_cache(ops, track, context)
    ai_cpu.write_ai_cpu(ops, track, is_expanded, context)
    ops.release()
