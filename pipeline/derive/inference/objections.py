"""Reasons to give no steps, which is better than wrong ones."""

import numpy as np

from pipeline.columnar.column import Ints
from pipeline.derive.inference.phase import Extent
from pipeline.derive.inference.rhythms import (
    FEW_KERNELS,
    FRAME_NAMES,
    LENGTH_SPREAD,
    LONGEST_LAYER,
    MANY_NAMES,
    Rhythm,
)
from pipeline.derive.inference.sequence import distinct, occurrences

_MOST_LAYERS = 1000


def objection(rhythm: Rhythm, extent: Extent, edges: Ints) -> str | None:
    """Why the cycles between these edges are no passes after all."""
    lengths = np.diff(edges)
    if len(lengths) < _fewest_passes(rhythm):
        return "The ops begin to repeat, but the capture holds too few whole passes."
    if _is_loose(rhythm, lengths) or _is_brief(rhythm, lengths):
        return "Some ops repeat, but too loosely or too briefly to be the passes of a workload."
    if _are_layers(rhythm, extent, edges):
        return (
            f"A block of {rhythm.length:,} ops repeats {len(lengths):,} times, but the ops around "
            "it do not, so these look like the layers of a single pass."
        )
    return None


def _fewest_passes(rhythm: Rhythm) -> int:
    """One is enough if the parts of passes around it bear it out."""
    if rhythm.is_kernel_loop:
        return 3
    is_borne_out = len(rhythm.ops) >= 1.5 * rhythm.length and rhythm.likeness >= 0.9
    return 1 if rhythm.is_model and is_borne_out else 2


def _is_loose(rhythm: Rhythm, lengths: Ints) -> bool:
    if rhythm.name_count <= FEW_KERNELS:  # so few names fall into rough patterns by chance
        return bool(lengths[lengths == rhythm.length].sum() < 0.85 * lengths.sum())
    if rhythm.pause.is_clear:
        return False
    least = 0.55 if rhythm.is_model else 0.75
    return min(rhythm.steadiness, rhythm.likeness) < least or rhythm.fidelity < 0.3


def _is_brief(rhythm: Rhythm, lengths: Ints) -> bool:
    """A model may follow a long set-up, but a bare loop may be one part of a pass."""
    least = 0.25 if rhythm.is_model else 0.4 if rhythm.pause.is_host_wait else 0.55
    return bool(lengths[lengths <= LENGTH_SPREAD * rhythm.length].sum() < least * len(rhythm.ops))


def _are_layers(rhythm: Rhythm, extent: Extent, edges: Ints) -> bool:
    """Whether the cycles have a prologue and an epilogue, at their two ends or in their midst."""
    is_layer_sized = FEW_KERNELS < rhythm.length <= LONGEST_LAYER and rhythm.name_count < MANY_NAMES
    if not is_layer_sized or len(edges) > _MOST_LAYERS:
        return False
    names, pause, stop = rhythm.ops.names, rhythm.pause, len(rhythm.ops) - extent.after
    # Passes have stray ops and layers do not. One stray after the last pass is no epilogue.
    has_strays = pause.is_clear and bool(np.mean(np.diff(edges) == rhythm.length) < 0.7)
    is_outside = occurrences(names, names[extent.before : stop]) == 0
    has_prologue = is_outside[: extent.before].any()
    has_epilogue = distinct(names[stop:][is_outside[stop:]]) > int(has_strays)
    if has_prologue and has_epilogue:
        return not (pause.is_long_wait or (pause.is_host_wait and rhythm.is_model))
    stops_at_pause = pause.is_clear and extent.stop == pause.phase
    if rhythm.is_model or pause.is_host_wait or has_strays or stops_at_pause:
        return False
    # The other may have only names that layers have too, such as a norm and a matmul.
    is_ragged = extent.start != extent.stop
    if has_prologue and (is_ragged or extent.after or edges[-1] < len(names)):
        return True
    if has_epilogue and (is_ragged or extent.before or edges[0] > 0):
        return True
    midst = np.flatnonzero(~is_outside & (occurrences(names, names[rhythm.usual]) == 0))
    return distinct(names[midst]) >= FRAME_NAMES and bool(np.ptp(midst) < 2 * rhythm.length)
