"""Files of fixed-size records that have no magic number."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.column import Bools
from pipeline.formats.layout import Records
from pipeline.formats.msprof.slices import DAMAGED_RECORDS, DataFolder, Run


def read_unframed(folder: DataFolder, kind: str, record: np.dtype[np.void]) -> Iterator[Records]:
    """The records whose place is certain, less those that zeros have overwritten."""
    size = record.itemsize
    for run in folder.runs(kind):
        # Slices end anywhere, so only the two ends of a stream show where its records begin.
        if run.begins_stream or run.ends_stream:
            skip = 0 if run.begins_stream else run.size % size
            folder.report(DAMAGED_RECORDS, run.size % size > 0, kind)
            for data in _in_blocks(run, skip, size):
                is_sound = _is_clear_of_zeros(data)
                folder.report(DAMAGED_RECORDS, int((~is_sound).sum()), kind)
                yield data[1:-1][is_sound].reshape(-1).view(record)
        else:
            folder.report(DAMAGED_RECORDS, -(-run.size // size), kind)


def _in_blocks(run: Run, skip: int, size: int) -> Iterator[NDArray[np.uint8]]:
    """Records as rows of bytes. Each block has the record before and the one after it as well."""
    edge = b"\xff" * size
    data = edge
    for path in run.files:
        content = path.read_bytes()
        data, skip = data + content[skip:], max(0, skip - len(content))
        if path == run.files[-1]:
            data = data[: len(data) // size * size] + edge
        if (count := len(data) // size) > 2:
            yield np.frombuffer(data, np.uint8, count * size).reshape(count, size)
            data = data[(count - 2) * size :]


def _is_clear_of_zeros(rows: NDArray[np.uint8]) -> Bools:
    """For all but the outer two rows. The zeros of a blank record may reach into its neighbours."""
    is_used = rows.max(axis=1) > 0
    is_clear: Bools = is_used[:-2] & is_used[1:-1] & is_used[2:]
    return is_clear
