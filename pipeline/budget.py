"""How a memory limit is spent on one capture."""

import sys
from dataclasses import dataclass

MB = 1_000_000
PROCESS_BYTES = 250 * MB
"""Python with its libraries loaded and its read buffers in use."""

_PART_BYTES_PER_ROW = 700
_FEWEST_PART_ROWS, _MOST_PART_ROWS = 50_000, 600_000
_KEPT_SHARE = 0.22
"""What stays in memory throughout, as a share of the raw bytes: a narrow row per launch."""
MARKER_WEIGHT = 7
"""Stamps are joined all at once, so a byte of theirs counts as this many others."""
_DECODED_SHARE = 0.9
"""What the decoded records take, as a share of the raw bytes, unless they are spilled to disk."""
_BYTES_PER_KIND, _FEWEST_KINDS = 1_700, 40_000
"""Ops that differ in name or shapes are described all at once. The least limit holds so many."""


class TooManyKindsError(Exception):
    """A capture turned out, while it was read, to need more memory than its size suggested."""


@dataclass(frozen=True)
class Budget:
    part_rows: int = _MOST_PART_ROWS
    """How many records are worked on at a time."""
    spills: bool = False
    """Whether decoded records wait on disk for their turn."""
    most_kinds: int = sys.maxsize
    """How many distinct ops can be described."""

    @property
    def waiting_parts(self) -> int:
        """How many finished parts may wait for the writer."""
        return 2 if self.spills else 8

    def require_room_for(self, kind_count: int) -> None:
        if kind_count > self.most_kinds:
            raise TooManyKindsError(
                f"over {self.most_kinds:,} of its ops differ in name or shapes, which is more than "
                f"the memory limit holds. Raise --memory-limit by {_BYTES_PER_KIND * 100_000 // MB}"
                " MB for each 100,000 more."
            )

    @staticmethod
    def within(limit_bytes: int, raw_bytes: int) -> "Budget":
        spare = limit_bytes - least_memory(raw_bytes)
        part_rows = min(_MOST_PART_ROWS, _FEWEST_PART_ROWS + spare // 2 // _PART_BYTES_PER_ROW)
        most_kinds = _FEWEST_KINDS + spare // _BYTES_PER_KIND
        return Budget(part_rows, limit_bytes < ample_memory(raw_bytes), most_kinds)


def least_memory(raw_bytes: int) -> int:
    """The smallest limit within which a capture of this size can be ingested."""
    return PROCESS_BYTES + int(raw_bytes * _KEPT_SHARE) + _part_bytes(_FEWEST_PART_ROWS, raw_bytes)


def ample_memory(raw_bytes: int) -> int:
    """The limit above which a capture of this size is no faster."""
    decoded = int(raw_bytes * _DECODED_SHARE)
    return least_memory(raw_bytes) + decoded + _part_bytes(_MOST_PART_ROWS, raw_bytes)


def _part_bytes(rows: int, raw_bytes: int) -> int:
    smallest_record = 32
    return min(rows, raw_bytes // smallest_record) * _PART_BYTES_PER_ROW
