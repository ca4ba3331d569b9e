"""Each fault that the capture writer can plant is named first."""

import pytest

import pipeline
from pipeline.synthetic import (
    ExtraOps,
    HostStall,
    SlowCollective,
    SlowOp,
    SlowRank,
    Workload,
    write_capture,
    write_run,
)
from tests.reports.by_hand import table

SIZES = [(1, 5, 1), (2, 12, 3), (3, 40, 2)]
pytestmark = [
    pytest.mark.parametrize("step_marks", [True, False], ids=["marked", "inferred"]),
    pytest.mark.parametrize(("seed", "steps", "layers"), SIZES),
]


@pytest.fixture
def ingest(tmp_path, store, seed, steps, layers, step_marks):
    def ingest(*faults, ranks=None, **changes):
        size = {"seed": seed, "steps": steps, "layers": layers, "step_marks": step_marks}
        workload = Workload(**size, faults=faults, **changes)
        raw = tmp_path / "raw"
        write_run(raw, workload, ranks) if ranks else write_capture(raw, workload)
        # One at a time, since a pool of processes would take longer to start than they do.
        for capture in raw.iterdir():
            pipeline.ingest(capture, run="run", store=store)
        return store

    return ingest


def test_a_slow_op(ingest, seed):
    store = ingest(SlowOp("Swish", 20.0, step=seed + 1), graph="llm" if seed == 2 else None)
    rows = table(store, "slow-steps", "step cause responsible")
    assert rows[0] == (seed + 1, "compute", "Swish")
    assert {step for step, *_ in rows} == {seed + 1}


def test_extra_ops(ingest):
    rows = table(ingest(ExtraOps(count=8, step=3)), "slow-steps", "step responsible extra_ops")
    assert rows[0] == (3, "TransData", 8)


def test_a_host_stall(ingest, seed):
    store = ingest(HostStall("aclrtMalloc", 8_000_000, step=seed + 1))
    assert table(store, "slow-steps", "step cause responsible")[0] == (
        (seed + 1, "idle", "aclrtMalloc")
    )
    assert table(store, "idle", "cause responsible")[0] == ("slow host call", "aclrtMalloc")


def test_a_slow_collective(ingest):
    store = ingest(SlowCollective(8.0, step=4), ranks=2, collectives=True)
    assert table(store, "slow-steps", "step cause")[0] == (4, "exposed communication")
    assert table(store, "ranks", "finding") == [(None,), (None,)]


def test_a_slow_rank(ingest, seed):
    slow = seed % 3
    faults = SlowRank(1.3, rank=slow), HostStall(step=3, rank=(slow + 1) % 3, duration_ns=900_000)
    store = ingest(*faults, ranks=3, collectives=True)
    assert table(store, "ranks", "rank finding")[0] == (slow, "straggler")
    assert table(store, "ranks", "finding")[1:] == [("waits",), ("waits",)]
    # The stall slows its step on every rank, but arose on one.
    assert table(store, "slow-steps", "step rank cause")[0] == (3, (slow + 1) % 3, "idle")
