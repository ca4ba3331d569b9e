"""The processes and threads of a trace, which stand for hosts and devices and their tracks."""

from itertools import count

import polars as pl

_HOST = -1


class Tracks:
    def __init__(self) -> None:
        self._ids = count(1)
        self._pids: dict[int, int] = {}
        self._tids: dict[tuple[int, str], int] = {}
        self._capture = ""
        self.events: list[dict[str, object]] = []
        """These name the tracks, and put them in the order in which they were first asked for."""

    def begin_capture(self, title: str) -> None:
        self._capture, self._pids = title, {}

    def ids(self, rows: pl.DataFrame, title: str) -> pl.DataFrame:
        """The `pid` and `tid` of each row's device_id, track and lane. {} is the track's number."""
        places = rows.select(pl.col("device_id").fill_null(_HOST), "track", "lane")
        run = places.select(pl.struct(pl.all()).rle_id()).to_series()
        distinct = places.filter(run.is_first_distinct())
        ids = [
            self._track(device, _titled(title, track, lane))
            for device, track, lane in distinct.rows()
        ]
        return pl.DataFrame(ids, {"pid": pl.Int32, "tid": pl.Int32}, orient="row")[run]

    def _track(self, device: int, title: str) -> tuple[int, int]:
        if device not in self._pids:
            pid = self._pids[device] = next(self._ids)
            place = "Host" if device == _HOST else f"NPU {device}"
            self._name("process", f"{place}, {self._capture}", pid, pid)
        pid = self._pids[device]
        if (pid, title) not in self._tids:
            tid = self._tids[pid, title] = next(self._ids)
            self._name("thread", title, pid, tid)
        return pid, self._tids[pid, title]

    def _name(self, kind: str, name: str, pid: int, tid: int) -> None:
        common = {"ph": "M", "ts": 0, "pid": pid, "tid": tid}
        self.events.append(common | {"name": f"{kind}_name", "args": {"name": name}})
        self.events.append(common | {"name": f"{kind}_sort_index", "args": {"sort_index": tid}})


def _titled(title: str, track: int | None, lane: int) -> str:
    title = (
        title.replace(" {}", "").removesuffix(" of model") if track is None else title.format(track)
    )
    return f"{title} ({lane + 1})" if lane else title
