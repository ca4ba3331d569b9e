"""Numbers for hashes that come a part at a time."""

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.column import Ints, take
from pipeline.columnar.groups import factorized, first_row_of

Hashes = NDArray[np.uint64]


class Numbering:
    """Counts distinct hashes from 0, in the order in which they first come."""

    def __init__(self) -> None:
        self._hashes = np.empty(0, np.uint64)
        self._numbers = np.empty(0, np.int32)

    def add(self, hashes: Hashes) -> tuple[NDArray[np.int32], Ints]:
        """The number of each hash, and the rows at which new ones come."""
        distinct, same_as = factorized(hashes)
        place = self._hashes.searchsorted(distinct)
        (new,) = np.nonzero(place == self._hashes.searchsorted(distinct, "right"))
        first = first_row_of(same_as, len(distinct))[new]
        numbers = take(self._numbers, np.minimum(place, len(self._numbers) - 1))
        numbers[new[np.argsort(first)]] = len(self._numbers) + np.arange(len(new))
        self._hashes = np.insert(self._hashes, place[new], distinct[new])
        self._numbers = np.insert(self._numbers, place[new], numbers[new])
        return numbers.take(same_as), np.sort(first)
