import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.columnar.keys import pack, places, stable_order, sums_by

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


@pytest.mark.parametrize("far", [6, 900])
def test_sums_are_exact_beyond_what_a_float_holds(far):
    first, second, (sums,) = sums_by(
        np.array([far, 5, far]), np.array([1, 0, 1]), [np.array([2**60, 0, 1])]
    )
    assert list(zip(first, second, sums, strict=True)) == [(5, 0, 0), (far, 1, 2**60 + 1)]


@pytest.mark.parametrize("side", ["left", "right"])
def test_many_keys_find_the_places_that_numpy_finds(side):
    keys = np.random.default_rng(0).integers(-50, 3000, 5000)
    for known in (np.sort(keys[:900]), keys[:0]):
        assert places(known, keys, side).tolist() == np.searchsorted(known, keys, side).tolist()
