import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from pipeline.clock import Clock

ANCHOR_NS = 1_767_232_800_123_456_789


def test_a_50_mhz_tick_is_20_ns_on_either_side_of_the_anchor():
    clock = Clock(50_000_000, anchor_tick=1000, anchor_ns=ANCHOR_NS)
    times = clock.to_ns(pl.Series([999, 1000, 1003], dtype=pl.UInt64))
    assert (times - ANCHOR_NS).to_list() == [-20, 0, 60]


@given(
    hertz=st.sampled_from([19_200_000, 38_400_000, 99_999_001, 2_593_906_000]),
    seconds=st.floats(-86_400, 30 * 86_400),
)
def test_a_month_of_ticks_converts_exactly(hertz, seconds):
    elapsed = int(seconds * hertz)
    clock = Clock(hertz, anchor_tick=2**55, anchor_ns=ANCHOR_NS)
    assert clock.to_ns(pl.Series([2**55 + elapsed])).item() == ANCHOR_NS + elapsed * 10**9 // hertz
