"""A timeline in the Trace Event format, for Perfetto and chrome://tracing."""

import gzip
import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from typing import IO, cast

import polars as pl

from pipeline.columnar.nesting import Spans
from pipeline.errors import PipelineError
from pipeline.exports.batches import batches
from pipeline.exports.lanes import crossing, side_by_side
from pipeline.exports.origins import Origin, Origins
from pipeline.exports.tracks import Tracks
from pipeline.messages import log
from pipeline.output.rows import written
from pipeline.query.session import Session

_THREAD = "Thread {}"
_TRACK_TITLES = {
    "export_trace_stamps": "Thread {} stamps",
    "export_trace_calls": _THREAD,
    "export_trace_steps": "Steps of model {}",
    "export_trace_device_stamps": "Stream {} stamps",
    "export_trace_tasks": "Stream {}",
    "export_trace_collectives": "Stream {} collectives",
}
"""By the view that has their slices, from the top of the timeline down."""
_NOT_ARGUMENTS = {
    "capture_id", "device_id", "track", "name", "category", "start_ns", "duration_ns",
    "is_instant", "launch_thread_id", "launch_ns", "pid", "tid", "lane", "is_written",
}  # fmt: skip
_COMFORTABLE_BYTES = 250_000_000
"""About where chrome://tracing gives up."""


@contextmanager
def open_trace(path: Path, origins: Origins) -> Iterator["Trace"]:
    with ExitStack() as stack:
        file = stack.enter_context(written(path))
        if path.suffix.lower() == ".gz":
            packed = gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0)
            file = cast(IO[bytes], stack.enter_context(packed))
        file.write(b'{"displayTimeUnit":"ns","traceEvents":[\n')
        trace = Trace(file, origins)
        yield trace
        trace.finish()


class Trace:
    def __init__(self, file: IO[bytes], origins: Origins) -> None:
        self._file, self._origins, self._tracks = file, origins, Tracks()
        self._captures: dict[str, dict[str, object]] = {}
        self._origin = Origin(0, 0)
        self._arrow_count = self._byte_count = 0

    def add_capture(self, session: Session) -> None:
        """Write the session's one capture."""
        capture = session.captures[0]
        name, rank = capture.capture["name"], capture.capture.get("rank")
        if capture.capture_id in self._captures:
            # A read is tried again when its files are replaced, but events cannot be taken back.
            raise PipelineError(f"{name} was ingested again during the export. Export once more.")
        self._tracks.begin_capture(name if rank is None else f"rank {rank}")
        self._origin = self._origins.of(capture)
        # As text, since JavaScript would round the number.
        origin_ns, host_origin_ns = map(str, self._origin)
        self._captures[capture.capture_id] = {
            "name": name,
            "rank": rank,
            "origin_ns": origin_ns,
            "host_origin_ns": host_origin_ns,
        }
        for view, title in _TRACK_TITLES.items():
            self._add_slices(session, view, title)

    def finish(self) -> None:
        # The last event has no comma after it, so there always is one.
        events = self._tracks.events or [
            {
                "ph": "M",
                "ts": 0,
                "pid": 1,
                "tid": 1,
                "name": "process_name",
                "args": {"name": "Empty"},
            }
        ]
        names = ",\n".join(map(json.dumps, events))
        other = json.dumps({"captures": list(self._captures.values())})
        self._file.write(f'{names}\n],"otherData":{other}}}\n'.encode())
        if self._byte_count > _COMFORTABLE_BYTES:
            log.info(
                f"The trace has {self._byte_count // 10**6:,} MB of events, and viewers may "
                "refuse it. --step, --device and --capture make it smaller."
            )

    def _add_slices(self, session: Session, view: str, title: str) -> None:
        query = f"""SELECT * EXCLUDE (capture_id) FROM {view}
            ORDER BY device_id, track, start_ns, duration_ns DESC"""
        col = pl.col
        still_open: list[pl.DataFrame] = []
        moved = []
        for batch in batches(session, query):
            batch = batch.with_columns(lane=0, is_written=False)
            slices = pl.concat([*still_open, batch.hstack(self._tracks.ids(batch, title))])
            is_crossing = crossing(_spans(slices))
            if is_crossing.any():
                moved.append(slices.filter(is_crossing))
                slices = slices.filter(~is_crossing)
            self._write_slices(slices.filter(~col("is_written")))
            # The next batch has to nest in what has not ended yet.
            is_open = col("start_ns") + col("duration_ns") > col("start_ns").last()
            slices = slices.filter(col("tid") == col("tid").last(), is_open)
            still_open = [slices.with_columns(is_written=True)]
        if moved:
            slices = pl.concat(moved)
            slices = slices.with_columns(lane=side_by_side(_spans(slices)) + 1)
            slices = slices.sort("tid", "lane", maintain_order=True)
            self._write_slices(slices.with_columns(self._tracks.ids(slices, title)))

    def _write_slices(self, slices: pl.DataFrame) -> None:
        phase = pl.lit("X")
        if "is_instant" in slices:
            phase = pl.when("is_instant").then(pl.lit("i")).otherwise(phase)
        arguments = [
            each.name
            for each in slices
            if each.name not in _NOT_ARGUMENTS and each.null_count() < len(each)
        ]
        events = slices.select(
            "name",
            "pid",
            "tid",
            ph=phase,
            cat="category",
            ts=self._instant("start_ns"),
            dur=_microseconds(pl.col("duration_ns")),
            **({"args": pl.struct(arguments)} if arguments else {}),
        )
        self._write(events)
        if "launch_ns" in slices:
            self._write_arrows(slices.drop_nulls(["launch_thread_id", "launch_ns"]))

    def _write_arrows(self, launched: pl.DataFrame) -> None:
        first_id, self._arrow_count = self._arrow_count + 1, self._arrow_count + len(launched)
        launch = pl.lit("launch")
        arrows = launched.with_columns(
            name=launch, cat=launch, id=pl.int_range(pl.len()) + first_id
        )
        common = ("name", "cat", "id", "pid", "tid")
        tails = arrows.with_columns(
            device_id=pl.lit(None, pl.Int32), track="launch_thread_id", lane=0
        ).sort("track")
        tails = tails.with_columns(self._tracks.ids(tails, _THREAD))
        self._write(tails.select(*common, ph=pl.lit("s"), ts=self._instant("launch_ns")))
        self._write(
            arrows.select(*common, ph=pl.lit("f"), bp=pl.lit("e"), ts=self._instant("start_ns"))
        )

    def _instant(self, column: str) -> pl.Expr:
        is_host = pl.col("device_id").is_null()
        origin_ns = pl.when(is_host).then(self._origin.host_ns).otherwise(self._origin.device_ns)
        return _microseconds(pl.col(column) - origin_ns)

    def _write(self, events: pl.DataFrame) -> None:
        lines = BytesIO()
        events.write_ndjson(lines)
        self._byte_count += self._file.write(lines.getvalue().replace(b"\n", b",\n"))


def _spans(slices: pl.DataFrame) -> Spans:
    return Spans(slices["tid"], slices["start_ns"], slices["start_ns"] + slices["duration_ns"])


def _microseconds(ns: pl.Expr) -> pl.Expr:
    """The float that is printed with exactly these digits, for up to eleven days."""
    return (ns / 1000).round(3)
