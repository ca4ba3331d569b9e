"""The edges of the passes in the whole sequence, once their rhythm and phase are known.

The landmarks nearest to the start of a pass vote on each edge, and so does a clear pause. A lost
or a stray op then changes nothing.
"""

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.column import Bools, Ints
from pipeline.columnar.groups import starts_run
from pipeline.derive.inference.phase import Phase
from pipeline.derive.inference.rhythms import LENGTH_SPREAD, Rhythm
from pipeline.derive.inference.sequence import Marker, bags

_VOTERS = 7
"""With the pause, one for each bit of a byte."""
_PAUSE = 1
_SNAP_REACH = 16
_Voters = list[tuple[Marker, int]]


def find_edges(rhythm: Rhythm, phase: Phase) -> Ints:
    """The first op of each whole pass, then the end of the last."""
    ops = rhythm.ops
    if rhythm.length == 1:
        starts = ops.find(rhythm.marker)
        return np.append(starts, starts[-1] + 1)
    pauses = np.zeros(1, np.int64)  # the start of the capture counts as one
    if phase.is_paused and rhythm.pause.is_clear:
        pauses = np.append(pauses, np.flatnonzero(ops.idle_ns > rhythm.pause.least_ns))
    voters = _voters(rhythm, phase.offset)
    starts = _elect(rhythm, voters, pauses)
    is_first_cut = len(starts) > 0 and starts[0] < 0
    starts = starts[(starts >= 0) & (starts < len(ops))]
    if not len(starts):
        return starts
    if phase.is_paused:
        starts = _snap_to_pauses(rhythm, starts)
    elif ops.follows_streams and starts[0] == 0:
        starts = _untangle(rhythm, starts)
    starts.sort()
    starts = starts[starts_run(starts)]
    if len(starts) > 2 and rhythm.share_of_usual(ops.pairs[starts[0] : starts[1]]) < 0.25:
        starts = starts[1:]  # a set-up that happens to open as a pass does
    first = [] if is_first_cut else _start_before(rhythm, starts, pauses)
    last = _last_end(rhythm, voters, starts)
    return np.concatenate([np.array(part, np.int64) for part in (first, starts, last)])


def _voters(rhythm: Rhythm, offset: int) -> _Voters:
    """The landmarks nearest to the start of a pass, each with its distance from there."""
    length, half = rhythm.length, rhythm.length // 2
    phases = np.flatnonzero(np.any(rhythm.landmarks, axis=0))
    distances = (phases - offset + half) % length - half
    nearest = np.argsort(np.abs(distances + 0.25), kind="stable")[: min(_VOTERS, half)]
    voters = []
    for phase, distance in zip(phases[nearest], distances[nearest], strict=True):
        kind = next(kind for kind, flags in enumerate(rhythm.landmarks) if flags[phase])
        key = rhythm.ops.keys[kind][rhythm.usual][phase]
        if abs(distance) <= abs(distances[nearest[0]]) + _SNAP_REACH:
            voters.append((Marker(kind, int(key)), int(distance)))
    return voters or [(rhythm.marker, (half - offset) % length - half)]


