"""Passes of a few programs that take turns in no fixed order, and so have no one rhythm."""

import numpy as np

from pipeline.columnar.column import Ints
from pipeline.derive.inference.sequence import HOST_WAIT_NS, OpSequence, occurrences

_MOST_PROGRAMS = 4
_SHORTEST = 5


def find_bursts(ops: OpSequence) -> Ints | None:
    """The first op of each burst, then the end of the last, if the ops are nothing but bursts.

    A burst opens with a pair of ops that only ever comes after a wait for the host, and is about
    as long as the others that open so.
    """
    is_woken = ops.idle_ns >= HOST_WAIT_NS
    is_woken[0] = True
    pairs = ops.pairs[ops.window]
    openers, wakings = np.unique(pairs[is_woken[ops.window]], return_counts=True)
    openers = openers[(wakings >= 2) & (wakings >= 0.9 * occurrences(openers, pairs))]
    if not 2 <= len(openers) <= _MOST_PROGRAMS:
        return None
    starts = np.flatnonzero(is_woken & np.isin(ops.pairs, openers))
    programs, lengths = ops.pairs[starts], np.diff(starts, append=len(ops))
    usual = np.array([np.median(lengths[programs == each]) for each in openers])
    off = lengths / usual[np.searchsorted(openers, programs)]
    # Parts of one pass or one layer, with a wait before each, never follow themselves.
    repeats = np.count_nonzero(programs[1:] == programs[:-1])
    is_even = np.mean(np.abs(off - 1) <= 0.2) >= 0.85 and len(starts) >= 6
    # The wait before a layer is shorter than that before a pass.
    waits = [np.median(ops.idle_ns[starts[programs == each]]) for each in openers]
    is_level = min(waits) >= max(*waits, 6 * HOST_WAIT_NS) / 3
    if usual.min() < _SHORTEST or repeats < 2 or not (is_even and is_level):
        return None
    return np.append(starts, len(ops)) if off[-1] >= 1 else starts


def are_parts_of(bursts: Ints, edges: Ints) -> bool:
    """Whether the passes between the edges each hold as many bursts, and leave few out."""
    if len(edges) < 3:
        return False
    parts = np.diff(np.searchsorted(bursts, edges))
    usual = np.median(parts)
    return bool(np.mean(parts == usual) >= 0.9 and len(bursts) - 1 - parts.sum() <= 2 * (usual - 1))
