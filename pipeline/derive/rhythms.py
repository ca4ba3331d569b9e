"""The rhythms of an op sequence: each scale (layer, pass, every k-th pass) at which it repeats."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

# What can mark a place: (ops in a row, whether the stream counts). A run of names marks a pass
# in which no single name is unique.
MARKER_SHAPES = ((1, False), (1, True), (2, False), (4, False))
MAX_RHYTHMS = 8
SAME_SCALE = 1.6  # markers whose counts are within this factor beat the same rhythm
LENGTH_SPREAD = 4  # a pass may be this many times longer or shorter than the usual one
CYCLES_EXAMINED = 24
OPS_COMPARED = 4096


@dataclass(frozen=True)
class Ops:
    """One device's ops, sorted by start."""

    tokens: NDArray[np.int32]
    streams: NDArray[np.int32]
    start_ns: Ints
    end_ns: Ints

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, part: slice) -> "Ops":
        return Ops(self.tokens[part], self.streams[part], self.start_ns[part], self.end_ns[part])

    def idle_ns(self) -> Ints:
        """How long every stream had been idle when each op started."""
        idle = np.zeros(len(self), np.int64)
        np.maximum.accumulate(self.end_ns[:-1], out=idle[1:])
        np.subtract(self.start_ns[1:], idle[1:], out=idle[1:])
        return np.maximum(idle, 0, out=idle)


@dataclass(frozen=True)
class Marker:
    """A run of names to look for, on one stream or on any."""

    tokens: tuple[int, ...]
    stream: int | None

    def find(self, ops: Ops) -> Ints:
        found = np.flatnonzero(ops.tokens[: len(ops) - len(self.tokens) + 1] == self.tokens[0])
        for ahead, token in enumerate(self.tokens[1:], 1):
            found = found[ops.tokens[ahead:][found] == token]
        return found if self.stream is None else found[ops.streams[found] == self.stream]


@dataclass(frozen=True)
class Pause:
    """The longest idle gap of each cycle."""

    before: Ints  # the ops that follow it
    idle_ns: int
    is_regular: bool  # it comes at the same place in most cycles
    is_clear: bool  # and no other gap is near it in length


@dataclass(frozen=True)
class Rhythm:
    """The cycles between the occurrences of one marker."""

    marker: Marker
    beats: Ints
    length: int  # ops in the usual cycle
    usual: NDArray[np.int32]  # the tokens of one such cycle
    coverage: float  # share of the sample that lies in cycles
    likeness: float  # how far neighbouring cycles agree: 0 by chance, 1 entirely
    pause: Pause

    @cached_property
    def names(self) -> NDArray[np.int32]:
        return np.unique(self.usual)


