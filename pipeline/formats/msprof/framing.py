"""Cutting bytes into records, and finding the records again after damage."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.column import Bools, Ints
from pipeline.formats.layout import Records, records_at

_LOOK_AHEAD = 8
"""After this many bad records in a row, the boundaries themselves are in doubt."""
_PROOF_LENGTH = 3
"""So many magic numbers, a record apart, show where records begin."""


class Framer:
    """Frames fixed-size records that have a 16-bit `magic` field, in one unbroken run of bytes."""

    def __init__(self, record: np.dtype[np.void], magic: int, losses: int = 0) -> None:
        assert record.fields
        self._record = record
        self._size = record.itemsize
        self._magic = magic
        self._magic_offset: int = record.fields["magic"][1]
        self._skipped_bytes = 0
        self._follows_loss = False
        self.losses = losses

    @property
    def skipped_records(self) -> int:
        return -(-self._skipped_bytes // self._size)

    def frame(
        self, fill: Callable[[memoryview], int], chunk_size: int
    ) -> Iterator[tuple[Records, NDArray[np.int32]]]:
        """Sound records, each with the number of losses that came before it.

        `fill` reads into a buffer, and leaves it short only at the end of the bytes.
        """
        left_over = np.empty(0, np.uint8)
        while True:
            data = np.empty(len(left_over) + chunk_size, np.uint8)
            data[: len(left_over)] = left_over
            count = fill(data[len(left_over) :].data)
            data, is_last = data[: len(left_over) + count], count < chunk_size
            # The last records are judged with the next chunk, where damage can implicate them.
            margin = 0 if is_last else (_LOOK_AHEAD + _PROOF_LENGTH) * self._size
            records = np.frombuffer(data, self._record, len(data) // self._size)
            if (records["magic"] == self._magic).all():
                records = records[: max(0, len(data) - margin) // self._size]
                used = records.nbytes
                self.losses += self._follows_loss
                self._follows_loss = False
                yield records, np.broadcast_to(np.int32(self.losses), len(records))
            else:
                offsets = self._sound_offsets(data)
                offsets = offsets[offsets + self._size <= len(data) - margin]
                used = int(offsets[-1]) + self._size if len(offsets) else 0
                yield self._gather(data, offsets)
                # Do not carry a long stretch of rubbish along.
                if (rubbish := (len(data) - used - 2 * margin) // self._size * self._size) > 0:
                    used += rubbish
                    self._skipped_bytes += rubbish
                    self._follows_loss = True
            if is_last:
                self._skipped_bytes += len(data) - used
                return
            left_over = data[used:]

    def _gather(self, data: NDArray[np.uint8], offsets: Ints) -> tuple[Records, NDArray[np.int32]]:
        skipped = np.diff(offsets, prepend=-self._size) - self._size
        self._skipped_bytes += int(skipped.sum())
        is_after_loss = skipped > 0
        if len(offsets):
            is_after_loss[0] |= self._follows_loss
            self._follows_loss = False
        lost_before = self.losses + np.cumsum(is_after_loss, dtype=np.int32)
        self.losses += int(is_after_loss.sum())
        return records_at(data, offsets, self._record), lost_before

    def _sound_offsets(self, data: NDArray[np.uint8]) -> Ints:
        size = self._size
        count = len(data) - size + 1
        is_magic = np.ndarray(count, "<u2", data, self._magic_offset, (1,)) == self._magic
        (proven,) = np.nonzero(_repeats(is_magic, size, _PROOF_LENGTH))
        (lost,) = np.nonzero(_repeats(~is_magic, size, _LOOK_AHEAD))
        lost = np.sort(lost % size * count + lost)  # By phase, then by place.
        pieces, start = [], 0
        while start < count:
            phase = start % size * count
            place = np.searchsorted(lost, phase + start)
            stop = min(int(lost[place]) - phase, count) if place < len(lost) else count
            piece = np.arange(start, stop, size)
            piece = piece[is_magic[piece]]
            after = np.searchsorted(proven, piece[-1] + 1 if len(piece) else start + 1)
            resume = int(proven[after]) if stop < count and after < len(proven) else count
            if resume < count and (resume - start) % size:
                piece = piece[:-1]  # Bytes came or went, most likely inside this record.
            pieces.append(piece)
            start = resume
        return np.concatenate(pieces)


def _repeats(flags: Bools, stride: int, times: int) -> Bools:
    """Where a flag holds `times` times, `stride` apart, or until the data ends."""
    result = flags.copy()
    for shift in range(stride, stride * times, stride):
        result[:-shift] &= flags[shift:]
    return result


def chained_offsets(candidates: Ints, sizes: Ints, data_size: int) -> Ints:
    """Of the offsets that look like the start of a variable-size record, those that are one.

    A record counts if it fits, and ends where another begins or where too little is left for one.
    """
    ends = candidates + sizes
    fits = ends <= data_size
    is_followed = np.isin(ends, candidates) | (data_size - ends < 4)
    candidates, ends = candidates[fits & is_followed], ends[fits & is_followed]
    is_inside_another = candidates < np.append(0, np.maximum.accumulate(ends))[:-1]
    return candidates[~is_inside_another]
