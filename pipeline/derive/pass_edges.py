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

AFTER_PAUSE = "each starts after the longest idle gap of the cycle"
BY_BOTH_ENDS = "they start and end where the repetition does"
BY_START = "no regular idle gap parts them, so they start where the repetition does"
BY_END = "no regular idle gap parts them, so they end where the repetition does"
BY_GUESS = "no regular idle gap parts them, so where in the cycle they start is a guess"

CANDIDATES = 32
VOTERS = 5
Voters = list[tuple[Marker, int]]  # each with its usual distance in ops from the edge


def find_edges(ops: Ops, sample: Sample, rhythm: Rhythm) -> tuple[Ints, str]:
    """The first op of each whole pass, then the end of the last; and what fixed their phase."""
    if rhythm.length == 1:
        starts = rhythm.marker.find(ops)
        return np.append(starts, starts[-1] + 1), "each is one launch"
    phase, reason = (0, "") if _is_pause_proven(rhythm) else _phase_by_structure(ops, rhythm)
    by_pause = _is_pause_proven(rhythm) or _is_pause_likely(sample, rhythm, reason)
    cuts = rhythm.pause.before if by_pause else _cuts_at_phase(sample, rhythm, phase)
    openers, closers = _voters(sample, cuts, rhythm.length)
    # Only an epilogue marks some passes; then the end of one places the start of the next.
    by_closers = bool(closers) and (not openers or openers[0][1] > rhythm.length // 2)
    starts = _elect(ops, closers if by_closers else openers, rhythm.length)
    if by_pause:
        starts = _snap_to_pauses(ops, starts, rhythm)
    starts = starts[(starts >= 0) & (starts < len(ops))]
    if not len(starts):
        return starts, reason
    starts = starts[run_starts(starts)]
    if _is_usual_pass(ops, starts[0] - rhythm.length, rhythm):
        starts = np.append(starts[0] - rhythm.length, starts)
    end = _last_end(ops, int(starts[-1]), closers, rhythm)
    return np.append(starts, end), AFTER_PAUSE if by_pause else reason


def _is_pause_proven(rhythm: Rhythm) -> bool:
    before = rhythm.pause.before
    twice = len(before) == 2 and before[1] - before[0] == rhythm.length
    return rhythm.pause.is_regular and bool(len(before) > 2 or twice)


def _is_pause_likely(sample: Sample, rhythm: Rhythm, alternative: str) -> bool:
    """Seen only once or twice, a gap may be a stall. It is not if it lies outside the layers."""
    pause = rhythm.pause
    if not pause.is_regular or (alternative == BY_BOTH_ENDS and not pause.is_clear):
        return False
    is_rare = np.bincount(sample.names)[sample.names] <= len(rhythm.beats) + 1
    return not is_rare.any() or all(is_rare[max(at - 2, 0) : at + 2].any() for at in pause.before)


def _cuts_at_phase(sample: Sample, rhythm: Rhythm, phase: int) -> Ints:
    """The op at that phase marks the starts exactly if it is unique; a distance does roughly."""
    found = np.flatnonzero(sample.ops.tokens == rhythm.usual[-phase])
    is_unique = abs(len(found) - len(rhythm.beats)) <= len(rhythm.beats) // 10
    return found if is_unique else rhythm.beats - phase


def _voters(sample: Sample, cuts: Ints, length: int) -> tuple[Voters, Voters]:
    """The markers that occur once a pass and lie nearest to its start, and to its end."""
    if len(cuts) < 4:
        first = 0 if length < cuts[0] < 2 * length else cuts[0] - length  # a prefill is longer
        cuts = np.r_[first, cuts, cuts[-1] + length]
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

    wanted = VOTERS if length >= 16 else 3 if length >= 6 else 1  # few fit in a short pass

    def nearest(distances: Ints, sign: int) -> Voters:
        ranking = np.lexsort((sample.places[sample.heads[markers]], sample.shapes[markers]))
        ranking = ranking[widths[ranking] <= before_end[ranking]]  # none reaches into the next
        found, first = np.unique(distances[ranking], return_index=True)
        return [
            (sample.marker(markers[marker]), sign * int(distance))
            for marker, distance in zip(ranking[first][:wanted], found, strict=False)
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
    reach = (rhythm.length + 1) // 4 if rhythm.pause.is_clear else min(rhythm.length // 4, 8)
    # The start of the capture stands for a pause only if it explains a few ops out of order.
    is_near = (nearest > 0) | ((starts > 0) & (starts <= 4))
    return np.where(is_near & (np.abs(nearest - starts) <= reach), nearest, starts)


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


def _phase_by_structure(ops: Ops, rhythm: Rhythm) -> tuple[int, str]:
    """How many ops before its marker a pass starts, judged by where the repetition stops."""
    length, usual = rhythm.length, rhythm.usual
    beats = rhythm.marker.find(ops)
    # The frame is the ops that every pass has once: a pass starts there, never among its layers.
    _, inverse, counts = np.unique(usual, return_inverse=True, return_counts=True)
    frame = np.flatnonzero(counts[inverse] == 1)
    totals = np.bincount(ops.tokens[: beats[:200][-1] + 1], minlength=usual.max() + 1)
    frame = frame[totals[usual[frame]] >= 0.95 * len(beats[:200]) - 1]

    head = ops.tokens[max(beats[0] - 2 * length, 0) : beats[0] + length]
    tail = ops.tokens[beats[-1] : beats[-1] + 2 * length]
    lead_in, skipped = _first_of_cycle(head, usual, frame, min(int(beats[0]), 2 * length))
    lead_out, _ = _first_of_cycle(tail[::-1], usual[::-1], length - 1 - frame, len(tail))
    by_start, by_end = -lead_in % length, lead_out

    def in_frame(phase: int) -> bool:
        return not len(frame) or bool(np.any((frame + phase + 2) % length <= 3))

    if in_frame(by_start) and by_start == by_end:
        return by_start, BY_BOTH_ENDS
    if in_frame(by_start) and (skipped or not in_frame(by_end)):
        return by_start, BY_START
    if in_frame(by_start) or by_start == by_end:
        return by_start, BY_GUESS
    if in_frame(by_end):
        return by_end, BY_END
    after_layers = int(np.argmax(np.diff(frame, append=frame[0] + length))) + 1
    return -int(np.roll(frame, -after_layers)[len(frame) // 2]) % length, BY_GUESS


def _first_of_cycle(
    tokens: NDArray[np.int32], usual: NDArray[np.int32], frame: Ints, beat: int
) -> tuple[int, int]:
    """Where in the cycle the repetition in `tokens` begins, and how many ops precede that."""
    at, place = beat, 0
    # Prefill layers differ from the usual ones, so the frame leads back further than they do.
    for candidate in np.flatnonzero(np.isin(tokens, usual[frame]))[:CANDIDATES]:
        found = int(np.argmax(usual == tokens[candidate]))
        expected = np.roll(usual, -found)[1:7]
        if np.isin(expected, tokens[candidate + 1 : candidate + 9]).mean() >= 0.65:
            at, place = int(candidate), found
            break
    before = tokens[:at][::-1]
    matches = before == np.resize(np.roll(usual, -place)[::-1], len(before))
    extent = int(np.argmax(np.append(0, np.cumsum(np.where(matches, 1, -2)))))
    return (place - extent) % len(usual), at - extent
