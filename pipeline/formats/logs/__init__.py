"""Logs, in which several kinds of dump may lie among other output, and SHMEM's saved structure.

A kind of dump is one module with a `Reader`, listed in READERS.
"""

from pathlib import Path

from pipeline.columnar.prefetch import prefetched
from pipeline.decoded import Decoded
from pipeline.formats.logs import shmem_structure
from pipeline.formats.logs.commands import CommandReader
from pipeline.formats.logs.ge import GeReader
from pipeline.formats.logs.hashes import HashReader
from pipeline.formats.logs.lines import Reader, mentions, read_passages
from pipeline.formats.logs.shmem import ShmemReader
from pipeline.formats.logs.subscribers import OpNameReader, OpReader

KIND = "log"
READERS: tuple[type[Reader], ...] = (
    GeReader,
    ShmemReader,
    HashReader,
    CommandReader,
    OpReader,
    OpNameReader,
)
_ANY_SIGN = "|".join(reader.SIGN for reader in READERS)


def recognises(path: Path) -> bool:
    return shmem_structure.read(path) is not None or mentions(path, _ANY_SIGN)


def decode(path: Path, decoded: Decoded) -> None:
    if (counters := shmem_structure.read(path)) is not None:
        shmem_structure.store(counters, decoded)
        return
    readers = [reader(decoded) for reader in READERS]
    for passage in prefetched(read_passages(path, decoded.budget.part_rows, decoded.findings)):
        for reader in readers:
            if reader.wants(passage):
                reader.read(passage.lines)
    for reader in readers:
        reader.finish()
