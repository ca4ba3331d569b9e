"""Which rhythm is that of the pass, rather than of a layer, of several passes or of an accident."""

import math

from pipeline.derive.inference.phase import Extent, find_extent
from pipeline.derive.inference.rhythms import FRAME_NAMES, LONGEST_LAYER, Rhythm

_SOUND = 0.7
"""The steadiness, likeness and coverage from which one rhythm counts against another."""


def choose(rhythms: list[Rhythm]) -> tuple[Rhythm, Extent]:
    extents = {rhythm: find_extent(rhythm) for rhythm in rhythms}
    best = max(rhythms, key=lambda rhythm: _score(rhythm, extents[rhythm], rhythms))
    return best, extents[best]


def _score(rhythm: Rhythm, extent: Extent, rhythms: list[Rhythm]) -> float:
    """The weights are a logistic fit to the workloads in tests/derive, rounded."""
    is_layer = any(_is_layer_of(rhythm, outer) for outer in rhythms)
    holds_passes = any(_is_pass_in(inner, rhythm) for inner in rhythms)
    is_whole = extent.start == extent.stop and not (extent.before and extent.after)
    return (
        8 * rhythm.steadiness
        + 8 * rhythm.coverage
        + 4 * rhythm.likeness
        + 6 * (rhythm.pause.is_clear and not is_layer)
        + 4 * rhythm.is_model
        + 4 * is_whole
        + 2 * min(rhythm.frame_names / FRAME_NAMES, 1)
        + min(math.log2(rhythm.length), 10) / 2
        - 4 / rhythm.cycle_count
        - 6 * holds_passes
        - 4 * is_layer
    )


def _is_pass_in(inner: Rhythm, outer: Rhythm) -> bool:
    """Whether `outer` is only every k-th pass, marked by logging, a prefill or a cache flush."""
    if inner.length >= outer.length or not _is_sound(inner):
        return False
    if inner.is_kernel_loop:
        is_exact = min(inner.steadiness, inner.coverage) >= 0.95
        adds_little = outer.name_count < inner.name_count + FRAME_NAMES
        return is_exact and adds_little and outer.length > 32 * inner.length
    # A layer with a loop over experts looks like a small model.
    is_beyond_doubt = inner.length > LONGEST_LAYER or inner.pause.is_clear
    return inner.is_model and is_beyond_doubt and not _is_layer_of(inner, outer)


def _is_layer_of(inner: Rhythm, outer: Rhythm) -> bool:
    """Whether a small cycle lies in one that has a frame. It may wait too, but only briefly."""
    is_small = inner.length <= min(LONGEST_LAYER, outer.length / 1.5)
    if not is_small or inner.pause.is_long_wait or not _is_sound(outer) or outer.frame_names < 2:
        return False
    waits_longer = outer.pause.idle_ns > 2.5 * inner.pause.idle_ns
    if inner.is_model and inner.pause.is_host_wait:  # a few stalls must not overturn this much
        return waits_longer and outer.pause.is_clear and outer.cycle_count >= 3
    is_paused = outer.pause.is_regular or (outer.pause.stands_out and outer.cycle_count == 1)
    is_plain = not (inner.is_model or inner.pause.is_clear)
    return (is_paused and waits_longer) or (is_plain and outer.frame_names >= FRAME_NAMES)


def _is_sound(rhythm: Rhythm) -> bool:
    return min(rhythm.steadiness, rhythm.likeness, rhythm.coverage) >= _SOUND
