"""Stream and task ids, which the device packs into two 16-bit words in several ways."""

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint16]


def unpack_ids(
    stream_word: Words,
    task_word: Words,
    is_expanded: bool,
    can_swap: NDArray[np.bool_] | bool = True,
) -> tuple[Words, NDArray[np.uint32]]:
    """The stream and the task. MIX tasks have their two words swapped, and a flag that says so."""
    if is_expanded:
        is_swapped = (stream_word >= 0x8000) & can_swap
        stream = np.where(is_swapped, task_word, stream_word) & 0x7FFF
        task = np.where(is_swapped, task_word & 0x8000 | stream_word & 0x7FFF, task_word)
    else:
        is_split = stream_word & 0x1000 > 0
        is_swapped = ~is_split & (stream_word & 0x2000 > 0)
        stream = np.where(is_swapped, task_word, stream_word) & 0x07FF
        task = np.where(is_swapped, stream_word & 0x0FFF | task_word & 0xF000, task_word)
        task = np.where(is_split, task_word & 0x1FFF | stream_word & 0xE000, task)
    return stream.astype(np.uint16, copy=False), task.astype(np.uint32)
