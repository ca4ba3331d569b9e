"""What to simulate: the model, what the profiler records of it, and what goes wrong."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Fault:
    """Something planted: in every step and rank, unless limited to one. Steps count from 1."""

    step: int | None = None
    rank: int | None = None


@dataclass(frozen=True)
class SlowOp(Fault):
    """Ops of one type take `factor` times as long."""

    op_type: str = "MatMulV2"
    factor: float = 2.0


@dataclass(frozen=True)
class ExtraOps(Fault):
    """`count` more ops, of about 40 µs each, run after the last layer."""

    op_type: str = "TransData"
    count: int = 20


@dataclass(frozen=True)
class HostStall(Fault):
    """The host sits in `call` early in the pass, so the device runs out of work."""

    call: str = "aclrtMalloc"
    duration_ns: int = 2_000_000


@dataclass(frozen=True)
class SlowCollective(Fault):
    """Transfers take `factor` times as long. All ranks feel it, whichever has the fault."""

    factor: float = 5.0


@dataclass(frozen=True)
class SlowRank(Fault):
    """All compute ops take `factor` times as long, so the other ranks wait in collectives."""

    factor: float = 1.5


@dataclass(frozen=True, kw_only=True)
class Workload:
    """Forward passes of a transformer. Equal workloads give equal bytes; others, another id."""

    steps: int = 5
    layers: int = 2
    graph: str | None = None
    """The name of a static graph that is loaded once and replayed. None launches every op."""
    growing_sequence: bool = False
    """Each launched pass is one token longer, which gives many distinct shapes."""
    collectives: bool = False
    """An all-reduce per layer, partly hidden behind compute, and an all-gather to end the pass."""

    level: Literal[0, 1] = 1
    """Level 0 records no op types or shapes."""
    pmu: bool = False
    step_marks: bool = False
    """aclprofGetStepTimestamp around each pass."""
    stamp_depth: Literal[0, 1, 2, 3] = 0
    """Push/pop stamps around: 1 each pass, 2 also each launched layer, 3 also each launched op."""
    mstx: bool = False
    """An mstx range around each pass, with a stream and so with device times."""

    start: datetime = datetime(2026, 1, 1, 2, tzinfo=UTC)
    seed: int = 0
    rank: int | None = None
    device_id: int = 0
    first_task_id: int = 1
    """Ids wrap after 65534, so a high value gives a wrap in a small capture."""

    time_factor: float = 1.0
    """Scales host and device times alike: 1.02 is a night that is 2% slower."""
    faults: tuple[Fault, ...] = ()


DEMO = Workload(
    start=datetime(2020, 1, 1, 2, tzinfo=UTC),  # So that any real run is the latest.
    graph="tiny-llm",
    steps=12,
    layers=8,
    step_marks=True,
    stamp_depth=1,
    faults=(SlowOp("FlashAttentionScore", 6.0, step=8),),
)
