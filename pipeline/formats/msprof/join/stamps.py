"""Stamps: messages put back together, and device times from the step trace."""

import polars as pl
import pyarrow as pa

from pipeline.columnar.column import ints
from pipeline.columnar.keys import sort_by
from pipeline.columnar.pairs import pair_edges
from pipeline.columnar.values import Texts
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host import stamps as records
from pipeline.formats.msprof.host.header import NO_ID
from pipeline.formats.msprof.join.iterations import STAMP_TAGS
from pipeline.formats.msprof.metadata import Device
from pipeline.formats.msprof.slices import IMPOSSIBLE_TIMES
from pipeline.strings import spell

UNMATCHED_STAMP_MARKS = Finding(
    "unmatched_stamp_marks",
    "info",
    "Device records of stamps were left out: the range was never closed, or predates profiling",
)

_SAME_STAMP = ["mark_id", "thread", "time"]


def stamp_marks(marks: pl.DataFrame, device: Device) -> pl.DataFrame:
    """The step trace records that belong to stamps."""
    marks = marks.filter(pl.col("tag").is_in(STAMP_TAGS), pl.col("model").is_in([NO_ID, -1]))
    return marks.select(
        "task",
        "losses",
        "may_lack_marks",
        mark_id="index",
        stream_id="stream",
        device_id=pl.lit(device.id, pl.Int32),
        time=device.clock.to_ns(marks["time"]),
    )


def stamp_rows(marks: list[pl.DataFrame], context: Context) -> pl.DataFrame | None:
    """One row for each stamp and each time that a device reached it."""
    col, clock = pl.col, context.metadata.clock
    frames = list(records.read_stamps(context.host, context.names.texts))
    if not frames:
        context.decoded.findings.add(UNMATCHED_STAMP_MARKS, sum(map(len, marks)))
        return None
    found = pl.concat(frames)
    del frames
    ticks = context.metadata.plausible_ticks
    stamps = found.filter(col("time") >= ticks.start, col("end").is_between("time", ticks.stop))
    context.host.folder.report(IMPOSSIBLE_TIMES, len(found) - len(stamps), records.KIND)
    del found
    stamps = sort_by(_join_segments(stamps).rechunk(), "time")

    start_ns = clock.to_ns(stamps["time"])
    is_mstx = col("is_mstx")
    domain = stamps.select(pl.when(is_mstx & (col("event") != records.MARKER_EX)).then("domain"))
    stamps = stamps.select(
        "process_id",
        *(pl.when(~is_mstx).then(name) for name in ("category", "payload_type", "payload_value")),
        pl.when(is_mstx).then("mark_id"),
        stamp_id=pl.int_range(pl.len()),
        thread_id="thread",
        kind=spell(
            stamps["event"], lambda each: dict(enumerate(records.KINDS)).get(each, str(each))
        ).enum(),
        is_range=col("event").is_in([records.PUSH_POP, records.START_END]),
        message=_as_text(stamps["message"]),
        domain=spell(domain.to_series(), context.names.text).enum(),
        start_ns=start_ns,
        duration_ns=clock.to_ns(stamps["end"]) - start_ns,
    )
    on_device = _device_times(pl.concat(marks), stamps, context) if marks else None
    if on_device is None:
        return stamps.with_columns(replay=1)
    stamps = stamps.join(on_device, "stamp_id", "left", maintain_order="left_right")
    return stamps.with_columns(col("replay").fill_null(1))


def _join_segments(stamps: pl.DataFrame) -> pl.DataFrame:
    """A long mstx message is cut into records that are equal but for their segment and text."""
    if not (stamps["is_mstx"] & (stamps["segment"] > 0)).any():
        return stamps
    is_segment = pl.col("is_mstx") & pl.struct(_SAME_STAMP).is_duplicated()
    if (segments := stamps.filter(is_segment)).is_empty():
        return stamps
    whole = (
        segments.unique([*_SAME_STAMP, "segment"], maintain_order=True)
        .sort("segment", maintain_order=True)
        .group_by(_SAME_STAMP, maintain_order=True)
        .agg(pl.exclude("message").first(), "message")
    )
    import pyarrow.compute as pc  # Slow to import, and seldom needed.

    pieces = whole["message"].to_arrow()
    joined = pc.binary_join(pieces, pa.scalar(b"", pieces.type.value_type))
    whole = whole.with_columns(message=pl.Series(joined))
    return pl.concat([stamps.filter(~is_segment), whole.select(stamps.columns)])


def _as_text(messages: pl.Series) -> pl.Series:
    distinct = messages.unique()
    texts = pl.Series([each.decode(errors="replace") for each in distinct], dtype=pl.String)
    codes = messages.replace_strict(distinct, pl.int_range(len(distinct), eager=True))
    return Texts.of(texts).take(ints(codes)).enum()


def _device_times(
    marks: pl.DataFrame, stamps: pl.DataFrame, context: Context
) -> pl.DataFrame | None:
    if marks.is_empty():
        return None
    col, key = pl.col, ["device_id", "stamp_id"]
    owners = (
        stamps.select("mark_id", "stamp_id", "is_range").drop_nulls().unique("mark_id", keep="last")
    )
    known = marks.join(owners, "mark_id").sort("time")
    instants = known.filter(~col("is_range"))
    # In a replayed graph the two edges are two tasks, and the first has the lower id. Going by that
    # rather than by turns keeps a lost edge from shifting all later ranges.
    by_task = (col("task").n_unique().over(key) == 2) & (pl.len().over(key) > 2)
    is_end = (
        pl.when(by_task)
        .then(col("task") > col("task").min().over(key))
        .otherwise(pl.int_range(pl.len()).over(key) % 2 == 1)
    )
    edges = known.filter("is_range").with_columns(is_end=is_end, is_once=pl.len().over(key) == 2)
    pairs = pair_edges(edges, key)
    is_sure = (pairs.starts["losses"] == pairs.ends["losses"]) | pairs.starts["is_once"]
    # Not every loss shows where it is. But no range outlasts the time between two of its replays.
    period = col("time").sort().diff().min().over(key)
    is_merged = col("may_lack_marks") & (col("end") - col("time") >= period).fill_null(False)
    ranges = pairs.starts.with_columns(end=pairs.ends["time"]).filter(is_sure, ~is_merged)
    context.decoded.findings.add(
        UNMATCHED_STAMP_MARKS, len(marks) - len(instants) - 2 * len(ranges)
    )
    return (
        pl.concat(
            frame.select(*key, "stream_id", device_start_ns="time", device_end_ns=end)
            for frame, end in ((instants, "time"), (ranges, "end"))
        )
        .sort("device_start_ns")
        .with_columns(replay=pl.int_range(1, pl.len() + 1).over("stamp_id"))
    )
