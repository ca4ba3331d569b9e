"""msprof's split of each device's time into computing, communication and free."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pipeline.columnar.column import ints
from pipeline.columnar.intervals import Pieces, exclusive_pieces, gaps_between, intersect
from pipeline.query.session import Session


def overlap_rows(session: Session) -> Iterator[pl.DataFrame]:
    """Stretches of each of OVERLAP_TYPES, for the session's one capture."""
    spans = session.rows("SELECT device_id, start_ns, end_ns FROM export_device_spans ORDER BY 1")
    for device_id, start_ns, end_ns in spans.rows():
        ops = session.rows(
            f"""SELECT start_ns, end_ns, is_communication FROM ops
            WHERE device_id IS NOT DISTINCT FROM {"NULL" if device_id is None else device_id}
            ORDER BY start_ns"""
        )
        idle, silent, free = (
            gaps_between(
                exclusive_pieces(ints(each["start_ns"]), ints(each["end_ns"])), start_ns, end_ns
            )
            for each in (ops.filter(~ops["is_communication"]), ops.filter("is_communication"), ops)
        )
        compute, communication = (gaps_between(each, start_ns, end_ns) for each in (idle, silent))
        _, exposed = intersect(communication.start, communication.end, idle)
        for type_, pieces in enumerate((compute, communication, exposed, free)):
            yield _rows(pieces, device_id or 0, type_)


def _rows(pieces: Pieces, device_id: int, type_: int) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "deviceId": np.full(len(pieces.start), device_id),
            "startNs": pieces.start,
            "endNs": pieces.end,
            "type": np.full(len(pieces.start), type_),
        }
    )
