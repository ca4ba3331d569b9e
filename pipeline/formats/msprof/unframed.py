"""Files of fixed-size records that have no magic number."""

from collections.abc import Iterator

import numpy as np

from pipeline.formats.layout import Records
from pipeline.formats.msprof.slices import DAMAGED_RECORDS, DataFolder


def read_unframed(folder: DataFolder, kind: str, record: np.dtype[np.void]) -> Iterator[Records]:
    """Only its size shows that a run of slices is in step, so a run of another size is left out."""
    for _, files in folder.runs(kind):
        count, spare_bytes = divmod(sum(path.stat().st_size for path in files), record.itemsize)
        if spare_bytes:
            folder.report(DAMAGED_RECORDS, count + 1, kind)
            continue
        rest = b""
        for path in files:
            data = rest + path.read_bytes()
            records = np.frombuffer(data, record, len(data) // record.itemsize)
            rest = data[records.nbytes :]
            yield records
