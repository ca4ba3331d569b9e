"""Records, and the slices and .done files in which the collector writes them."""

from pathlib import Path
from typing import Any

import numpy as np

from pipeline.columnar.column import Bools
from pipeline.formats.layout import Records

SLICE_BYTES = 2 << 20


def records(record: np.dtype[np.void], where: Bools, /, **columns: Any) -> Records:
    """A record for each true cell of `where`. Columns are broadcast to its shape."""
    result = np.zeros(np.count_nonzero(where), record)
    for name, column in columns.items():
        shape = where.shape + record[name].shape
        result[name] = np.broadcast_to(column, shape)[where] if np.ndim(column) else column
    return result


def raw_records(named: Records) -> Records:
    """A view without fields. When NumPy copies named fields, it leaves the other bytes unset."""
    return named.view(f"V{named.itemsize}")


def in_time_order(*parts: Records, by: str = "time") -> Records:
    """Merge records of one size."""
    order = np.argsort(np.concatenate([part[by] for part in parts]), kind="stable")
    raw = np.concatenate([raw_records(part) for part in parts])
    merged: Records = raw.take(order).view(parts[0].dtype)
    return merged


def write_closed(path: Path, content: str) -> None:
    path.write_text(content, encoding="utf-8")
    mark_done(path)


def mark_done(path: Path) -> None:
    done = f"filesize:{path.stat().st_size}\nstarttime:0\nendtime  :0\n"
    path.with_name(f"{path.name}.done").write_text(done)


class SliceWriter:
    """A data folder. A slice is closed by the record that takes it to 2 MiB."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self._counts: dict[str, int] = {}

    def append(self, name: str, new: Records) -> None:
        per_slice = -(-SLICE_BYTES // new.itemsize)
        while len(new):
            number, filled = divmod(self.count(name), per_slice)
            part, new = new[: per_slice - filled], new[per_slice - filled :]
            with (self.folder / f"{name}.slice_{number}").open("ab") as file:
                file.write(part.view(np.uint8).data)
            self._counts[name] = self.count(name) + len(part)

    def count(self, name: str) -> int:
        return self._counts.get(name, 0)

    def close(self) -> None:
        for path in list(self.folder.glob("*.slice_*[0-9]")):
            mark_done(path)