def middle(values: Ints) -> int:
    """The lower median, which is always one of the values."""
    return int(np.sort(values)[(len(values) - 1) // 2])


def group_middles(groups: Ints, values: Ints, sizes: Ints) -> Ints:
    """The lower median of each group of non-negative 32-bit values. No group may be empty."""
    ranked = np.sort(groups << 32 | values) & 0xFFFFFFFF
    return ranked[np.cumsum(sizes) - sizes + (sizes - 1) // 2]


def run_starts(values: Ints) -> Ints:
    """Where each run of equal values begins."""
    return np.flatnonzero(np.append(True, values[1:] != values[:-1]))


class Sample:
    """A stretch of ops, indexed by every marker that occurs in it more than once."""

    def __init__(self, ops: Ops) -> None:
        self.ops = ops
        self.idle_ns = ops.idle_ns()
        self.names = _dense(ops.tokens.astype(np.int64))
        size = len(ops)
        pairs = _dense(self.names[:-1] * size + self.names[1:])
        on_stream = self.names * size + _dense(ops.streams.astype(np.int64))
        places, counts, shapes = [], [], []
        for shape, keys in enumerate((self.names, on_stream, pairs, pairs[:-2] * size + pairs[2:])):
            if len(keys) < 2 or (shape == 1 and np.ptp(ops.streams) == 0):
                continue
            ranked = np.sort(keys * size + np.arange(len(keys)))
            count = np.diff(run_starts(ranked // size), append=len(keys))
            places.append((ranked % size)[np.repeat(count > 1, count)])
            counts.append(count[count > 1])
            shapes.append(np.full(len(counts[-1]), shape))
        self.places: Ints = np.concatenate(places)  # grouped by marker, ascending in each
        self.counts: Ints = np.concatenate(counts)
        self.shapes: Ints = np.concatenate(shapes)
        self.heads: Ints = np.cumsum(self.counts) - self.counts
        self.owners: Ints = np.repeat(np.arange(len(self.counts)), self.counts)

    def marker(self, index: int) -> Marker:
        width, by_stream = MARKER_SHAPES[self.shapes[index]]
        at = self.places[self.heads[index]]
        tokens = tuple(self.ops.tokens[at : at + width].tolist())
        return Marker(tokens, int(self.ops.streams[at]) if by_stream else None)

    def rhythms(self) -> list[Rhythm]:
        """The steadiest marker at each scale whose cycles resemble each other, finest first."""
        if not len(self.counts):
            return []
        within = self.owners[1:] == self.owners[:-1]
        owners, lengths = self.owners[1:][within], np.diff(self.places)[within]
        cycles = self.counts - 1
        usual = group_middles(owners, lengths, cycles)
        deviation = np.abs(np.log(lengths / usual[owners]))
        plausible = deviation <= np.log(LENGTH_SPREAD)
        coverage = (np.bincount(owners, lengths * plausible) + usual) / len(self.ops)
        # A lone cycle is steady by definition, so more cycles count for more.
        quality = np.minimum(coverage, 1) - (np.bincount(owners, deviation) + 0.2) / cycles
        quality -= 0.02 * self.shapes
        remaining = (coverage >= 0.35) & (np.bincount(owners, plausible) >= 0.7 * cycles)
        # Jitter between streams makes chance runs of names, but not at a steady beat.
        unsteadiness = np.bincount(owners, deviation) / cycles
        is_steady = unsteadiness <= 0.12
        remaining &= unsteadiness <= 0.55
        remaining &= (self.shapes == 0) | (is_steady & (coverage >= 0.6))
        ranking = np.lexsort((self.places[self.heads], -quality.round(6)))
        found = []
        for _ in range(MAX_RHYTHMS):
            ranking = ranking[remaining[ranking]]
            if not len(ranking):
                break
            best = ranking[0]
            ratio = self.counts / self.counts[best]
            remaining &= (ratio > SAME_SCALE) | (ratio < 1 / SAME_SCALE)
            if rhythm := self._rhythm(best, int(usual[best]), min(float(coverage[best]), 1)):
                found.append(rhythm)
        return sorted(found, key=lambda rhythm: -len(rhythm.beats))

    def _rhythm(self, index: int, length: int, coverage: float) -> Rhythm | None:
        beats = self.places[self.heads[index] :][: self.counts[index]]
        is_usual = np.diff(beats) == length
        likeness = self._likeness(beats, length, lag=1)
        # A loop over one or two names looks the same when shuffled, but not its exact beat.
        if length <= 4 and len(beats) >= 3 and is_usual.mean() >= 0.8 and coverage >= 0.7:
            likeness = max(likeness, 0.5)
        pause = self._pause(beats)
        if likeness < 0.4 and pause.is_clear and len(beats) > 3:  # two kinds of pass, in turn
            likeness = self._likeness(beats, length, lag=2)
        if likeness < (0.25 if pause.is_clear and length > 20 else 0.4):
            return None
        at = beats[middle(np.flatnonzero(is_usual))]
        usual = self.ops.tokens[at : at + length]
        return Rhythm(self.marker(index), beats, length, usual, coverage, likeness, pause)

    @cached_property
    def _phrases(self) -> tuple[Ints, Ints]:
        """Each op with the next two on its stream (-1 at the end), as it is and when shuffled.

        Following streams makes the comparison blind to how they interleave.
        """
        size = len(self.ops)
        order = np.argsort(self.ops.streams, kind="stable")
        streams = self.ops.streams[order]
        if len(run_starts(streams.astype(np.int64))) > size // 6:  # streams too short to follow
            order, streams = np.arange(size), np.zeros_like(streams)

        shuffled = np.random.default_rng(0).permutation(self.names)
        names = np.stack([self.names[order], shuffled])
        triples = (names[:, :-2] * size + names[:, 1:-1]) * size + names[:, 2:]
        codes = _dense(triples.ravel()).reshape(triples.shape)
        phrases = np.full((2, size), -1)
        phrases[:, order[:-2]] = np.where(streams[:-2] == streams[2:], codes, -1)
        return phrases[0], phrases[1]

    def _likeness(self, beats: Ints, length: int, lag: int) -> float:
        kept = max(min(OPS_COMPARED // length, 8 * CYCLES_EXAMINED), 6)
        edges = beats[max(len(beats) - kept, 0) // 2 :][:kept]
        if len(beats) <= 3:  # the cycles that the sample cuts short are evidence too
            edges = np.clip(np.r_[edges[0] - length, edges, edges[-1] + length], 0, len(self.ops))
        actual, shuffled = (_tally(phrases, edges, lag) for phrases in self._phrases)
        real, chance = _shared_share(actual, actual, lag), _shared_share(actual, shuffled, lag)
        return (real - chance) / (1 - chance) if real - chance > 0.1 else 0.0

    def _pause(self, beats: Ints) -> Pause:
        first = max(len(beats) - CYCLES_EXAMINED, 0) // 2
        edges = beats[first:][: CYCLES_EXAMINED + 1] + 1
        sizes = np.diff(edges)
        idle = self.idle_ns[edges[0] : edges[-1]].copy()
        heads = edges[:-1] - edges[0]
        longest = np.maximum.reduceat(idle, heads)
        peaks = np.flatnonzero(idle == np.repeat(longest, sizes))
        peaks = peaks[np.searchsorted(peaks, heads)]
        idle[peaks] = 0
        lead = longest / np.maximum(np.maximum.reduceat(idle, heads), 1)
        before = peaks + edges[0]
        # Prefill and decode may open with different names, so any name that recurs will do.
        openers = np.bincount(self.names[before])
        recurring = np.sort(openers[openers >= min(2, len(before))])[-2:].sum() / len(before)
        is_clear = bool(np.mean(lead >= 2.5) >= 0.6 and (recurring >= 0.5 or len(before) < 5))
        in_place = max(
            np.mean(np.abs(offsets - middle(offsets)) <= 1 + sizes // 50)
            for offsets in (peaks - heads, peaks - heads - sizes)
        )
        stands_out = np.median(lead) >= (1.1 if len(before) >= 4 else 1.2)
        same_name = openers.max() >= 0.6 * len(before)
        is_regular = is_clear or bool(in_place >= 0.6 and same_name and stands_out)
        return Pause(before, middle(longest), is_regular, is_clear)


def _dense(keys: Ints) -> Ints:
    return np.unique(keys, return_inverse=True)[1]


class _Tally(NamedTuple):
    keys: Ints  # phrase and cycle, such that adding one gives the same phrase in the next cycle
    counts: Ints
    cycle_sizes: Ints


def _tally(phrases: Ints, edges: Ints, lag: int) -> _Tally:
    cycles = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    phrases = phrases[edges[0] : edges[-1]]
    known = phrases >= 0
    keys, counts = np.unique((phrases * (len(edges) + lag) + cycles)[known], return_counts=True)
    return _Tally(keys, counts, np.bincount(cycles[known], minlength=len(edges) - 1))


def _shared_share(these: _Tally, those: _Tally, lag: int) -> float:
    """The share of a cycle's phrases in `these` that the cycle `lag` later has in `those`."""
    wanted, sizes = these.keys + lag, these.cycle_sizes
    later = np.minimum(np.searchsorted(those.keys, wanted), len(those.keys) - 1)
    shared = np.minimum(these.counts, those.counts[later])[those.keys[later] == wanted].sum()
    # The added op keeps a chance match of two or three ops from counting as proof.
    return float(shared / (np.minimum(sizes[:-lag], sizes[lag:]).sum() + 1))
