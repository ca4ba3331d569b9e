"""Where in its cycle a pass begins.

Three things tell: the device's pause between two passes, the place at which the repetition
starts, and the place at which it stops. Each can mislead, so they are weighed.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from pipeline.columnar.column import Ints
from pipeline.derive.inference.rhythms import LENGTH_SPREAD, Rhythm
from pipeline.derive.inference.sequence import HOST_WAIT_NS, PHRASE, Keys, bags, occurrences

_CLEAR_PAUSE, _REGULAR_PAUSE, _END_IN_FRAME, _END, _HINT = 3.5, 2.2, 2.0, 1.2, 0.1
"""Weights. Both ends outweigh a clear pause only in a frame: a cut can agree with itself."""
_NEAR = 3
"""Ops by which a lost, a stray or an overtaken op moves an end."""
_OPS_SEARCHED = 1 << 16
_SHORTEST_FRAMED = 48
"""In a shorter pass, too many ops are next to the frame for that to mean anything."""


class Phase(NamedTuple):
    offset: int
    """Ops from the start of the rhythm's usual cycle to the start of a pass."""
    is_paused: bool
    reason: str


class Extent(NamedTuple):
    """Where the repetition starts and stops: as phases, and as ops left over before and after."""

    start: int
    stop: int
    before: int
    after: int


def find_extent(rhythm: Rhythm) -> Extent:
    ops, usual = rhythm.ops, rhythm.ops.names[rhythm.usual]
    beats = ops.find(rhythm.marker)
    reach = min(LENGTH_SPREAD * rhythm.length, _OPS_SEARCHED)
    (first, first_phase), _ = _outer_landmarks(rhythm, beats[0], max(beats[0] - reach, 0), beats[0])
    _, (last, last_phase) = _outer_landmarks(rhythm, beats[-1], beats[-1], beats[-1] + reach)
    back = _agreement(ops.names[:first][::-1], np.roll(usual, -first_phase)[::-1])
    on = _agreement(ops.names[last:], np.roll(usual, -last_phase))
    start, stop = (first_phase - back) % rhythm.length, (last_phase + on) % rhythm.length
    return Extent(start, stop, first - back, len(ops) - last - on)


def find_phase(rhythm: Rhythm, extent: Extent) -> Phase:
    start, stop, pause = _corrected_start(rhythm, extent), extent.stop, rhythm.pause.phase
    weights: dict[int, float] = defaultdict(float)
    weights[start] += _end_weight(rhythm, start)
    weights[stop] += _end_weight(rhythm, stop) * (0.7 if extent.after else 1)
    # A few ops left over are more likely a disturbed part of a pass than a set-up.
    if 0 < extent.before <= 2 * _NEAR:
        weights[(start - extent.before) % rhythm.length] += _END / 2
    if 0 < extent.after <= 2 * _NEAR:
        weights[(stop + extent.after) % rhythm.length] += _END / 2
    weights[pause] += (pause_weight := _pause_weight(rhythm))
    weights[_before_layers(rhythm)] += _HINT
    offset = max(weights, key=weights.__getitem__)

    if offset == pause and pause_weight:
        return Phase(offset, True, "each starts after the longest idle gap of the cycle")
    if offset == start == stop:
        return Phase(offset, False, "they start and end where the repetition does")
    is_in_frame = _end_weight(rhythm, offset) == _END_IN_FRAME
    if offset == start and (is_in_frame or extent.before):
        reason = "they start where the repetition does"
    elif offset == stop and is_in_frame:
        reason = "they end where the repetition does"
    else:
        reason = "where in the cycle they start is a guess"
    return Phase(offset, False, f"no regular idle gap parts them, so {reason}")


def _corrected_start(rhythm: Rhythm, extent: Extent) -> int:
    """The last ops of a set-up can pass for the end of a pass, so a sign nearby is more exact."""

    def is_near(phase: int) -> bool:
        return extent.before > 0 and (extent.start - phase + _NEAR) % rhythm.length <= 2 * _NEAR

    if is_near(rhythm.pause.phase) and rhythm.pause.idle_ns >= HOST_WAIT_NS:
        return rhythm.pause.phase
    return extent.stop if is_near(extent.stop) and not extent.after else extent.start


def _pause_weight(rhythm: Rhythm) -> float:
    pause = rhythm.pause
    if pause.is_regular:
        return _CLEAR_PAUSE if pause.is_clear else _REGULAR_PAUSE
    # It may be a stall, which like a cut can fall anywhere.
    trust = 1.1 if pause.stands_out else 0.6 if pause.idle_ns >= HOST_WAIT_NS else 0
    return trust * _end_weight(rhythm, pause.phase)


def _outer_landmarks(
    rhythm: Rhythm, beat: int, low: int, high: int
) -> tuple[tuple[int, int], tuple[int, int]]:
    """The first and the last op in a range whose phase is certain, each with that phase."""
    phases = np.flatnonzero(rhythm.landmarks[-1])
    known, phrases = rhythm.ops.phrases[rhythm.usual][phases], rhythm.ops.phrases[low : high + 1]
    found = np.flatnonzero(occurrences(phrases, known))
    if not len(found):
        return (int(beat), 0), (int(beat), 0)
    first, last = ((int(low + at), int(phases[known == phrases[at]][0])) for at in found[[0, -1]])
    return first, last


def _agreement(names: Keys, cycle: Keys) -> int:
    """For how many ops the names follow the cycle, allowing some to overtake others."""
    names = names[: LENGTH_SPREAD * len(cycle)]
    agreed = np.flatnonzero(bags(names) == bags(np.resize(cycle, len(names))))
    return int(agreed[-1]) + 1 if len(agreed) else 0


def _frame(rhythm: Rhythm) -> Ints:
    """The phases of the ops that lie outside the layers."""
    return np.flatnonzero(rhythm.landmarks[-1])


def _end_weight(rhythm: Rhythm, phase: int) -> float:
    """A pass does not start among its layers, and a capture is seldom cut just outside them."""
    frame = _frame(rhythm)
    if not len(frame) or rhythm.variety > 0.8 or rhythm.length < _SHORTEST_FRAMED:
        return _END
    return _END_IN_FRAME * bool(np.any((phase + 1 - frame) % rhythm.length <= PHRASE))


def _before_layers(rhythm: Rhythm) -> int:
    """The last op of the frame, which is the start if the prologue is one op."""
    frame = _frame(rhythm)
    if not len(frame):
        return 0
    return int(frame[np.argmax(np.diff(frame, append=frame[0] + rhythm.length))])
