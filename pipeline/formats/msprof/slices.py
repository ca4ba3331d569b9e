"""The files of a data folder, put together into streams of records."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, SupportsInt

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.prefetch import Item, prefetched
from pipeline.concatenation import Concatenation
from pipeline.diagnostics import Finding, Findings
from pipeline.formats.layout import Records
from pipeline.formats.msprof.framing import Framer
from pipeline.formats.msprof.metadata import INTERRUPTED

AGED_OUT = Finding(
    "aged_out",
    "warning",
    "The oldest slices were deleted, so the start of the capture is missing",
    "Raise --storage-limit or free the disk, or profile fewer steps.",
)
MISSING_SLICES = Finding(
    "missing_slices", "warning", "Slices are missing", "Copy the capture again."
)
WRONG_FILE_SIZE = Finding(
    "wrong_file_size",
    "warning",
    "Files do not have the size that the collector recorded",
    "Copy the capture again.",
)
DAMAGED_RECORDS = Finding(
    "damaged_records",
    "warning",
    "Records that are cut short, overwritten or without their magic number were skipped",
    "Copy the capture again. If the original is the same, check the disk that it was written to.",
)
IMPOSSIBLE_TIMES = Finding(
    "impossible_times",
    "warning",
    "Records with a time of 0, or far outside the capture, were left out",
    "Copy the capture again.",
)
UNREAD_FILES = Finding(
    "unread_files",
    "info",
    "Data files of these kinds are not decoded",
    "Use the vendor's msprof if you need them.",
)

READ_BYTES = 8 << 20
_SLICE = re.compile(r"(?P<stream>(?:(?:un)?aging\.)?(?P<kind>.+?)(?:\.\d+)?)\.slice_(?P<n>\d{1,9})")


class Block(NamedTuple):
    """Sound records that follow each other in one stream."""

    records: Records
    losses: NDArray[np.int32]
    """For each record, how often bytes were lost before it in its kind's files."""
    is_unaging: bool


class Run(NamedTuple):
    """Slices with no bytes missing between them."""

    files: list[Path]
    is_unaging: bool
    begins_stream: bool
    """Whether its bytes are counted from the stream's first, with none added on the way."""
    ends_stream: bool
    """Whether its last byte is the last that the collector wrote."""

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self.files)


class DataFolder:
    """A `data` folder. A kind is a file name less its ageing prefix, device number and slice."""

    def __init__(self, side: Path, findings: Findings, reads_ahead: bool = False) -> None:
        self._side, self._reads_ahead = side, reads_ahead
        self._findings = findings
        self._streams: dict[str, dict[str, dict[int, Path]]] = defaultdict(
            lambda: defaultdict(dict)
        )
        self._unread: set[str] = set()
        self._damaged: set[str] = set()
        self._resized: set[str] = set()
        self._names = {path.name for path in (side / "data").glob("*")}
        for name in sorted(self._names, reverse=True):  # "unaging" comes first: it is older.
            if match := _SLICE.fullmatch(name.removesuffix(".done")):
                slices = self._streams[match["kind"]][match["stream"]]
                slices[int(match["n"])] = side / "data" / match[0]
                self._unread.add(match["kind"])
            elif not name.endswith((".done", ".complete")) and not name.startswith("."):
                self._unread.add(name)

    def has(self, kind: str) -> bool:
        return kind in self._streams

    def is_empty(self) -> bool:
        return not self._streams

    def has_unread(self) -> bool:
        return bool(self._unread)

    def has_damage(self, besides: str = "") -> bool:
        return bool(self._damaged - {besides})

    def has_unplaced_loss(self, kind: str) -> bool:
        """Whether a file of this kind has the wrong size, which does not say where records went."""
        return kind in self._resized

    def is_damaged(self, kind: str) -> bool:
        """Whether records of this kind, as far as it has been read, are known to be lost."""
        return kind in self._damaged

    def report(self, finding: Finding, count: SupportsInt, kind: str) -> None:
        """Count a finding against the files of a kind."""
        self._findings.add(finding, count, f"{self._side.name}/data/*{kind}*")
        if int(count) and finding.severity != "info":
            self._damaged.add(kind)

    def report_unread(self) -> None:
        for kind in self._unread:
            self._findings.add(UNREAD_FILES, 1, kind)

    def blocks(self, kind: str, record: np.dtype[np.void], magic: int) -> Iterator[Block]:
        """The records whose `magic` is right, a few megabytes at a time; one block at least."""
        losses = 0
        for run in self.runs(kind):
            framer, fill = Framer(record, magic, losses), Concatenation(run.files).fill
            size = run.size
            framed = framer.frame(fill, min(size + 1, READ_BYTES))
            for records, lost_before in self.ahead(framed) if size > READ_BYTES else framed:
                yield Block(records, lost_before, run.is_unaging)
            losses = framer.losses + 1
            self.report(DAMAGED_RECORDS, framer.skipped_records, kind)
        if not losses:
            yield Block(np.empty(0, record), np.empty(0, np.int32), False)

    def ahead(self, items: Iterator[Item]) -> Iterator[Item]:
        """The items, made on another thread if memory allows."""
        return prefetched(items) if self._reads_ahead else items

    def contents(self, kind: str) -> list[bytes]:
        """The bytes of each unbroken run of slices, for small files without fixed records."""
        return [b"".join(path.read_bytes() for path in run.files) for run in self.runs(kind)]

    def head(self, kind: str, size: int) -> bytes:
        """The first bytes of a kind, to tell its layout by."""
        slices = (
            path
            for stream in self._streams.get(kind, {}).values()
            for _, path in sorted(stream.items())
        )
        head = memoryview(bytearray(size))
        count = Concatenation([path for path in slices if path.name in self._names]).fill(head)
        return bytes(head[:count])

    def runs(self, kind: str) -> Iterator[Run]:
        """The slices of a kind in order, split wherever bytes are missing between two of them."""
        self._unread.discard(kind)
        for stream, slices in self._streams.get(kind, {}).items():
            present = {n: path for n, path in sorted(slices.items()) if path.name in self._names}
            first = min(present, default=0)
            self.report(AGED_OUT, first, kind)
            self.report(MISSING_SLICES, max(slices) + 1 - first - len(present), kind)
            files: list[Path] = []
            for number, path in present.items():
                files.append(path)
                growth = self._growth(path, kind)
                if growth or number + 1 not in present:
                    begins = len(files) == number + 1 and (growth or 0) <= 0
                    ends = number == max(slices) and growth == 0
                    yield Run(files, stream.startswith("unaging"), begins, ends)
                    files = []

    def _growth(self, path: Path, kind: str) -> int | None:
        """How much larger a file is than the collector recorded; None if that is not known."""
        if f"{path.name}.done" not in self._names:
            # Some copies leave out every sidecar, which says nothing about how profiling ended.
            has_sidecars = any(name.endswith(".done") for name in self._names)
            self._findings.add(INTERRUPTED, has_sidecars, f"{path.name} was never closed")
            return None
        with suppress(OSError):
            recorded = re.match(rb"filesize:(\d{1,18})\s", Path(f"{path}.done").read_bytes())
            if recorded:
                if growth := path.stat().st_size - int(recorded[1]):
                    self.report(WRONG_FILE_SIZE, 1, kind)
                    self._resized.add(kind)
                return growth
        return None
