"""Counter ticks to nanoseconds, in integers: a float cannot hold Unix time to the nanosecond."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

Ticks = TypeVar("Ticks", NDArray[Any], pl.Series)
NS_PER_SECOND = 1_000_000_000


@dataclass(frozen=True)
class Clock:
    """A counter that runs at `hertz` and read `anchor_tick` at the Unix time `anchor_ns`."""

    hertz: int
    anchor_tick: int = 0
    anchor_ns: int = 0

    def to_ns(self, ticks: Ticks) -> Ticks:
        """The Unix time of each tick, rounded down. `ticks` must have no nulls."""
        if isinstance(ticks, pl.Series):
            return pl.Series(ticks.name, self.to_ns(ticks.to_numpy()))
        ratio, readings = self._ns_per_tick, ticks.astype(np.int64, copy=False)
        if ratio.denominator == 1:
            # The product may wrap, but then the sum wraps back.
            ns: NDArray[np.int64] = readings * ratio.numerator
            ns += (self.anchor_ns - self.anchor_tick * ratio.numerator + 2**63) % 2**64 - 2**63
            return ns
        # Multiplying the whole difference first would overflow within minutes.
        elapsed = readings - self.anchor_tick
        whole = elapsed // ratio.denominator
        elapsed -= whole * ratio.denominator
        ns = whole * ratio.numerator + elapsed * ratio.numerator // ratio.denominator
        ns += self.anchor_ns
        return ns

    @cached_property
    def _ns_per_tick(self) -> Fraction:
        return Fraction(NS_PER_SECOND, self.hertz)

    def tick_at(self, ns: int) -> int:
        """The counter's reading at a Unix time."""
        return self.anchor_tick + (ns - self.anchor_ns) * self.hertz // NS_PER_SECOND
