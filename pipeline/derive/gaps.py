"""The stretches in which a device ran no op, each with the op that ended it."""

import numpy as np

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.values import (
    Masked,
    Values,
)
from pipeline.decoded import NONE

SHORTEST_GAP_NS = 5_000
"""Below this a device is only passing from one task to the next. There is one such gap per op."""


class Gaps:
    """Follows a device's ops in time order, from `start_ns` on."""

    def __init__(self, start_ns: int) -> None:
        self._busy_until = start_ns
        self._count = 0

    def before(self, ops: Arrays) -> dict[str, Values]:
        """The gaps that these timeline rows end."""
        busy_until = np.maximum.accumulate(np.append(self._busy_until, ops["end"]))
        self._busy_until = int(busy_until[-1])
        duration = ops["time"] - busy_until[:-1]
        (rows,) = np.nonzero(duration >= SHORTEST_GAP_NS)
        self._count += len(rows)
        return {
            "gap_id": np.arange(self._count - len(rows), self._count),
            "start_ns": busy_until[rows],
            "duration_ns": duration[rows],
            "operator_id": Masked.unless(ops["operator"][rows], NONE),
            "stream_id": Masked.unless(ops["stream"][rows], NONE),
            "launch_ns": Masked.unless(ops["launch"][rows], NONE),
        }

    def until(self, end_ns: int) -> dict[str, Values]:
        """The gap after the last op, if there is one."""
        end = {"time": end_ns, "end": end_ns, "operator": NONE, "stream": NONE, "launch": NONE}
        return self.before(Arrays({name: np.array([value]) for name, value in end.items()}))
