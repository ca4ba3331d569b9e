"""msproftx records: push/pop stamps around launches, and an mstx range around each pass."""

from functools import partial

import numpy as np

from pipeline.columnar.column import Ints
from pipeline.formats.layout import Records
from pipeline.formats.msprof.host.header import MAGIC
from pipeline.formats.msprof.host.stamps import PUSH_POP, STAMP, START_END
from pipeline.synthetic.files import in_time_order, records
from pipeline.synthetic.metadata import Process
from pipeline.synthetic.names import Names
from pipeline.synthetic.program import MSTX_TAG, Program
from pipeline.synthetic.timeline import Moment, Passes

_LEVEL = 20500
_TICKS_PER_DEPTH = 20


def stamp_records(
    program: Program, process: Process, names: Names, passes: Passes, ticks: Ints
) -> Records:
    """A range is written when it closes."""
    stamp = partial(
        records, STAMP, magic=MAGIC, level=_LEVEL, process_id=process.id, thread=process.id
    )
    first, last, depth = (
        np.array([getattr(each, name) for each in program.stamps], np.int64)
        for name in ("first_task", "last_task", "depth")
    )
    margin = (4 - depth) * _TICKS_PER_DEPTH
    pushes = stamp(
        passes.happens[:, last],
        event=PUSH_POP,
        time=ticks[:, first, Moment.CALL_START] - margin,
        end=ticks[:, last, Moment.CALL_END] + margin,
        message=np.array([each.message for each in program.stamps], STAMP["message"]),
    )
    if not program.workload.mstx:
        return pushes
    opening, closing = np.flatnonzero(program.tag == MSTX_TAG)
    ranges = stamp(
        passes.happens[:, opening],
        is_mstx=1,
        event=START_END,
        time=ticks[:, opening, Moment.CALL_START],
        end=ticks[:, closing, Moment.CALL_END],
        mark_id=passes.steps,
        domain=names.hash("default"),
        message=b"model",
    )
    return in_time_order(pushes, ranges, by="end")
