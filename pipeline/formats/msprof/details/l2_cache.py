"""l2_cache.data: what each task asked of the L2 cache."""

from typing import NamedTuple

import numpy as np
import polars as pl

from pipeline.columnar.column import ints, nullable
from pipeline.columnar.spool import Spool
from pipeline.formats.layout import fields, layout
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.counters.rows import IMPOSSIBLE_COUNTERS
from pipeline.formats.msprof.counters.values import listed_events
from pipeline.formats.msprof.device.counter_records import TOO_MANY
from pipeline.formats.msprof.device.scheduler import SchedulerTrack
from pipeline.formats.msprof.join.op_keys import OpKeys
from pipeline.formats.msprof.unframed import read_unframed

KIND = "l2_cache.data"
L2_RECORD = layout(72, stream=(2, "<u2"), task=(4, "<u2"), counters=(8, ("<u8", 8)))


class _Events(NamedTuple):
    requests: tuple[int, ...]
    hits: tuple[int, ...]
    victims: tuple[int, ...]


_EVENTS = {
    1: _Events((0x59,), (0x5B,), (0x5C,)),
    **dict.fromkeys((2, 3, 4), _Events((0x78, 0x79), (0x6A,), (0x71,))),
    **dict.fromkeys((5, 7, 8, 11), _Events((0xFB, 0xFC), (), (0x9C,))),
}
"""By platform."""


def write_l2_cache(ops: OpKeys, track: SchedulerTrack, context: Context) -> None:
    decoded, events = context.decoded, _EVENTS.get(context.metadata.platform)
    if events is None or not track.folder.has(KIND):
        return
    listed = listed_events(track.device.sample.text("l2CacheTaskProfilingEvents"))[:8]
    places = {
        name: [listed.index(event) for event in needed]
        for name, needed in events._asdict().items()
        if needed and set(needed) <= set(listed)
    }
    spool: Spool[pl.DataFrame] = decoded.spool()
    for records in read_unframed(track.folder, KIND, L2_RECORD):
        counters = np.minimum(records["counters"], TOO_MANY).astype(np.int64)
        sums = {name: counters[:, each].sum(axis=1) for name, each in places.items()}
        is_impossible = np.any([each >= TOO_MANY for each in sums.values()], axis=0)
        decoded.findings.add(IMPOSSIBLE_COUNTERS, is_impossible.sum(), KIND)
        place = np.arange(spool.row_count, spool.row_count + len(records))
        spool.append(
            fields(records, "stream", "task", time=place)
            .frame()
            .with_columns(**{name: nullable(each, each < TOO_MANY) for name, each in sums.items()})
        )
    if not spool.row_count:
        return
    ids = pl.concat(block.select("stream", "task") for block in spool.blocks())
    op_id = ops.by_rank(ids, track.folder.is_damaged(KIND)).op_id
    for block in spool.blocks():
        own = op_id[ints(block["time"])]
        rows = block.rename({"time": "record", "stream": "stream_id", "task": "task_id"})
        decoded.write(
            "l2_cache", rows.with_columns(op_id=nullable(own, own >= 0), device_id=track.device.id)
        )
    spool.release()
