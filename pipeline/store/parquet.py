"""Frames written as Parquet parts in their table's schema, while the caller goes on working."""

from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Self

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from pipeline.schema import TABLES, Column
from pipeline.schema.table import CAPTURE_ID
from pipeline.store.manifest import Row

_TYPES = {
    "BIGINT": (pl.Int64, pa.int64()),
    "INTEGER": (pl.Int32, pa.int32()),
    "UBIGINT": (pl.UInt64, pa.uint64()),
    "FLOAT": (pl.Float32, pa.float32()),
    "DOUBLE": (pl.Float64, pa.float64()),
    "BOOLEAN": (pl.Boolean, pa.bool_()),
    "VARCHAR": (pl.String, pa.string()),
}
_RISING = (
    "start_ns", "launch_ns", "device_end_ns",
    "call_id", "op_id", "task_id", "stamp_id", "parent_id",
)  # fmt: skip
"""Columns with these endings grow from row to row, so their differences are small."""
_ROWS_WORTH_A_THREAD = 20_000


class PartWriter:
    def __init__(self, folder: Path, capture_id: str, most_waiting: int = 2) -> None:
        self._most_waiting = most_waiting
        self._folder = folder
        self._capture_id = pl.Series(CAPTURE_ID.name, [capture_id], pl.Enum([capture_id]))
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

    def write(self, table: str, rows: pl.DataFrame | Callable[[], pl.DataFrame]) -> None:
        """Columns that `rows` lacks are NULL, and those that the table lacks are ignored.

        A function is called on the writer's thread, which puts a second core to work.
        """
        if isinstance(rows, pl.DataFrame) and rows.is_empty():
            return
        if isinstance(rows, pl.DataFrame) and TABLES[table].is_in_manifest:
            names = [column.name for column in TABLES[table].own_columns if column.name in rows]
            self.manifest_rows.setdefault(table, []).extend(rows.select(names).to_dicts())
            return
        name = f"{table}-{self._part_counts[table]:04}.parquet"
        self._part_counts[table] += 1
        if isinstance(rows, pl.DataFrame) and len(rows) < _ROWS_WORTH_A_THREAD:
            self._write(table, rows, name)
            return
        while len(self._waiting) >= self._most_waiting:
            self._waiting.popleft().result()
        self._waiting.append(self._thread.submit(self._write, table, rows, name))

    def _write(
        self, table: str, rows: pl.DataFrame | Callable[[], pl.DataFrame], name: str
    ) -> None:
        rows = rows if isinstance(rows, pl.DataFrame) else rows()
        if rows.is_empty():
            return
        _, *columns = TABLES[table].stored_columns
        rows = rows.hstack([self._capture_id.new_from_index(0, len(rows))])
        nulls = cache(partial(pa.nulls, len(rows)))
        arrays = {each.name: _array(rows, each, nulls) for each in (CAPTURE_ID, *columns)}
        encodings = {each.name: how for each in columns if (how := _encoding(each))}
        # A column that is declared to have no nulls is written a third faster.
        fields = [pa.field(key, each.type, each.null_count > 0) for key, each in arrays.items()]
        buffer = pa.BufferOutputStream()
        pq.write_table(
            pa.Table.from_arrays(list(arrays.values()), schema=pa.schema(fields)),
            buffer,
            compression="zstd",
            compression_level=1,
            use_dictionary=[
                key for key, each in arrays.items() if pa.types.is_dictionary(each.type)
            ],
            column_encoding=encodings,
            write_statistics=["start_ns"],
            store_schema=False,
            write_batch_size=1 << 14,
        )
        content = buffer.getvalue()
        (self._folder / name).write_bytes(content)
        self.files[name] = content.size, xxhash.xxh3_128_hexdigest(content)


def _array(
    rows: pl.DataFrame, column: Column, nulls: Callable[[pa.DataType], pa.Array]
) -> pa.Array:
    polars_type, arrow_type = _TYPES[column.type]
    values = rows.get_column(column.name, default=None)
    if values is None or values.null_count() == len(rows):
        return nulls(arrow_type)
    if not isinstance(values.dtype, pl.Enum) and values.dtype != polars_type:
        values = values.cast(polars_type, strict=False)
    return values.to_arrow(compat_level=pl.CompatLevel.oldest())


def _encoding(column: Column) -> str | None:
    """How a column is encoded, or None where the writer knows best."""
    if column.type in ("VARCHAR", "BOOLEAN"):
        return None
    return "DELTA_BINARY_PACKED" if column.name.endswith(_RISING) else "BYTE_STREAM_SPLIT"
