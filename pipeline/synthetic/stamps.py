"""msproftx records: push/pop stamps around launches, and an mstx range around each pass."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.keys import Ints
from pipeline.formats.layout import Records
from pipeline.formats.msprof.host.header import MAGIC, host_layout
from pipeline.synthetic.files import in_time_order, records
from pipeline.synthetic.metadata import Process
from pipeline.synthetic.names import Names
from pipeline.synthetic.program import MSTX_TAG, Program
from pipeline.synthetic.timeline import Moment, Passes

STAMP = host_layout(
    256,
    kind=(24, "<u2"),
    stamp_magic=(32, "<u2"),
    stamp_tag=(34, "<u2"),
    process=(36, "<u4"),
    stamp_thread=(40, "<u4"),
    event=(48, "<u4"),
    start=(64, "<i8"),
    end=(72, "<i8"),
    mark_id=(80, "<u8"),
    domain=(88, "<u8"),
    message=(100, "S156"),
)

_LEVEL = 20500
_MSTX, _PUSH_POP, _START_END = 1, 1, 2
_TICKS_PER_DEPTH = 20


def stamp_records(
    program: Program, process: Process, names: Names, passes: Passes, ticks: Ints
) -> Records:
    """A range is written when it closes."""
    stamp = partial(
        records, STAMP, magic=MAGIC, level=_LEVEL, process=process.id, stamp_thread=process.id
    )
    first, last, depth = (
        np.array([getattr(each, name) for each in program.stamps], np.int64)
        for name in ("first_task", "last_task", "depth")
    )
    margin = (4 - depth) * _TICKS_PER_DEPTH
    pushes = stamp(
        passes.happens[:, last],
        event=_PUSH_POP,
        start=ticks[:, first, Moment.CALL_START] - margin,
        end=ticks[:, last, Moment.CALL_END] + margin,
        message=_messages([each.message for each in program.stamps]),
    )
    if not program.workload.mstx:
        return pushes
    opening, closing = np.flatnonzero(program.tag == MSTX_TAG)
    ranges = stamp(
        passes.happens[:, opening],
        kind=_MSTX,
        event=_START_END,
        start=ticks[:, opening, Moment.CALL_START],
        end=ticks[:, closing, Moment.CALL_END],
        mark_id=passes.steps,
        domain=names.hash("default"),
        message=_messages(["model"]),
    )
    return in_time_order(pushes, ranges, by="end")


def _messages(texts: list[str]) -> NDArray[np.bytes_]:
    return np.array(texts, "S156")
