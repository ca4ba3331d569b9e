"""aclshmem_prof_pe_t, as a program saves it from aclshmemx_get_prof. It has no magic number."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.decoded import Decoded
from pipeline.diagnostics import Findings
from pipeline.errors import PipelineError
from pipeline.formats.layout import layout
from pipeline.formats.logs.shmem_counters import store_counters
from pipeline.formats.logs.source import read_blocks

_BLOCKS_AND_FRAMES = ((64, 1024), (32, 32))
"""From version 1.5, and in 1.3."""
LAYOUTS = {
    (size := 8 + 16 * blocks * frames): layout(
        size, pe=(0, "<i4"), counters=(8, ("<i8", (blocks, 2, frames)))
    )
    for blocks, frames in _BLOCKS_AND_FRAMES
}
_PES, _COUNTS = range(16_384), range(2**40)


def read(path: Path) -> pl.DataFrame | None:
    """The probes that were used, if the file has the structure's size and possible values."""
    with suppress(PipelineError):
        data = b"".join(islice(read_blocks(path, max(LAYOUTS) + 1, Findings()), 2))
        if len(data) in LAYOUTS:
            (structure,) = np.frombuffer(data, LAYOUTS[len(data)])
            count, cycles = structure["counters"].swapaxes(0, 1)
            block, frame = np.nonzero(count | cycles)
            is_possible = int(count.min()) in _COUNTS and int(count.max()) in _COUNTS[1:]
            if is_possible and int(structure["pe"]) in _PES:
                return pl.DataFrame(
                    {
                        "block_id": block,
                        "frame_id": frame,
                        "cycles": cycles[block, frame],
                        "count": count[block, frame],
                    }
                ).with_columns(pe=int(structure["pe"]))
    return None


def store(counters: pl.DataFrame, decoded: Decoded) -> None:
    """The structure does not say which chip counted, so cycles cannot be turned into time."""
    unknown_rate = pl.lit(None, pl.Int32)
    store_counters(
        counters.with_columns(speaker=0, table_number=1, cycles_per_us=unknown_rate), decoded
    )
