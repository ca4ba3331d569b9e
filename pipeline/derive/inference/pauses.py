"""The longest idle gap of each cycle. If it keeps its place, the host is between passes there."""

from typing import NamedTuple

import numpy as np

from pipeline.columnar.column import Bools, Ints
from pipeline.derive.inference.sequence import HOST_WAIT_NS, OpSequence, middle

LONG_WAIT_NS = 3 * HOST_WAIT_NS
"""Longer than the waits within a layer, and about the least that Python needs between passes."""
_BACK_TO_BACK_NS = 1_000
"""A busy stream leaves up to this much between two ops."""
_CLEAR_LEAD = 2.5


class Pause(NamedTuple):
    phase: int
    """The op that follows it in the usual cycle."""
    idle_ns: int
    least_ns: int
    """What a gap must exceed to be taken for this pause."""
    stands_out: bool
    """No other gap of the usual cycle is nearly as long."""
    is_regular: bool
    """It comes at the same place in many cycles."""
    is_clear: bool
    """It is regular and stands out in most cycles."""

    @property
    def is_host_wait(self) -> bool:
        return self.is_clear and self.idle_ns >= HOST_WAIT_NS

    @property
    def is_long_wait(self) -> bool:
        return self.is_clear and self.idle_ns >= LONG_WAIT_NS


class Gaps:
    """The two longest idle gaps of each cycle between the beats."""

    def __init__(self, ops: OpSequence, beats: Ints) -> None:
        self._ops, self._beats = ops, beats
        lengths, heads = np.diff(beats), beats[:-1] - beats[0]
        idle_ns = ops.idle_ns[beats[0] + 1 : beats[-1] + 1].copy()
        self._longest_ns = np.maximum.reduceat(idle_ns, heads)
        peaks = np.flatnonzero(idle_ns == np.repeat(self._longest_ns, lengths))
        peaks = peaks[np.searchsorted(peaks, heads)]
        idle_ns[peaks] = 0
        self._second_ns = np.maximum.reduceat(idle_ns, heads)
        self._woken = woken = peaks + beats[0] + 1

        since, until, pairs = woken - beats[:-1], beats[1:] - woken, ops.pairs[woken]
        drift = np.minimum(np.abs(since - since[:, None]), np.abs(until - until[:, None]))
        # A prefill may be longer than a decode, which moves the gap but not the ops after it.
        self._in_same_place = drift <= middle(lengths) // np.where(pairs == pairs[:, None], 4, 50)

    def are_stalls(self) -> Bools:
        """The cycles whose longest gap is unlike the others', in place or in length."""
        company = self._in_same_place.sum(axis=1)
        is_overlong = self._longest_ns > 4 * middle(self._longest_ns) + HOST_WAIT_NS
        stalls: Bools = is_overlong | (company < 0.6 * company.max())
        return stalls

    def pause(self, usual: int) -> Pause:
        """The pause as that cycle has it."""
        start, stop = self._beats[usual : usual + 2].tolist()
        woken, length, idle_ns = int(self._woken[usual]), stop - start, middle(self._longest_ns)
        lead = self._longest_ns / (self._second_ns + _BACK_TO_BACK_NS)
        is_seen = self._in_same_place[usual] & ((lead >= 1.2) | (self._longest_ns >= HOST_WAIT_NS))
        sightings = np.count_nonzero(is_seen)
        if len(is_seen) == sightings == 1:  # the cycles that the capture cuts short may have it too
            in_phase = self._ops.idle_ns[woken % length :: length]
            sightings = np.count_nonzero(in_phase >= idle_ns // 3)
        is_regular = bool(sightings >= 2 and is_seen.mean() >= 0.4)
        is_sure = is_regular and (sightings > 3 or is_seen.mean() > 0.5)
        return Pause(
            phase=(woken - start) % length,
            idle_ns=idle_ns,
            least_ns=max(idle_ns // 4, middle(self._second_ns) * 3 // 2),
            stands_out=bool(lead[usual] >= _CLEAR_LEAD),
            is_regular=is_regular,
            is_clear=bool(is_sure and np.mean(lead >= _CLEAR_LEAD) >= 0.6),
        )
