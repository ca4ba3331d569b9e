"""Where passes begin and end, once their rhythm is known."""

import numpy as np
from numpy.typing import NDArray

from pipeline.derive.rhythms import (
    MARKER_SHAPES,
    Ints,
    Marker,
    Ops,
    Rhythm,
    Sample,
    group_middles,
    run_starts,
)

VOTERS = 5
Voters = list[tuple[Marker, int]]  # each with its usual distance in ops from the edge


def find_edges(ops: Ops, sample: Sample, rhythm: Rhythm) -> tuple[Ints, str]:
    """The first op of each whole pass, then the end of the last; and what fixed their phase."""
    if rhythm.length == 1:
        starts = rhythm.marker.find(ops)
        return np.append(starts, starts[-1] + 1), "each is one launch"
    if rhythm.pause.is_regular:
        cuts, reason = rhythm.pause.before, "each starts after the longest idle gap of the cycle"
    else:
        phase, reason = _phase_without_pause(ops, rhythm)
        cuts = rhythm.beats - phase
    openers, closers = _voters(sample, cuts, rhythm.length)
    # Only an epilogue marks some passes; then the end of one places the start of the next.
    by_closers = bool(closers) and (not openers or openers[0][1] > rhythm.length // 2)
    starts = _elect(ops, closers if by_closers else openers, rhythm.length)
    if rhythm.pause.is_regular:
        starts = _snap_to_pauses(ops, starts, rhythm)
    starts = starts[(starts >= 0) & (starts < len(ops))]
    if not len(starts):
        return starts, reason
    starts = starts[run_starts(starts)]
    if _is_usual_pass(ops, starts[0] - rhythm.length, rhythm):
        starts = np.append(starts[0] - rhythm.length, starts)
    return np.append(starts, _last_end(ops, int(starts[-1]), closers, rhythm)), reason


def _voters(sample: Sample, cuts: Ints, length: int) -> tuple[Voters, Voters]:
    """The markers that occur once a pass and lie nearest to its start, and to its end."""
    if len(cuts) < 4:
        cuts = np.r_[cuts[0] - length, cuts, cuts[-1] + length]
    passes = np.searchsorted(cuts, sample.places, side="right") - 1
    inside = (passes >= 0) & (passes < len(cuts) - 1)
    places, owners, passes = sample.places[inside], sample.owners[inside], passes[inside]
    heads = run_starts(owners * len(cuts) + passes)
    alone = np.diff(heads, append=len(owners)) == 1
    score = np.bincount(owners[heads], np.where(alone, 1, -1))
    once = heads[alone]
    once = once[score[owners[once]] >= score.max() - (len(cuts) - 1) // 16]
    if not len(once):
        return [], []
    markers, groups, sizes = np.unique(owners[once], return_inverse=True, return_counts=True)
    widths = np.array([width for width, _ in MARKER_SHAPES])[sample.shapes[markers]]
    after_start = group_middles(groups, places[once] - cuts[passes[once]], sizes)
    before_end = group_middles(groups, cuts[passes[once] + 1] - places[once], sizes)

    def nearest(distances: Ints, sign: int) -> Voters:
        ranking = np.lexsort((sample.places[sample.heads[markers]], sample.shapes[markers]))
        ranking = ranking[widths[ranking] <= before_end[ranking]]  # none reaches into the next
        found, first = np.unique(distances[ranking], return_index=True)
        return [
            (sample.marker(markers[marker]), sign * int(distance))
            for marker, distance in zip(ranking[first][:VOTERS], found, strict=False)
            if distance <= found[0] + 2 * VOTERS
        ]

    return nearest(after_start, 1), nearest(before_end, -1)


def _elect(ops: Ops, voters: Voters, length: int) -> Ints:
    """The edges that the markers agree on, so that a lost or a stray marker changes nothing."""
    votes = [(marker.find(ops) - offset) * VOTERS + i for i, (marker, offset) in enumerate(voters)]
    if not sum(map(len, votes)):
        return np.empty(0, np.int64)
    ballots = np.concatenate(votes)
    del votes
    ballots.sort()
    places, voter = ballots // VOTERS, (ballots % VOTERS).astype(np.int8)
    heads = np.flatnonzero(np.append(True, np.diff(places) > min(length // 4, 8)))
    support = np.bitwise_count(np.bitwise_or.reduceat(1 << voter, heads))
    # Of those that agree, the marker nearest to the edge knows its place best.
    nearest = np.repeat(np.minimum.reduceat(voter, heads), np.diff(heads, append=len(voter)))
    chosen = np.flatnonzero(voter == nearest)
    edges: Ints = places[chosen[np.searchsorted(chosen, heads)]]
    return edges[support >= (len(voters) + 1) // 2]


def _snap_to_pauses(ops: Ops, starts: Ints, rhythm: Rhythm) -> Ints:
    pauses = np.append(0, np.flatnonzero(ops.idle_ns() > rhythm.pause.idle_ns // 3))
    after = np.searchsorted(pauses, starts)
    left, right = pauses[np.maximum(after - 1, 0)], pauses[np.minimum(after, len(pauses) - 1)]
    nearest = np.where(np.abs(starts - left) <= np.abs(right - starts), left, right)
    reach = rhythm.length // 4 if rhythm.pause.is_clear else min(rhythm.length // 4, 2)
    return np.where((np.abs(nearest - starts) <= reach) & (nearest > 0), nearest, starts)


def _last_end(ops: Ops, start: int, closers: Voters, rhythm: Rhythm) -> Ints:
    """The end of the pass at `start`, or nothing if the capture ends first."""
    if _is_usual_pass(ops, start, rhythm):
        return np.array([start + rhythm.length])
    ends = start + _elect(ops[start:], closers, rhythm.length)
    ends = ends[ends > start + rhythm.length // 4][:1]
    return ends[ends <= len(ops)]


def _is_usual_pass(ops: Ops, start: int, rhythm: Rhythm) -> bool:
    tokens = ops.tokens[max(start, 0) : max(start + rhythm.length, 0)]
    return np.array_equal(np.sort(tokens), np.sort(rhythm.usual))


def _phase_without_pause(ops: Ops, rhythm: Rhythm) -> tuple[int, str]:
    """How many ops before its marker a pass starts, judged by where the repetition stops."""
    length, usual = rhythm.length, rhythm.usual
    beats = rhythm.marker.find(ops)
    first, last = int(beats[0]), int(beats[-1])
    lead_in = _extent(ops.tokens[max(first - length, 0) : first][::-1], usual[::-1])
    lead_out = _extent(ops.tokens[last : last + length], usual)
    by_start, by_end = lead_in % length, -lead_out % length

    # A pass starts among the ops that it has once, never among its layers.
    _, inverse, counts = np.unique(usual, return_inverse=True, return_counts=True)
    frame = np.flatnonzero(counts[inverse] == 1)

    def in_frame(phase: int) -> bool:
        return not len(frame) or bool(np.any((frame + phase + 1) % length <= 1))

    follows_warm_up = lead_in < min(first, length)
    if in_frame(by_start) and (follows_warm_up or by_start == by_end or not in_frame(by_end)):
        return by_start, "no idle gap parts them, so they start where the repetition does"
    guess = "no idle gap parts them, so where in the cycle they start is a guess"
    if in_frame(by_start) or follows_warm_up or by_start == by_end:
        return by_start, guess
    if in_frame(by_end):
        return by_end, "no idle gap parts them, so they end where the repetition does"
    after_layers = int(np.argmax(np.diff(frame, append=frame[0] + length))) + 1
    return -int(np.roll(frame, -after_layers)[len(frame) // 2]) % length, guess


def _extent(tokens: NDArray[np.int32], usual: NDArray[np.int32]) -> int:
    """How far `tokens` follows the usual cycle, allowing for ops that are a little out of place."""
    near = np.zeros(len(tokens), bool)
    for shift in range(-2, 3):
        near |= tokens == np.roll(usual, shift)[: len(tokens)]
    if len(tokens) < len(usual) and np.isin(tokens, usual).sum() >= 0.97 * len(tokens):
        return len(tokens)
    return int(np.argmax(np.append(0, np.cumsum(np.where(near, 1, -1)))))
