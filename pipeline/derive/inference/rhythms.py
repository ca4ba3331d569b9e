"""The rhythms of an op sequence: each scale (layer, pass, every k-th pass) at which it repeats."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from pipeline.columnar.column import Bools, Ints
from pipeline.columnar.groups import starts_run
from pipeline.derive.inference.pauses import Gaps
from pipeline.derive.inference.sequence import (
    PHRASE,
    WINDOW,
    Keys,
    Marker,
    OpSequence,
    bags,
    distinct,
    middle,
    occurrences,
)

FEW_KERNELS = 3
"""A cycle this short is a kernel loop, not a layer."""
LONGEST_LAYER = 200
MANY_NAMES = 40
"""A cycle with this many names is a whole graph, not a layer."""
FRAME_NAMES = 3
"""A prologue and an epilogue bring about this many names that layers lack, or more."""
LENGTH_SPREAD = 4
"""A pass may be this many times longer or shorter than the usual one."""
_SAME_SCALE = 1.5
_CYCLES_EXAMINED = 32
_OPS_COMPARED = 1 << 13


class Rhythm:
    """The cycles between the beats of one marker, judged by a few of them in the middle."""

    def __init__(self, ops: OpSequence, marker: Marker, beats: Ints, coverage: float) -> None:
        self.ops, self.marker = ops, marker
        self.coverage = coverage
        """The share of the ops that lie in cycles."""
        typical = middle(np.diff(beats))
        count = int(np.clip(WINDOW // typical, 4, _CYCLES_EXAMINED))
        beats = beats[max(len(beats) - count - 1, 0) // 2 :][: count + 1]
        lengths, gaps = np.diff(beats), Gaps(ops, beats)
        self.cycle_count = len(lengths)

        contents = np.diff(bags(ops.names[beats[0] : beats[-1] + 1])[beats - beats[0]])
        copies, off = occurrences(contents, contents), np.abs(lengths - typical)
        usual = int(np.lexsort((off, -copies, gaps.are_stalls(), off > typical // 10))[0])
        self.usual = slice(int(beats[usual]), int(beats[usual + 1]))
        """The least disturbed cycle. A phase is a distance in ops from its start."""
        self.length = int(lengths[usual])
        self.pause = gaps.pause(usual)
        deviation = np.abs(np.log(lengths / self.length))
        self.steadiness = float(np.interp(deviation, (0.1, 0.6), (1, 0)).mean())
        """1 if the cycles are equally long, and 0 if they differ by nearly twice."""
        self._surroundings = slice(max(beats[0] - self.length, 0), beats[-1] + self.length)

    @property
    def is_kernel_loop(self) -> bool:
        return self.length <= FEW_KERNELS

    @cached_property
    def is_model(self) -> bool:
        """Whether the cycle has what a layer lacks: layers and a frame, or a great many names."""
        has_frame = np.count_nonzero(np.any(self.landmarks, axis=0)) >= PHRASE
        has_layers = self.variety <= 0.62 and self.name_count > FEW_KERNELS
        return bool(has_frame and (has_layers or self.name_count >= MANY_NAMES))

    @cached_property
    def variety(self) -> float:
        """Distinct phrases per op of the cycle: 1 if nothing repeats in it, 1/n for n layers."""
        return distinct(self.ops.phrases[self.usual]) / self.length

    @cached_property
    def name_count(self) -> int:
        return distinct(self.ops.names[self.usual])

    @cached_property
    def landmarks(self) -> list[Bools]:
        """For each kind of key, the ops of the usual cycle whose key comes once a cycle."""
        return [self._once_a_cycle(keys) for keys in self.ops.keys]

    @property
    def frame_names(self) -> int:
        """How many names come once a cycle."""
        return int(np.count_nonzero(self.landmarks[0]))

    @cached_property
    def likeness(self) -> float:
        """The share of the other cycles' pairs of ops that the usual cycle has too."""
        sides = self._sides(reach=len(self.ops))
        return self.share_of_usual(np.concatenate([self.ops.pairs[side] for side in sides]))

    @property
    def fidelity(self) -> float:
        """Like `likeness`, but of runs so long that a random mix of short routines lacks them."""
        phrase_count = min(1 + self.length // 16, 4 + self.length // 512, 12)
        sides = self._sides(reach=_OPS_COMPARED)
        others = np.concatenate([self.ops.sentences(side, phrase_count) for side in sides])
        shared = occurrences(others, self.ops.sentences(self.usual, phrase_count))
        return int(np.count_nonzero(shared)) / max(len(others), 1)

    def share_of_usual(self, pairs: Keys) -> float:
        spaced = pairs[:: 1 + len(pairs) // _OPS_COMPARED]
        return float(np.mean(occurrences(spaced, self.ops.pairs[self.usual]) > 0))

    def _sides(self, reach: int) -> tuple[slice, slice]:
        """The cycles before and after the usual one, with those that the capture cuts short."""
        usual, around = self.usual, self._surroundings
        before = slice(max(usual.start - reach, around.start), usual.start)
        return before, slice(usual.stop, min(usual.stop + reach, around.stop))

    def _once_a_cycle(self, keys: Keys) -> Bools:
        values, counts = np.unique(keys[self.usual], return_counts=True)
        values = values[counts == 1]
        seen = occurrences(values, keys[self._surroundings])
        fewest, most = max(0.85 * self.cycle_count, 2), 1.15 * (self.cycle_count + 2)
        return occurrences(keys[self.usual], values[(seen >= fewest) & (seen <= most)]) > 0


def find_rhythms(ops: OpSequence) -> list[Rhythm]:
    """The steadiest marker at each scale whose cycles resemble each other."""
    kinds, places, counts, extents = map(np.concatenate, zip(*_markers(ops), strict=True))
    if not len(counts):
        return []
    heads, cycles = np.cumsum(counts) - counts, counts - 1
    owners = np.repeat(np.arange(len(counts)), cycles)
    lengths = np.delete(np.diff(places), heads[1:] - 1)
    typical = np.sort(owners << 32 | lengths)[np.cumsum(cycles) - cycles // 2 - 1] & 0xFFFFFFFF
    deviation = np.abs(np.log(lengths / typical[owners]))
    is_plausible = deviation <= np.log(LENGTH_SPREAD)
    coverage = np.minimum((np.bincount(owners, lengths * is_plausible) + typical) / extents, 1)
    unsteadiness = np.bincount(owners, deviation) / cycles
    # A lone cycle is steady by definition, so more cycles count for more.
    quality = coverage - unsteadiness - 0.2 / cycles - 0.02 * kinds
    remaining = np.lexsort((places[heads], -quality.round(6)))
    remaining = remaining[((coverage >= 0.3) & (unsteadiness <= 0.55))[remaining]]

    found = []
    while len(remaining):
        best = remaining[0]
        beats = places[heads[best] :][: counts[best]]
        marker = Marker(int(kinds[best]), int(ops.keys[kinds[best]][beats[0]]))
        found.append(Rhythm(ops, marker, beats, float(coverage[best])))
        scale = np.abs(np.log(typical[remaining] / typical[best]))
        remaining = remaining[scale >= np.log(_SAME_SCALE)]
    return [each for each in found if each.likeness >= (0.2 if each.pause.is_clear else 0.4)]


def _markers(ops: OpSequence) -> Iterator[tuple[Ints, Ints, Ints, Ints]]:
    """Every key that recurs in the window, then the names too rare to show their rhythm there.

    Gives the markers' kinds, their places one marker after another, their counts, and the number
    of ops searched.
    """
    window = np.arange(ops.window.start, ops.window.stop)
    is_whole = len(window) == len(ops)
    searches = [(kind, window, 2 if is_whole else 5, len(window)) for kind in range(len(ops.keys))]
    if not is_whole:
        searches.append((0, _rarest_ops(ops), 2, len(ops)))
    for kind, places, fewest, extent in searches:
        ranked = np.sort(ops.keys[kind][places].astype(np.int64) << 32 | places)
        counts = np.diff(np.flatnonzero(starts_run(ranked >> 32)), append=len(ranked))
        places = ranked[np.repeat(counts >= fewest, counts)] & 0xFFFFFFFF
        counts = counts[counts >= fewest]
        yield np.full_like(counts, kind), places, counts, np.full_like(counts, extent)


def _rarest_ops(ops: OpSequence) -> Ints:
    counts = np.bincount(ops.names)
    rare = np.flatnonzero((counts >= 2) & (counts <= 16 * len(ops) // WINDOW))
    rare = rare[np.argsort(counts[rare], kind="stable")]
    is_kept = np.zeros(len(counts), bool)
    is_kept[rare[np.cumsum(counts[rare]) <= 2 * WINDOW]] = True
    return np.flatnonzero(is_kept[ops.names])
