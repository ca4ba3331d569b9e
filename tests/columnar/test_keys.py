import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pipeline.columnar.keys import pack, stable_order, sums_by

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


def test_sums_are_exact_beyond_what_a_float_holds():
    members, (sums,) = sums_by(np.array([900, 5, 900]), [np.array([2**60, 7, 1])])
    assert (members.tolist(), sums.tolist()) == ([1, 2], [7, 2**60 + 1])
