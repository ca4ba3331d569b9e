import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.columnar.keys import narrowed, pack, places, stable_order

values = st.integers(0, 3) | st.integers(-(2**61), 2**61)
tables = st.lists(st.tuples(values, values, values), max_size=8)


def columns(rows):
    return list(np.array(rows, np.int64).reshape(-1, 3).T)


@given(tables, tables)
def test_keys_sort_as_their_rows_do_across_tables(first, second):
    keys = np.concatenate(pack(columns(first), columns(second)))
    rows = first + second
    assert stable_order(keys).tolist() == sorted(range(len(rows)), key=rows.__getitem__)
    assert len(set(keys)) == len(set(rows))


@pytest.mark.parametrize("highest", [200, 60_000, 2**31, 2**61])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_every_way_of_sorting_is_stable(highest, is_shuffled):
    random = np.random.default_rng(0)
    key = random.choice(random.integers(0, highest, 500), 5000)
    key = key if is_shuffled else np.concatenate([np.sort(key), np.sort(key)])
    expected = sorted(range(len(key)), key=key.tolist().__getitem__)
    assert stable_order(narrowed(key)).tolist() == expected


def test_columns_of_any_integer_type_can_be_packed():
    is_late = np.array([True, False, False, False])
    thread = np.array([7, 2**32 - 1, 7, 7], np.uint32)
    time = np.array([0, -5, 3, -5]) + 1_800_000_000_000_000_000
    assert stable_order(*pack([is_late, thread, time])).tolist() == [3, 2, 1, 0]


@pytest.mark.parametrize("side", ["left", "right"])
def test_many_keys_find_the_places_that_numpy_finds(side):
    keys = np.random.default_rng(0).integers(-50, 30_000, 50_000)
    for known in (np.sort(keys[:20_000]), keys[:0]):
        assert places(known, keys, side).tolist() == np.searchsorted(known, keys, side).tolist()
