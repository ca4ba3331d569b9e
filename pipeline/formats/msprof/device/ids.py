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
    stream, task = stream_word.copy(), task_word.astype(np.uint32)
    if is_expanded:
        (swapped,) = np.nonzero((stream >= 0x8000) & can_swap)
        task[swapped] = task_word[swapped] & 0x8000 | stream_word[swapped] & 0x7FFF
    else:
        (split,) = np.nonzero(stream & 0x1000 > 0)
        (swapped,) = np.nonzero(stream & 0x3000 == 0x2000)
        task[split] = task_word[split] & 0x1FFF | stream_word[split] & 0xE000
        task[swapped] = task_word[swapped] & 0xF000 | stream_word[swapped] & 0x0FFF
    stream[swapped] = task_word[swapped]
    stream &= 0x7FFF if is_expanded else 0x07FF
    return stream, task
