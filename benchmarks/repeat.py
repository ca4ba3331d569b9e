"""A large capture made of a real one, played again and again.

Times move on and task ids count on, with flips where they wrap. Durations repeat exactly, so the
store compresses better than that of a long real capture would.
"""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.measure import Failure
from pipeline.columnar.column import Bools, Ints
from pipeline.diagnostics import Findings
from pipeline.formats.layout import Records
from pipeline.formats.msprof.device import scheduler, task_logs
from pipeline.formats.msprof.device.ids import unpack_ids
from pipeline.formats.msprof.host import calls, nodes, tensors, tracks
from pipeline.formats.msprof.host.dictionaries import BUILT_IN_TYPES
from pipeline.formats.msprof.host.header import MAGIC, RUNTIME_LEVEL, HostFiles
from pipeline.formats.msprof.metadata import Metadata, read_metadata
from pipeline.formats.msprof.slices import DataFolder
from pipeline.synthetic.device import append_numbered, flip_records
from pipeline.synthetic.files import SliceWriter, in_time_order, raw_records, write_closed
from pipeline.synthetic.task_ids import FLIP_TASK_ID, TaskIds, pack_ids

_LOG_KIND = "stars_soc.data"
_HOST_RECORDS = {
    calls.KIND: calls.CALL,
    tracks.KIND: tracks.TRACK,
    nodes.BASIC_KIND: nodes.BASIC_INFO,
    nodes.CONTEXT_KIND: nodes.CONTEXT_INFO,
    tensors.KIND: tensors.TENSOR_INFO,
}
_KERNEL_TYPES = [
    number for number, name in BUILT_IN_TYPES[RUNTIME_LEVEL].items() if name.startswith("KERNEL")
]
_PAUSE_MS = 2


@dataclass(frozen=True)
class Repeated:
    path: Path
    ops: int
    api_calls: int


