"""The calls that launches and other host records lie in."""

import numpy as np

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import Array, Ints, take
from pipeline.columnar.groups import last_row_of
from pipeline.formats.msprof.join.threads import HostPart, call_forest


class Owners:
    """The calls of one level, and which of them each launch and each record lies in, or -1."""

    def __init__(self, part: HostPart, level: int, *kinds: str) -> None:
        self.calls = part.calls_at(level)
        record_sets = (getattr(part, kind) for kind in kinds)
        self.launch, *owners = enclosing(self.calls, part.tracks, *record_sets)
        self.of = dict(zip(kinds, owners, strict=True))

    def of_launch(self, column: str, missing: int = 0) -> Array:
        """A column of each launch's call."""
        return take(self.calls[column], self.launch, missing)

    def last_beside_launch(self, owner: Ints) -> Ints:
        """For each launch, the last of some records that lies in the same call, or -1."""
        if not len(owner):
            return np.full(len(self.launch), -1)
        return take(last_row_of(owner, len(self.calls)), self.launch, -1)


def enclosing(calls: Arrays, *record_sets: Arrays) -> list[Ints]:
    """For each record, the row of the innermost call of its thread that it lies in, or -1."""
    if not len(calls):
        return [np.full(len(each), -1) for each in record_sets]
    return list(map(call_forest(calls, *record_sets).innermost, range(len(record_sets))))
