"""The writer's files and its simulation, looked at without the decoders."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from pipeline.formats.msprof.device.task_logs import STARS_LOG
from pipeline.formats.msprof.settings import identity
from pipeline.synthetic import (
    ExtraOps,
    HostStall,
    SlowCollective,
    SlowOp,
    SlowRank,
    Workload,
    ops_per_step,
    with_ops,
    write_capture,
    write_run,
)

EVERYTHING = Workload(
    collectives=True, pmu=True, step_marks=True, stamp_depth=3, mstx=True, first_task_id=65500
)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def durations(spans):
    return np.diff(spans).ravel()


def test_equal_workloads_give_equal_bytes(tmp_path):
    first, second = (write_capture(tmp_path / name, EVERYTHING) for name in "ab")
    assert contents(first.path) == contents(second.path)


def test_other_workloads_are_other_captures(tmp_path):
    base = Workload()
    workloads = [
        base,
        replace(base, seed=1),
        replace(base, start=base.start + timedelta(days=1)),
        replace(base, faults=(SlowOp(),)),
    ]
    assert len({identity(write_capture(tmp_path, each).path) for each in workloads}) == 4


def test_slices_close_at_2_mib_and_the_device_log_runs_on_across_them(tmp_path):
    truth = write_capture(tmp_path, with_ops(Workload(level=0), 20_000))
    for path in truth.path.glob("*/data/*.slice_[0-9]"):
        done = path.with_name(f"{path.name}.done").read_text()
        assert done.startswith(f"filesize:{path.stat().st_size}\n")
    first, second = sorted(truth.path.glob("device_0/data/stars_soc.data.0.slice_[0-9]"))
    assert first.stat().st_size == 2 << 20
    log = np.frombuffer(first.read_bytes() + second.read_bytes(), STARS_LOG)
    assert (log["head"] >> 6 & 15 == np.arange(len(log)) % 16).all()
    assert (np.diff(log["time"]) >= 0).all()


def test_with_ops_rounds_up_to_whole_steps(tmp_path):
    workload = with_ops(Workload(), 1000)
    assert 1000 <= write_capture(tmp_path, workload).ops < 1000 + ops_per_step(workload)


@pytest.mark.parametrize("graph", [None, "model"])
@pytest.mark.parametrize(
    "fault",
    [SlowOp(step=3), ExtraOps(step=3), HostStall(step=3), SlowCollective(step=3), SlowRank(step=3)],
)
def test_a_fault_slows_only_its_step(tmp_path, fault, graph):
    workload = Workload(graph=graph, collectives=True, step_marks=True, faults=(fault,))
    steps = durations(write_capture(tmp_path, workload).user_steps)
    assert (steps > 1.15 * np.median(steps)).tolist() == [False, False, True, False, False]


def test_all_ranks_wait_for_the_slowest(tmp_path):
    workload = Workload(collectives=True, faults=(SlowRank(2.0, rank=1, step=2),))
    fast, slow = write_run(tmp_path, workload, ranks=2)
    assert [end for _, end in fast.passes] == [end for _, end in slow.passes]
    assert durations(fast.passes)[1] > 1.5 * durations(fast.passes)[0]


def test_time_factor_scales_the_steps(tmp_path):
    usual, slow = (write_capture(tmp_path, Workload(time_factor=each)) for each in (1.0, 1.1))
    assert durations(slow.passes) / durations(usual.passes) == pytest.approx(1.1, abs=0.005)


def test_a_fault_with_nothing_to_act_on_is_refused(tmp_path):
    with pytest.raises(ValueError, match="would change nothing"):
        write_capture(tmp_path, Workload(faults=(SlowOp("Conv2D"),)))
