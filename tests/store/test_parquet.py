"""Every form of column reaches the file as the table declares it, as another reader sees it."""

import duckdb
import numpy as np
import polars as pl
import pytest

from pipeline.columnar.values import Masked, Texts, as_frame
from pipeline.schema import TABLES
from pipeline.store.parquet import PartWriter


def written(folder, table, rows):
    with PartWriter(folder, "c0ffee") as writer:
        writer.write(table, rows)
    return duckdb.connect().read_parquet(str(folder / f"{table}-0000.parquet"))


@pytest.mark.parametrize("copies", [1, 1000, 50_000], ids=["small", "medium", "large"])
def test_each_form_of_column_is_stored_with_its_nulls(tmp_path, copies):
    row = np.tile([0, 1, 2], copies)
    rows = {
        "device_id": 3,
        "model_id": Masked.unless(np.array([-1, 2**40, -1]), -1).take(row),
        "name": Texts.of(["加", None, "Add"]).take(row),
        "op_type": Texts.of([None]).take(row * 0),
        "task_type": pl.Series(["AI_CORE", "", None]).gather(row),
        "is_hf32": Masked(np.array([True, False, True]), np.array([True, True, False])).take(row),
        "start_ns": 1_800_000_000_000_000_001 + row,
        "call_id": None,
    }
    expected = [
        (3, None, "加", None, "AI_CORE", True, 1_800_000_000_000_000_001, None),
        (3, 2**40, None, None, "", False, 1_800_000_000_000_000_002, None),
        (3, None, "Add", None, None, None, 1_800_000_000_000_000_003, None),
    ] * copies
    stored = written(tmp_path, "ops", rows)
    assert stored.select(*rows).fetchall() == as_frame(rows).rows() == expected
    declared = [(each.name, each.type) for each in TABLES["ops"].stored_columns]
    assert list(zip(stored.columns, map(str, stored.types), strict=True)) == declared


def test_a_number_too_large_for_its_column_is_null_and_never_wraps(tmp_path):
    rows = {
        "thread_id": np.array([2**31 - 1, 2**31], np.uint32),
        "call_id": np.array([1, 2**63], np.uint64),
    }
    stored = written(tmp_path, "api_calls", rows)
    assert stored.select(*rows).fetchall() == [(2**31 - 1, 1), (None, None)]


@pytest.mark.parametrize("count", [127, 128, 129, 40_000])
def test_any_number_of_distinct_texts_is_kept_apart(tmp_path, count):
    names = [None, *(f"op {number}" for number in range(count, 0, -1)), None]
    stored = written(tmp_path, "operators", {"name": Texts.of(pl.Series(names))})
    assert [name for (name,) in stored.select("name").fetchall()] == names
