"""Which leading steps are warm-up."""

import polars as pl

_SLOWER = 1.1
_SPREADS = 4.5
"""Median absolute deviations; about three standard deviations of normal noise."""


def is_warmup(*series: str) -> pl.Expr:
    """The first step of three or more, and the unusually slow steps that lead a series.

    Never more than half of the steps. Rows must be in time order within each series.
    """
    duration = pl.col("duration_ns")
    place = pl.int_range(pl.len())
    usual = duration.filter(place >= pl.len() // 2)
    spread = (usual - usual.median()).abs().median()
    is_slow = duration > pl.max_horizontal(
        usual.median() * _SLOWER, usual.median() + _SPREADS * spread
    )
    is_leading = (is_slow | ((place == 0) & (pl.len() >= 3))).cast(pl.Int8).cum_min() == 1
    return (is_leading & (place < pl.len() // 2)).over(*series)