def repeat_capture(source: Path, folder: Path, ops: int) -> Repeated:
    """Repeat the capture under `source` until it has `ops` ops. PMU records are left out."""
    original = _find_capture(source)
    findings = Findings()
    metadata = read_metadata(original, findings)
    host_data = DataFolder(original / "host", findings)
    host = {kind: _read(host_data, kind, record, MAGIC) for kind, record in _HOST_RECORDS.items()}
    is_expanded = tracks.read_is_expanded(HostFiles(host_data, metadata.plausible_ticks))
    is_eager = (host[calls.KIND]["end"] != calls.EVENT_MARK).all()
    kernels = int(np.isin(host[tracks.KIND]["task_type"], _KERNEL_TYPES).sum())
    if not (is_expanded and is_eager and kernels and len(metadata.devices) == 1):
        raise Failure(f"{original} is not an eager, single-device capture from CANN 8.5 or later")
    (device,) = metadata.devices
    log = _read(
        DataFolder(device.folder, findings), _LOG_KIND, task_logs.STARS_LOG, task_logs.MAGIC
    )
    numbering = _Numbering(host[tracks.KIND], log)
    host[calls.KIND] = _take(host[calls.KIND], host[calls.KIND]["time"] > 0)

    path = folder / original.name
    host_files = SliceWriter(path / "host" / "data")
    device_files = SliceWriter(path / device.folder.name / "data")
    period_ms = _PAUSE_MS + max(
        int(host[calls.KIND]["end"].max() - host[calls.KIND]["time"].min())
        * 1000
        // metadata.clock.hertz,
        int(np.ptp(log["time"])) * 1000 // device.clock.hertz,
    )
    copies = -(-ops // kernels)
    for copy in range(copies):
        for kind, records in host.items():
            moved = _later(records, copy * period_ms * metadata.clock.hertz // 1000)
            moved = numbering.tracks(moved, copy) if kind == tracks.KIND else moved
            host_files.append(f"aging.{kind}", moved)
        moved = _later(log, copy * period_ms * device.clock.hertz // 1000)
        flips = numbering.log(moved, copy)
        append_numbered(device_files, f"{_LOG_KIND}.{device.id}", moved)
        device_files.append(f"{scheduler.KIND}.{device.id}", flips)
    _copy_the_rest(original, path, metadata, (copies - 1) * period_ms)
    host_files.close()
    device_files.close()
    return Repeated(path, copies * kernels, copies * len(host[calls.KIND]))


class _Numbering:
    """Each stream's tasks, counted on through the copies."""

    def __init__(self, submitted: Records, log: Records) -> None:
        self._track_keys = _keys(submitted["stream"], submitted["task"])
        self._keys = np.unique(self._track_keys)
        can_swap = ~np.isin(log["head"] >> 10, (3, 4))
        self._is_swapped = (log["stream_word"] >= 0x8000) & can_swap
        self._stream, task = unpack_ids(log["stream_word"], log["task_word"], True, can_swap)
        self._log_keys = _keys(self._stream, task)
        self._is_task_start = log["head"] & 0x3F == task_logs.TASK_START
        if not np.array_equal(np.sort(self._track_keys), np.unique(self._log_keys)):
            raise Failure("a capture can be repeated only if each task was submitted and run once")

    def tracks(self, submitted: Records, copy: int) -> Records:
        """Renumber the tracks, and return them with their flips."""
        ids = self._ids(self._track_keys, copy)
        submitted["task"], submitted["flip_number"] = ids.task, ids.flip_number
        flips = _later(_take(submitted, ids.follows_flip), -1)
        flips["task"], flips["task_type"], flips["kernel"] = FLIP_TASK_ID, tracks.FLIP, 0
        return in_time_order(submitted, flips)

    def log(self, log: Records, copy: int) -> Records:
        """Renumber the log in place, and return its flips."""
        ids = self._ids(self._log_keys, copy)
        for name, word in pack_ids(self._stream, ids.task, self._is_swapped).items():
            log[name] = word
        where = ids.follows_flip & self._is_task_start
        return flip_records(where, self._stream, ids.flip_number, log["time"])

    def _ids(self, keys: Ints, copy: int) -> TaskIds:
        first, stop = (np.searchsorted(self._keys, (keys >> 16) + each << 16) for each in (0, 1))
        return TaskIds.after(copy * (stop - first) + np.searchsorted(self._keys, keys) - first)


def _keys(stream: np.ndarray, task: np.ndarray) -> Ints:
    keys: Ints = stream.astype(np.int64) << 16 | task
    return keys


def _find_capture(source: Path) -> Path:
    found = list(source.rglob("host/start_info"))
    if len(found) != 1:
        raise Failure(f"{source} holds {len(found)} captures, and one is needed")
    return found[0].parents[1]


def _read(folder: DataFolder, kind: str, record: np.dtype[np.void], magic: int) -> Records:
    blocks = folder.blocks(kind, record, magic)
    return np.frombuffer(b"".join(raw_records(each.records).tobytes() for each in blocks), record)


def _take(records: Records, where: Bools) -> Records:
    taken: Records = raw_records(records)[where].view(records.dtype)
    return taken


def _later(records: Records, ticks: int) -> Records:
    moved: Records = raw_records(records).copy().view(records.dtype)
    for name in {"time", "end"}.intersection(records.dtype.names or ()):
        moved[name] += ticks
    return moved


def _copy_the_rest(original: Path, path: Path, metadata: Metadata, extra_ms: int) -> None:
    """Metadata and dictionaries, with the end of the capture moved."""
    for pattern in ("host/*", f"{metadata.devices[0].folder.name}/*", "host/data/unaging.*[0-9]"):
        for file in filter(Path.is_file, original.glob(pattern)):
            target = path / file.relative_to(original)
            shutil.copyfile(file, target)
    for file in path.glob("*/end_info*"):
        if file.suffix != ".done":
            end = json.loads(file.read_bytes())
            for key, per_ms in (("collectionTimeEnd", 1000), ("clockMonotonicRaw", 1_000_000)):
                end[key] = str(int(end[key]) + extra_ms * per_ms)
            write_closed(file, json.dumps(end))
