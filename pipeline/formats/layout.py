"""Named byte layouts."""

from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.columnar.arrays import Arrays

Records = NDArray[np.void]


def layout(size: int, /, **fields: tuple[int, Any]) -> np.dtype[np.void]:
    """A record of `size` bytes. Each field is (offset, NumPy type); other bytes are ignored."""
    offsets, formats = zip(*fields.values(), strict=True)
    return np.dtype(
        {"names": list(fields), "offsets": offsets, "formats": formats, "itemsize": size}
    )


def fields(records: Records, *names: str, **computed: NDArray[Any]) -> Arrays:
    """Some fields of the records, copied out of the read buffer, and computed columns."""
    return Arrays({name: records[name].copy() for name in names}, **computed)


def records_at(
    data: NDArray[np.uint8], offsets: NDArray[Any], record: np.dtype[np.void]
) -> Records:
    """The records that begin at these offsets, for files whose records differ in size."""
    if not len(offsets):
        return np.empty(0, record)
    windows = np.lib.stride_tricks.sliding_window_view(data, record.itemsize)
    records: Records = windows[offsets].reshape(-1).view(record)
    return records


def row_hashes(rows: NDArray[Any]) -> NDArray[np.uint64]:
    """A 64-bit hash of each row of a matrix, by which equal payloads are recognised."""
    if not len(rows):
        return np.empty(0, np.uint64)
    data = np.ascontiguousarray(rows)
    width = data.nbytes // len(data)
    payloads = pa.Array.from_buffers(pa.binary(width), len(data), [None, pa.py_buffer(data)])
    # Given a bare array, Polars would import pyarrow.compute, which takes 30 ms.
    return pl.Series(pa.record_batch({"payload": payloads})).struct[0].hash().to_numpy()
