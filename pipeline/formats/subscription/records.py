"""The signed records of a dump, and finding them again after damage."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.columnar.column import Ints, ints
from pipeline.diagnostics import Finding, Findings
from pipeline.formats.layout import Records, fields, layout, records_at

LAYOUTS = {
    size: layout(
        size,
        signature=(0, "<u4"),
        model=(4, "<u4"),
        flag=(8, "<u4"),
        thread=(12, "<u4"),
        op_index=(16, "<i8"),
        duration=(24, "<i8"),
        time=(32, "<i8"),
        end=(40, "<i8"),
    )
    for size in (80, 72)
}
"""By record size. The counters and the device id that follow are left out: CANN leaves them 0."""

BAD_SIGNATURES = Finding(
    "bad_signatures",
    "warning",
    "Subscription records that are cut short or fail their signature were skipped",
    "Copy the dump again. A cut last record means that the recording program was killed.",
)

_CASTAGNOLI = 0x82F63B78
_READ_RECORDS = 1 << 17
_RECORDS_IN_CACHE = 1 << 13
_ANY_AND_ALL = np.bitwise_or, np.bitwise_and
_PROBES, _PROBE_BYTES = 9, 1 << 14


def record_size(path: Path) -> int | None:
    """The size at which signatures verify. Several places are tried, since any may be damaged."""
    last = max(0, path.stat().st_size - _PROBE_BYTES)
    with path.open("rb") as file:
        for offset in sorted({last * probe // (_PROBES - 1) for probe in range(_PROBES)}):
            file.seek(offset)
            data = file.read(_PROBE_BYTES)
            for size, record in LAYOUTS.items():
                if len(_search(data, record)):
                    return size
    return None


def read_records(
    path: Path, size: int, part_rows: int, findings: Findings
) -> Iterator[pl.DataFrame]:
    """op_index, model, flag, thread, time and duration of each sound record, in file order."""
    record = LAYOUTS[size]
    position = sound_until = 0
    with path.open("rb") as file:
        while len(data := file.read(min(part_rows, _READ_RECORDS) * size)) >= size:
            records = np.frombuffer(data, record, len(data) // size)
            if _is_signed(records).all():
                offsets = np.arange(0, records.nbytes, size)
            else:
                offsets = _search(data, record)
                records = records_at(np.frombuffer(data, np.uint8), offsets, record)
            if len(offsets):
                gaps = np.diff(position + offsets, prepend=sound_until - size) - size
                findings.add(BAD_SIGNATURES, (-(-gaps[gaps > 0] // size)).sum())
                sound_until = position + int(offsets[-1]) + size
                names = ("op_index", "model", "flag", "thread", "time", "duration")
                yield fields(records, *names).frame()
            position = file.seek(max(sound_until, position + len(data) - size + 1))
        findings.add(BAD_SIGNATURES, -(-(file.tell() - sound_until) // size))


def signatures(records: Records) -> NDArray[np.uint32]:
    """CRC-32C, without its final inversion, of all that follows each record's signature.

    CRC libraries take one message per call. A CRC is also the XOR of a term for each 16 bits, so
    many records can be done at once, and the many bits in which they agree only once.
    """
    crcs = np.empty(len(records), np.uint32)
    for first in range(0, len(records), _RECORDS_IN_CACHE):
        block = records[first : first + _RECORDS_IN_CACHE]
        words = block.view("<u8").reshape(len(block), -1).T.copy()
        words[0] ^= 0xFFFFFFFF << 32  # The initial value.
        in_any, in_all = (op.reduce(words, axis=1).view("<u2") for op in _ANY_AND_ALL)
        terms = _crc_terms()[len(in_any) - 1 :: -1]
        places = np.arange(2, len(in_any))
        is_agreed = (in_any == in_all)[places]
        crc = crcs[first : first + len(block)]
        crc[:] = np.bitwise_xor.reduce(terms[places, in_all[places]][is_agreed])
        for place in places[~is_agreed]:
            crc ^= terms[place].take(words[place // 4].view("<u2")[place % 4 :: 4])
    return crcs


@cache
def _crc_terms() -> NDArray[np.uint32]:
    """The term of each 16-bit value, by how many such values follow it."""
    term = np.arange(1 << 16, dtype=np.uint32)
    for _ in range(16):
        term = (term >> 1) ^ (term & 1) * np.uint32(_CASTAGNOLI)
    terms = [term]
    while len(terms) < max(LAYOUTS) // 2:
        terms.append(term[terms[-1] & 0xFFFF] ^ (terms[-1] >> 16))
    return np.stack(terms)


def _is_signed(records: Records) -> NDArray[np.bool_]:
    is_signed: NDArray[np.bool_] = signatures(records) == records["signature"]
    return is_signed


def _search(data: bytes, record: np.dtype[np.void]) -> Ints:
    """The offsets of the sound records, wherever they begin."""
    if len(data) < record.itemsize:
        return np.empty(0, np.int64)
    anywhere: Records = np.ndarray(len(data) - record.itemsize + 1, record, data, strides=(1,))
    # Sums are cheap, and leave few places for the signature to judge.
    (offsets,) = np.nonzero((anywhere["flag"] < 256) & (anywhere["signature"] != 0))
    time, duration, end = (anywhere[name][offsets] for name in ("time", "duration", "end"))
    offsets = offsets[time + duration == end]
    candidates = records_at(np.frombuffer(data, np.uint8), offsets, record)
    return ints(offsets[_is_signed(candidates)])
