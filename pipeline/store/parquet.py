"""Frames written as Parquet parts in their table's schema, while the caller goes on working."""

from collections import Counter, deque
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from pipeline.columnar.values import (
    Columns,
    Part,
    Texts,
    as_frame,
    columns_of,
    row_count,
)
from pipeline.schema import TABLES, Column
from pipeline.schema.table import CAPTURE_ID
from pipeline.store.arrow import as_arrow, nulls
from pipeline.store.manifest import Row

_STEADY = ("device_id", "model_id", "stream_id", "thread_id")
"""Columns with these endings seldom change from row to row."""
_PAGE_ROWS = 1 << 17
_ROWS_WORTH_ZSTD, _ROWS_WORTH_A_THREAD = 1_000, 20_000


class PartWriter:
    def __init__(self, folder: Path, capture_id: str, most_waiting: int = 2) -> None:
        self._most_waiting = most_waiting
        self._folder = folder
        self._capture_id = Texts.of([capture_id]).distinct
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

    def write(self, table: str, rows: Part) -> None:
        """Columns that `rows` lacks are NULL, and those that the table lacks are ignored.

        A function is called on the writer's thread, which puts a second core to work.
        """
        is_small = False
        if not callable(rows):
            rows = columns_of(rows)
            if not (count := row_count(rows)):
                return
            if TABLES[table].is_in_manifest:
                self._keep(table, rows)
                return
            is_small = count < _ROWS_WORTH_A_THREAD
        name = f"{table}-{self._part_counts[table]:04}.parquet"
        self._part_counts[table] += 1
        if is_small:
            self._write(table, rows, name)
            return
        while len(self._waiting) >= self._most_waiting:
            self._waiting.popleft().result()
        self._waiting.append(self._thread.submit(self._write, table, rows, name))

    def _keep(self, table: str, rows: Columns) -> None:
        names = (each.name for each in TABLES[table].own_columns if each.name in rows)
        kept = as_frame({name: rows[name] for name in names})
        self.manifest_rows.setdefault(table, []).extend(kept.to_dicts())

    def _write(self, table: str, part: Part, name: str) -> None:
        rows = columns_of(part)
        if not (count := row_count(rows)):
            return
        rows[CAPTURE_ID.name] = Texts(np.zeros(count, np.int8), self._capture_id)
        columns, null_column = TABLES[table].stored_columns, cache(partial(nulls, count=count))
        arrays = {
            each.name: as_arrow(rows.get(each.name), each.type, count) or null_column(each.type)
            for each in columns
        }
        # A column that is declared to have no nulls is written a third faster.
        fields = [pa.field(key, each.type, each.null_count > 0) for key, each in arrays.items()]
        buffer = pa.BufferOutputStream()
        pq.write_table(
            pa.Table.from_arrays(list(arrays.values()), schema=pa.schema(fields)),
            buffer,
            use_dictionary=[
                key for key, each in arrays.items() if pa.types.is_dictionary(each.type)
            ],
            **_packing(table, packs_times=count >= _ROWS_WORTH_ZSTD),
            write_statistics=["start_ns"],
            store_schema=False,
            write_batch_size=_PAGE_ROWS,
            max_rows_per_page=_PAGE_ROWS,
        )
        content = buffer.getvalue()
        (self._folder / name).write_bytes(content)
        self.files[name] = content.size, xxhash.xxh3_128_hexdigest(content)


@cache
def _packing(table: str, packs_times: bool) -> dict[str, object]:
    """Times are most of a store's bytes, so only they are worth the slower compression."""
    columns = TABLES[table].stored_columns
    times = [each.name for each in columns if packs_times and each.name.endswith("_ns")]
    return {
        "compression": {each.name: "zstd" if each.name in times else "lz4" for each in columns},
        "compression_level": dict.fromkeys(times, 1),
        "column_encoding": {
            each.name: _encoding(each) for each in columns if each.type != "VARCHAR"
        },
    }


def _encoding(column: Column) -> str:
    is_plain = column.type == "BOOLEAN" or column.name.endswith(_STEADY)
    return "PLAIN" if is_plain else "BYTE_STREAM_SPLIT"
