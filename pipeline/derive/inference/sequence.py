"""A device's ops as a sequence of keys, in which repetition can be looked for."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.column import Ints
from pipeline.columnar.groups import starts_run

Keys = NDArray[np.uint32]

WINDOW = 1 << 15
"""Ops in the middle of a capture that are searched for every marker."""
PHRASE = 4
"""Ops in a phrase."""
HOST_WAIT_NS = 40_000
"""A shorter gap may be one slow launch. A longer one is the host doing something else."""
_ODD = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B), np.uint32(0xC2B2AE35)


class Marker(NamedTuple):
    """Something to look for: one value of one of `OpSequence.keys`."""

    kind: int
    key: int


class OpSequence:
    """Ops in order of start. Each is known by its name, and by hashes of the names that follow it.

    A pair or a phrase marks a place in a pass that has no name of its own. Both follow the op's
    stream, which makes them blind to how streams interleave.
    """

    def __init__(
        self, names: NDArray[np.int32], streams: NDArray[np.int32], start_ns: Ints, end_ns: Ints
    ) -> None:
        self.names, self._streams = names.view(np.uint32), streams
        self.idle_ns = _idle_ns(streams, start_ns, end_ns)
        first = max(len(names) - WINDOW, 0) // 2
        self.window = slice(first, min(first + WINDOW, len(names)))
        self.keys = [self.names]
        """Each kind of key that the ops have, simplest first."""
        self.follows_streams = _streams_explain_order(self.names[self.window], streams[self.window])
        if self.follows_streams:
            self.keys.append(self.names * _ODD[2] + streams.view(np.uint32))
            order = _by_stream(streams)
            self.pairs, self.phrases = np.empty((2, len(names)), np.uint32)
            self.pairs[order], self.phrases[order] = _runs(self.names[order])
        else:
            self.pairs, self.phrases = _runs(self.names)
        self.keys += [self.pairs, self.phrases]

    def __len__(self) -> int:
        return len(self.names)

    def find(self, marker: Marker) -> Ints:
        return np.flatnonzero(self.keys[marker.kind] == marker.key)

    def sentences(self, part: slice, phrase_count: int) -> Keys:
        """Hashes of every run of that many phrases in a part of the ops, in no order."""
        phrases = self.phrases[part]
        if self.follows_streams:
            phrases = phrases[_by_stream(self._streams[part])]
        sentences = phrases
        for _ in range(phrase_count - 1):
            phrases = phrases[PHRASE:]
            sentences = sentences[:-PHRASE] * _ODD[2] + phrases
        return sentences

    def has_order(self) -> bool:
        """Whether the ops use clearly fewer phrases than they would if they were shuffled."""
        names = self.names[self.window]
        if occurrences(names, names).max() >= 0.9 * len(names):
            return True  # one kernel looks the same in any order
        shuffles = map(np.random.default_rng(0).permutation, [names] * 3)
        by_chance = np.mean([distinct(_runs(each)[1][: 1 - PHRASE]) for each in shuffles])
        return bool(distinct(self.phrases[self.window][: 1 - PHRASE]) <= 0.8 * by_chance)


def distinct(keys: Keys) -> int:
    return int(np.count_nonzero(starts_run(np.sort(keys))))


def occurrences(wanted: Keys, among: Keys) -> Ints:
    ranked = np.sort(among)
    return np.searchsorted(ranked, wanted, "right") - np.searchsorted(ranked, wanted)


def middle(values: Ints) -> int:
    """The lower median, which is always one of the values."""
    return int(np.sort(values)[(len(values) - 1) // 2])


def bags(names: Keys) -> Keys:
    """For each prefix, a hash of its names that does not depend on their order."""
    mixed = (names + 1) * _ODD[0]
    return np.cumsum((mixed ^ (mixed >> 15)) * _ODD[1], dtype=np.uint32)


def _idle_ns(streams: NDArray[np.int32], start_ns: Ints, end_ns: Ints) -> Ints:
    """How long every stream had been idle when each op started."""
    idle = np.zeros(len(start_ns), np.int64)
    np.maximum.accumulate(end_ns[:-1], out=idle[1:])
    np.subtract(start_ns[1:], idle[1:], out=idle[1:])
    np.maximum(idle, 0, out=idle)
    # A straggler from another stream, with a pause on each side, lies within one pause.
    at = np.flatnonzero(idle[:-1] >= HOST_WAIT_NS)
    is_alone = (streams[at - 1] == streams[at + 1]) & (streams[at] != streams[at + 1])
    at = at[is_alone & (idle[at + 1] >= np.maximum(idle[at] // 5, HOST_WAIT_NS))]
    idle[at + 1] += idle[at]
    idle[at] = 0
    return idle


def _runs(names: Keys) -> tuple[Keys, Keys]:
    """Hashes of each name with the next one, and with the next three."""
    pairs = (names + 1) * _ODD[0]
    pairs[:-1] += names[1:] + 1
    phrases = pairs * _ODD[1]
    phrases[:-2] += pairs[2:]
    return pairs, phrases


def _by_stream(streams: NDArray[np.int32]) -> Ints:
    return np.argsort(streams.astype(np.uint16), kind="stable")  # 16 bits get a radix sort


def _streams_explain_order(names: Keys, streams: NDArray[np.int32]) -> bool:
    """False for one stream, and where ops go to whichever stream is free."""
    if streams.min() == streams.max():
        return False
    followed, merged = (distinct(_runs(each)[0]) for each in (names[_by_stream(streams)], names))
    return followed <= merged
