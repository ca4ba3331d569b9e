import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.columnar.groups import factorized, running_count, sums_by
from pipeline.columnar.numbering import Numbering


@pytest.mark.parametrize("far", [6, 900])
def test_sums_are_exact_beyond_what_a_float_holds(far):
    first, second, (sums,) = sums_by(
        np.array([far, 5, far]), np.array([1, 0, 1]), [np.array([2**60, 0, 1])]
    )
    assert list(zip(first, second, sums, strict=True)) == [(5, 0, 0), (far, 1, 2**60 + 1)]


@pytest.mark.parametrize(
    ("low", "high", "count"),
    [(0, 500, 300), (-500, 500, 300), (0, 2**62, 300), (0, 2**62, 20_000)],
    ids=["small", "negative", "sparse", "many"],
)
def test_values_are_factorized_alike_however_they_are_spread(low, high, count):
    random = np.random.default_rng(0)
    values = random.choice(random.integers(low, high, count), 40_000)
    distinct, places = factorized(values)
    assert distinct.tolist() == sorted(set(values.tolist()))
    assert distinct[places].tolist() == values.tolist()


@given(st.lists(st.booleans()))
def test_a_running_count_is_a_cumulative_sum(flags):
    assert running_count(np.array(flags, np.bool_)).tolist() == np.cumsum(flags).tolist()


@given(st.lists(st.lists(st.sampled_from([0, 3, 4, 9, 2**63, 2**64 - 1]), max_size=6)))
def test_hashes_keep_their_numbers_from_part_to_part(parts):
    numbering, seen = Numbering(), []
    for part in parts:
        new = [row for row, each in enumerate(part) if each not in seen + part[:row]]
        seen += [part[row] for row in new]
        numbers, rows = numbering.add(np.array(part, np.uint64))
        assert (numbers.tolist(), rows.tolist()) == ([seen.index(each) for each in part], new)
