"""Finds the repeating pass in a device's ops, knowing no op names.

A bounded sample shows the scales at which the ops repeat (`rhythms`). This module decides which
of them is the pass, and `pass_edges` then places its edges in the whole sequence.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pipeline.derive.pass_edges import find_edges
from pipeline.derive.rhythms import Ops, Rhythm, Sample

SAMPLE_SIZES = (1 << 14, 1 << 17, 1 << 19)
FEW_KERNELS = 3  # a cycle this short is a kernel loop, not a layer
MANY_NAMES = 40  # a cycle with this many names is a whole graph, not a layer
LONGEST_LAYER = 100
FRAME_NAMES = 3  # a prologue and an epilogue bring at least this many names that layers lack
NO_REPETITION = "No stretch of ops repeats more closely than chance would have it."


@dataclass(frozen=True)
class Passes:
    first_op: NDArray[np.int64]  # index of each whole pass's first op, ascending
    last_op: NDArray[np.int64]  # index of its last op (inclusive); passes do not overlap
    anchor: int | None  # the token that passes start at, so that the caller can name it
    evidence: str  # one plain sentence: why these are passes, or why there are none


def find_passes(
    tokens: NDArray[np.int32],
    streams: NDArray[np.int32],
    start_ns: NDArray[np.int64],
    end_ns: NDArray[np.int64],
) -> Passes:
    """The whole passes among one device's ops, which are sorted by start."""
    ops = Ops(tokens, streams, start_ns, end_ns)
    if len(ops) < 3:
        return _no_passes("There are too few ops for anything to repeat.")
    for size in SAMPLE_SIZES:
        sample = Sample(ops[max(len(ops) - size, 0) // 2 :][:size])
        rhythm, is_model = _choose(sample)
        is_settled = rhythm is not None and is_model and len(rhythm.beats) >= 6
        if size >= len(ops) or is_settled or not _has_rarer_names(ops, sample):
            break
    if rhythm is None:
        return _no_passes(NO_REPETITION)

    edges, phase = find_edges(ops, sample, rhythm)
    count = len(edges) - 1
    if count < (1 if is_model else 3 if rhythm.length <= FEW_KERNELS else 2):
        return _no_passes("The ops begin to repeat, but the capture holds too few whole passes.")
    if not is_model and _are_layers(ops, edges, rhythm):
        return _no_passes(
            f"A block of {rhythm.length:,} ops repeats {count:,} times, but the ops around it do "
            "not, so these look like the layers of a single pass."
        )
    openers = tokens[edges[:-1][:: max(count // 1000, 1)]]
    _, inverse, votes = np.unique(openers, return_inverse=True, return_counts=True)
    anchor = int(openers[np.argmax(votes[inverse])])
    block = "One op" if rhythm.length == 1 else f"A sequence of about {rhythm.length:,} ops"
    share = (edges[-1] - edges[0]) / len(ops)
    times = "once" if count == 1 else f"{count:,} times"
    evidence = f"{block} runs {times} in full, covering {share:.0%} of the ops; {phase}."
    return Passes(edges[:-1], edges[1:] - 1, anchor, evidence)


def _no_passes(evidence: str) -> Passes:
    return Passes(np.empty(0, np.int64), np.empty(0, np.int64), None, evidence)


def _has_rarer_names(ops: Ops, sample: Sample) -> bool:
    """Whether names recur too seldom for the sample to show their rhythm, as in a long pass."""
    body = ops.tokens[len(ops) // 10 : -len(ops) // 10][: 4 * SAMPLE_SIZES[-1]]
    counts = np.bincount(body)
    seen = np.bincount(sample.ops.tokens, minlength=len(counts))[: len(counts)]
    return bool(np.count_nonzero((counts >= 2) & (seen < 6)) >= 2)


def _choose(sample: Sample) -> tuple[Rhythm | None, bool]:
    """The rhythm of the pass, and whether its cycle is plainly a whole model."""
    chosen, is_model = None, False
    finer: list[Rhythm] = []
    for rhythm in sample.rhythms():
        has_layers = any(_is_layer_of(inner, rhythm) for inner in finer)
        if chosen is None or _encloses(sample, rhythm, chosen, is_model):
            chosen, is_model = rhythm, has_layers or len(rhythm.names) >= MANY_NAMES
        finer.append(rhythm)
    return chosen, is_model


def _is_layer_of(inner: Rhythm, outer: Rhythm) -> bool:
    repeats = min(len(inner.beats) / len(outer.beats), outer.length / inner.length)
    # Twice in a cycle and only roughly alike are the two halves of a layer, not two layers.
    return inner.length > FEW_KERNELS and repeats >= (1.8 if inner.likeness >= 0.85 else 2.7)


def _encloses(sample: Sample, outer: Rhythm, inner: Rhythm, inner_is_model: bool) -> bool:
    """Whether `inner` is a part of the pass `outer`, rather than `outer` every k-th pass."""
    if inner.coverage < 0.7 * outer.coverage and not inner.pause.is_clear:
        return True
    covers_less = outer.coverage < 0.7 * inner.coverage and not outer.pause.is_clear
    if covers_less or outer.length < 1.5 * inner.length:
        return False
    # A name that a pass has twice cuts it into unequal parts, and only one holds the long pause.
    is_uneven = np.mean(np.abs(np.diff(inner.beats) - inner.length) <= 0.2 * inner.length) < 0.7
    is_parted = outer.pause.is_clear and outer.pause.idle_ns > 10 * inner.pause.idle_ns
    if is_uneven and is_parted and not inner_is_model and len(outer.beats) >= 3:
        return True
    pauses_longer = outer.pause.is_regular and outer.pause.idle_ns > 3 * inner.pause.idle_ns
    frame = _frame_names(sample, outer, inner)
    if inner.length <= FEW_KERNELS:
        return outer.length <= 2 * inner.length + 2 or frame >= FRAME_NAMES
    if inner_is_model:
        if inner.pause.is_clear or len(inner.names) >= MANY_NAMES:
            return False
        # It may yet be half of a model, or a layer with a loop of its own, as over experts.
        is_half = 4 <= len(outer.beats) > len(inner.beats) / 2.5 and outer.pause.is_clear
        return is_half or (inner.length <= LONGEST_LAYER and pauses_longer and frame >= FRAME_NAMES)
    if inner.pause.is_clear:  # a layer may wait for the host too, but less than a pass does
        return pauses_longer and frame >= FRAME_NAMES
    is_exact = len(outer.beats) >= 3 and bool(np.mean(np.diff(outer.beats) == outer.length) >= 0.6)
    return frame > 0 or is_exact or pauses_longer


def _frame_names(sample: Sample, outer: Rhythm, inner: Rhythm) -> int:
    """How many names come with nearly every outer cycle, but with few of the inner ones."""
    totals = np.bincount(sample.names)
    cycles = len(outer.beats) - 1
    lengths = np.diff(outer.beats)
    if np.mean(np.abs(lengths - outer.length) <= 0.2 * outer.length) < 0.45:
        return 0  # a model has the same number of layers every time
    cycle = np.repeat(np.arange(cycles), lengths)
    present = np.unique(sample.names[outer.beats[0] : outer.beats[-1]] * cycles + cycle)
    spread = np.bincount(present // cycles, minlength=len(totals))
    is_rare = (totals >= 2) & (totals < 0.75 * len(inner.beats))
    names = int(np.count_nonzero(is_rare & (spread >= 0.8 * cycles)))
    return names if names > 1 or cycles > 2 else 0  # one stray name can fall evenly by chance


def _are_layers(ops: Ops, edges: NDArray[np.int64], rhythm: Rhythm) -> bool:
    """Whether the cycles have a prologue and an epilogue, at their two ends or in their midst."""
    if rhythm.length <= FEW_KERNELS or rhythm.pause.is_clear or len(ops) > SAMPLE_SIZES[-1]:
        return False
    foreign = np.flatnonzero(~np.isin(ops.tokens, rhythm.names))
    # An epilogue may have only names that layers have too: a norm and a matmul.
    is_layer_like = rhythm.length > max(16, len(rhythm.names))
    if len(foreign) and foreign[0] < edges[0]:
        has_epilogue = foreign[-1] >= edges[-1] or (is_layer_like and edges[-1] < len(ops))
        if has_epilogue:
            return True
    inside = foreign[(foreign >= edges[0]) & (foreign < edges[-1])]
    return len(np.unique(ops.tokens[inside])) >= FRAME_NAMES and np.ptp(inside) < 2 * rhythm.length
