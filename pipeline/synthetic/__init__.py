"""Synthetic raw msprof captures of a language model on a 910B, for the demo, tests and benchmarks.

truth = write_capture(folder, Workload(steps=10, faults=(SlowOp("Mul", 3.0, step=7),)))
"""

from pipeline.synthetic.capture import Truth, write_capture, write_run
from pipeline.synthetic.program import ops_per_step, with_ops
from pipeline.synthetic.workload import (
    DEMO,
    ExtraOps,
    Fault,
    HostStall,
    SlowCollective,
    SlowOp,
    SlowRank,
    Workload,
)

__all__ = [
    "DEMO",
    "ExtraOps",
    "Fault",
    "HostStall",
    "SlowCollective",
    "SlowOp",
    "SlowRank",
    "Truth",
    "Workload",
    "ops_per_step",
    "with_ops",
    "write_capture",
    "write_run",
]
