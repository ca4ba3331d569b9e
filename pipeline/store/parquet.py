"""Frames written as Parquet parts in their table's schema, while the caller goes on working."""

from collections import Counter, deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from pipeline.schema import TABLES, Column
from pipeline.store.manifest import Row

_ARROW_TYPES = {
    "BIGINT": pa.int64(),
    "INTEGER": pa.int32(),
    "UBIGINT": pa.uint64(),
    "FLOAT": pa.float32(),
    "DOUBLE": pa.float64(),
    "BOOLEAN": pa.bool_(),
    "VARCHAR": pa.string(),
}
_RISING = (
    "start_ns",
    "launch_ns",
    "time_ns",
    "device_end_ns",
    "call_id",
    "op_id",
    "task_id",
    "stamp_id",
    "parent_id",
)
"""Columns with these endings grow from row to row, so their differences are small."""
_MOST_WAITING = 2
_ROWS_WORTH_A_THREAD = 20_000


class PartWriter:
    def __init__(self, folder: Path, capture_id: str) -> None:
        self._folder = folder
        self._capture_id = capture_id
        self._part_counts: Counter[str] = Counter()
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[Future[None]] = deque()
        self.files: dict[str, tuple[int, str]] = {}
        self.manifest_rows: dict[str, list[Row]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        self._thread.shutdown(cancel_futures=error_type is not None)
        while self._waiting and error_type is None:
            self._waiting.popleft().result()

    def write(self, table: str, rows: pl.DataFrame) -> None:
        """Columns that `rows` lacks are NULL, and those that the table lacks are ignored."""
        if rows.is_empty():
            return
        if TABLES[table].is_in_manifest:
            names = [column.name for column in TABLES[table].own_columns if column.name in rows]
            self.manifest_rows.setdefault(table, []).extend(rows.select(names).to_dicts())
            return
        name = f"{table}-{self._part_counts[table]:04}.parquet"
        self._part_counts[table] += 1
        if len(rows) < _ROWS_WORTH_A_THREAD:
            self._write(table, rows, name)
            return
        while len(self._waiting) >= _MOST_WAITING:
            self._waiting.popleft().result()
        self._waiting.append(self._thread.submit(self._write, table, rows, name))

    def _write(self, table: str, rows: pl.DataFrame, name: str) -> None:
        _, *columns = TABLES[table].stored_columns
        capture_id = pa.DictionaryArray.from_arrays(
            np.zeros(len(rows), np.int8), [self._capture_id]
        )
        arrays = {"capture_id": capture_id} | {each.name: _array(rows, each) for each in columns}
        encodings = {each.name: how for each in columns if (how := _encoding(each))}
        buffer = pa.BufferOutputStream()
        pq.write_table(
            pa.table(arrays),
            buffer,
            compression="zstd",
            compression_level=1,
            use_dictionary=[
                each
                for each in arrays
                if each not in encodings and arrays[each].null_count < len(rows)
            ],
            column_encoding=encodings,
            write_statistics=["start_ns"],
            store_schema=False,
            write_batch_size=1 << 14,
        )
        content = buffer.getvalue()
        (self._folder / name).write_bytes(content)
        self.files[name] = content.size, xxhash.xxh3_128_hexdigest(content)


def _array(rows: pl.DataFrame, column: Column) -> pa.Array:
    arrow_type = _ARROW_TYPES[column.type]
    values = rows.get_column(column.name, default=None)
    if values is None or values.null_count() == len(rows):
        return pa.nulls(len(rows), arrow_type)
    array = values.to_arrow(compat_level=pl.CompatLevel.oldest())
    return array if column.type == "VARCHAR" else array.cast(arrow_type, safe=False)


def _encoding(column: Column) -> str | None:
    """How a column is encoded, or None for a dictionary."""
    if column.type in ("VARCHAR", "BOOLEAN"):
        return None
    return "DELTA_BINARY_PACKED" if column.name.endswith(_RISING) else "BYTE_STREAM_SPLIT"
