"""The stretches in which a device ran no op, each with the op that ended it."""

import numpy as np
import polars as pl

from pipeline.columnar.keys import ints, nullable
from pipeline.decoded import NONE

SHORTEST_GAP_NS = 5_000
"""Below this a device is only passing from one task to the next. There is one such gap per op."""


class Gaps:
    """Follows a device's ops in time order, from `start_ns` on."""

    def __init__(self, start_ns: int) -> None:
        self._busy_until = start_ns
        self._count = 0

    def before(self, ops: pl.DataFrame) -> pl.DataFrame:
        """The gaps that these timeline rows end."""
        busy_until = np.maximum.accumulate(np.append(self._busy_until, ints(ops["end"])))
        self._busy_until = int(busy_until[-1])
        duration = ints(ops["time"]) - busy_until[:-1]
        (rows,) = np.nonzero(duration >= SHORTEST_GAP_NS)
        stream, launch = (ops[name].to_numpy()[rows] for name in ("stream", "launch"))
        self._count += len(rows)
        return pl.DataFrame(
            {
                "gap_id": np.arange(self._count - len(rows), self._count),
                "start_ns": busy_until[rows],
                "duration_ns": duration[rows],
                "operator_id": ops["operator"].to_numpy()[rows],
                "stream_id": nullable(stream, stream != NONE),
                "launch_ns": nullable(launch, launch != NONE),
            }
        )

    def until(self, end_ns: int) -> pl.DataFrame:
        """The gap after the last op, if there is one."""
        end = {"time": end_ns, "end": end_ns, "operator": NONE, "stream": NONE, "launch": NONE}
        return self.before(pl.DataFrame(end)).with_columns(operator_id=pl.lit(None, pl.Int32))