def _tally(rhythm: Rhythm, votes: list[Ints]) -> tuple[Ints, NDArray[np.uint8]]:
    """Each place that got votes, and a bit for each list of votes that backs it."""
    ballots = np.concatenate([places << 3 | rank for rank, places in enumerate(votes)])
    ballots.sort()
    places, ranks = ballots >> 3, ballots.astype(np.uint8) & 7
    heads = np.flatnonzero(np.append(True, np.diff(places) > min(rhythm.length // 4, 8)))
    backers = np.bitwise_or.reduceat(1 << ranks, heads)
    # Of the votes that agree, that of the nearest landmark is the most exact. A pause comes last.
    ranks = (ranks - 1) & 7
    best = np.repeat(np.minimum.reduceat(ranks, heads), np.diff(heads, append=len(ranks)))
    chosen = np.flatnonzero(ranks == best)
    return places[chosen[np.searchsorted(chosen, heads)]], backers


def _elect(rhythm: Rhythm, voters: _Voters, pauses: Ints) -> Ints:
    """The places with enough votes, and then any with fewer that fill a hole between them."""
    votes = [rhythm.ops.find(marker) - distance for marker, distance in voters]
    edges, backers = _tally(rhythm, [pauses, *votes])
    # What follows the last op of a pass may be an extra, such as logging, and not a new pass.
    openers = sum(2 << rank for rank, (_, distance) in enumerate(voters) if distance >= 0)
    is_sure = np.bitwise_count(backers) >= 2 if len(voters) > 1 else backers > _PAUSE
    if len(pauses) > 1:
        is_sure &= (backers & _PAUSE > 0) | (np.bitwise_count(backers) > len(voters) / 2)
    if openers:
        is_sure &= backers & (openers | _PAUSE) > 0
    support = np.bitwise_count(backers) + 2 * np.bitwise_count(backers & openers)
    is_sure[is_sure] = ~_splits_a_pass(edges[is_sure], support[is_sure], rhythm.length)
    sure = _strongest(edges[is_sure], support[is_sure], rhythm.length / LENGTH_SPREAD)
    fits = ~is_sure & _has_room(edges, sure, 0.7 * rhythm.length)
    doubtful = _strongest(edges[fits], support[fits], 0.7 * rhythm.length)
    return np.insert(sure, np.searchsorted(sure, doubtful), doubtful)


def _splits_a_pass(edges: Ints, support: NDArray[np.uint8], length: int) -> Bools:
    """Whether an edge lies between two better backed ones that are only one pass apart."""
    splits = np.zeros(len(edges), bool)
    is_weaker = support[1:-1] < np.minimum(support[:-2], support[2:])
    splits[1:-1] = is_weaker & (edges[2:] - edges[:-2] <= 1.2 * length)
    return splits


def _strongest(edges: Ints, support: NDArray[np.uint8], spacing: float) -> Ints:
    """The edges without the weaker of any two that lie too close."""
    crowded = np.flatnonzero(np.diff(edges) < spacing)
    return np.delete(edges, crowded + (support[crowded] > support[crowded + 1]))


def _has_room(places: Ints, edges: Ints, room: float) -> Bools:
    """Whether a place has that many ops between it and the edges on both sides."""
    if not len(edges):
        return np.zeros(len(places), bool)
    after = np.searchsorted(edges, places)
    before = places - edges[np.maximum(after - 1, 0)]
    ahead = edges[np.minimum(after, len(edges) - 1)] - places
    has_room: Bools = np.minimum(before, ahead) >= room
    return has_room


def _snap_to_pauses(rhythm: Rhythm, starts: Ints) -> Ints:
    """Move each start to a pause near it, the nearer and the longer the better."""
    idle_ns, usual_ns = rhythm.ops.idle_ns, rhythm.pause.idle_ns
    loose = np.flatnonzero((idle_ns[starts] < usual_ns / 2) & (starts > 0))
    near = _around(rhythm, starts[loose])
    gaps = np.clip(np.where(near > 0, idle_ns[near], usual_ns / 2), usual_ns / 10, usual_ns)
    best = np.argmax(gaps / (2 + np.abs(near - starts[loose, None])), axis=1)
    starts[loose] = near[np.arange(len(loose)), best]
    return starts


def _untangle(rhythm: Rhythm, starts: Ints) -> Ints:
    """Where streams overtake each other at an edge, move it so that each pass has its own ops."""
    passes = np.arange(1, len(starts), dtype=np.uint32)
    near = _around(rhythm, starts[1:])
    so_far = bags(rhythm.ops.names)[np.maximum(near - 1, 0)]
    is_clean = so_far == (passes * _bag(rhythm))[:, None]
    moved = near[np.arange(len(near)), np.argmax(is_clean, axis=1)]
    starts[1:] = np.where(is_clean.any(axis=1), moved, starts[1:])
    return starts


def _around(rhythm: Rhythm, starts: Ints) -> Ints:
    """A row for each start, with the ops that are near enough to take its place."""
    reach = min(_SNAP_REACH, (rhythm.length - 1) // 2)
    near: Ints = starts[:, None] + np.arange(-reach, reach + 1)
    return near.clip(0, len(rhythm.ops) - 1)


def _start_before(rhythm: Rhythm, starts: Ints, pauses: Ints) -> list[int]:
    """The start of a first pass that opens with no landmark, if there is such a pass."""
    ops, length, end = rhythm.ops, rhythm.length, int(starts[0])
    if end >= length and bags(ops.names[end - length : end])[-1] == _bag(rhythm):
        return [end - length]
    start = int(np.append(0, pauses[pauses <= end - 0.8 * length])[-1])
    if not (0.8 * length if start else length) <= end - start <= LENGTH_SPREAD * length:
        return []
    others = np.flatnonzero(ops.pairs[start + 1 :] == ops.pairs[start]) + start + 1
    is_midway = _has_room(others, np.append(start, starts), _SNAP_REACH / 2).any()
    is_alike = rhythm.share_of_usual(ops.pairs[start:end]) >= 0.5
    return [start] if is_alike and not is_midway else []


def _last_end(rhythm: Rhythm, voters: _Voters, starts: Ints) -> list[int]:
    """The end of the last pass, unless the capture ends first."""
    ops, length, start = rhythm.ops, rhythm.length, int(starts[-1])
    rest = ops.names[start:]
    if len(rest) >= length and bags(rest[:length])[-1] == _bag(rhythm):
        return [start + length]
    closers = [(marker, distance) for marker, distance in voters if distance < 0]
    is_closed = any(ops.keys[kind][distance] == key for (kind, key), distance in closers)
    if is_closed and length <= LENGTH_SPREAD * len(rest) <= LENGTH_SPREAD**2 * length:
        return [len(ops)]
    lengths = np.append(np.diff(starts[-100:]), length)
    if len(rest) < lengths.min() or rhythm.share_of_usual(ops.pairs[start:][:length]) < 0.5:
        return []
    return [len(ops) if len(rest) <= max(lengths.max(), 1.1 * length) else start + length]


def _bag(rhythm: Rhythm) -> int:
    return int(bags(rhythm.ops.names[rhythm.usual])[-1])
