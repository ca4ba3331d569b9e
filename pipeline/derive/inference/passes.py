"""The passes among a device's ops, with the evidence for them or against any."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.column import Ints
from pipeline.derive.inference.bursts import are_parts_of, find_bursts
from pipeline.derive.inference.choice import choose
from pipeline.derive.inference.edges import find_edges
from pipeline.derive.inference.objections import objection
from pipeline.derive.inference.phase import find_phase
from pipeline.derive.inference.rhythms import find_rhythms
from pipeline.derive.inference.sequence import OpSequence, occurrences

_NO_EDGES = np.empty(0, np.int64)
_NO_REPETITION = "No stretch of ops repeats more closely than chance would have it."


class Passes(NamedTuple):
    evidence: str
    """One plain sentence: why these are passes, or why there are none."""
    edges: Ints
    """The index of each whole pass's first op, then the index after the last pass."""
    opener: int | None = None
    """The name that most passes start with."""


def find_passes(
    names: NDArray[np.int32], streams: NDArray[np.int32], start_ns: Ints, end_ns: Ints
) -> Passes:
    """The ops are sorted by start, and their names are codes from 0 up."""
    if len(names) < 3:
        return Passes("There are too few ops for anything to repeat.", _NO_EDGES)
    ops = OpSequence(names, streams, start_ns, end_ns)
    if not ops.has_order():
        return Passes(_NO_REPETITION, _NO_EDGES)
    passes, bursts = _rhythmic_passes(ops), find_bursts(ops)
    if bursts is None or are_parts_of(bursts, passes.edges):
        return passes
    turns = f"A few sequences of ops take turns, {len(bursts) - 1:,} times in all"
    return Passes(f"{turns}; each starts after an idle gap.", bursts)


def _rhythmic_passes(ops: OpSequence) -> Passes:
    rhythms = find_rhythms(ops)
    if not rhythms:
        return Passes(_NO_REPETITION, _NO_EDGES)
    rhythm, extent = choose(rhythms)
    phase = find_phase(rhythm, extent)
    edges = find_edges(rhythm, phase)
    if reason := objection(rhythm, extent, edges):
        return Passes(reason, _NO_EDGES)

    count = len(edges) - 1
    times = "once" if count == 1 else f"{count:,} times"
    share = f"covering {(edges[-1] - edges[0]) / len(ops):.0%} of the ops"
    if rhythm.length == 1:
        evidence = f"One op runs {times}, {share}; each step is one launch."
    else:
        sequence = f"A sequence of about {rhythm.length:,} ops"
        evidence = f"{sequence} runs {times} in full, {share}; {phase.reason}."
    openers = ops.names[edges[:-1][:: 1 + count // 1000]]
    return Passes(evidence, edges, int(openers[np.argmax(occurrences(openers, openers))]))
