"""api_event.data: calls, and the pairs of events that stand for calls."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays, concat
from pipeline.diagnostics import Finding
from pipeline.formats.layout import fields
from pipeline.formats.msprof.host.header import MAGIC, MODEL_LEVEL, HostFiles, host_layout, within
from pipeline.formats.msprof.slices import IMPOSSIBLE_TIMES

KIND = "api_event.data"
CALL = host_layout(40, request=(12, "<u4"), end=(24, "<i8"), item=(32, "<u8"))
MODEL_LOAD_TYPE = 2
EVENT_MARK = -1
"""In place of the end, this makes the record an event."""

CALLS_CUT_OFF = Finding(
    "calls_cut_off", "info", "Calls that profiling began or ended inside were left out"
)

_EVENT_KEY = ("level", "type", "thread", "request", "item")


def read_calls(files: HostFiles) -> Iterator[Arrays]:
    """Each call has a call_id, its place in the files, and its begin as `time`."""
    events, record_count = [], 0
    for block in files.folder.blocks(KIND, CALL, MAGIC):
        call_ids = np.arange(record_count, record_count + len(block.records))
        record_count += len(call_ids)
        names = ("level", "type", "thread", "time", "end", "item")
        calls = fields(block.records, *names, call_id=call_ids)
        begin, end = calls["time"], calls["end"]
        has_begin = within(begin, files.plausible_ticks)
        is_call = has_begin & (begin <= end) & (end < files.plausible_ticks.stop)
        if not is_call.all():
            is_event = has_begin & (end == EVENT_MARK)
            events.append(
                calls.with_columns(request=block.records["request"])[np.flatnonzero(is_event)]
            )
            cut_off = int(((begin == 0) & (end != 0)).sum())
            files.folder.report(CALLS_CUT_OFF, cut_off, KIND)
            files.folder.report(IMPOSSIBLE_TIMES, int((~is_call & ~is_event).sum()) - cut_off, KIND)
            calls = calls.filter(is_call)
        yield calls
    if any(map(len, events)):
        yield Arrays.of(_pair_events(concat(events).frame(), files))


def model_loads(calls: Arrays) -> Arrays:
    return calls.filter((calls["level"] == MODEL_LEVEL) & (calls["type"] == MODEL_LOAD_TYPE))


def _pair_events(events: pl.DataFrame, files: HostFiles) -> pl.DataFrame:
    """Events do not say which end they are, so the 1st and 2nd of a key pair up, and so on."""
    place, count = pl.int_range(pl.len()).over(_EVENT_KEY), pl.len().over(_EVENT_KEY)
    is_sure = pl.lit(True)
    if files.folder.is_damaged(KIND):
        is_sure = count == 2  # In a longer series, one lost event would shift every later pair.
    spans = (
        events.with_columns(end=pl.col("time").shift(-1).over(_EVENT_KEY))
        .filter(place % 2 == 0, is_sure, pl.col("end") >= pl.col("time"))
        .drop("request")
    )
    files.folder.report(CALLS_CUT_OFF, len(events) - 2 * len(spans), KIND)
    return spans
