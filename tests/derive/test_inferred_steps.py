import numpy as np
import polars as pl
import pytest

import pipeline
from pipeline.columnar.spool import Spool
from pipeline.decoded import timeline_rows
from pipeline.derive.boundaries import inferred_steps
from pipeline.derive.timeline import Timeline
from pipeline.derive.warmup import is_warmup


def infer(names, op_types=None):
    """Ops of 7 ns, one every 10 ns, each an operator of its own."""
    operators = pl.DataFrame(
        {"name": names, "op_type": op_types or names},
        schema={"name": pl.String, "op_type": pl.String},
    ).with_columns(is_communication=pl.col("name").str.starts_with("hcom").fill_null(False))
    rows = np.arange(len(names))
    ops = pl.DataFrame({"start_ns": 10 * rows, "duration_ns": 7, "operator_id": rows})
    return inferred_steps(Timeline(0, Spool(None, [timeline_rows(ops)]), 1000), operators)


def test_a_step_lasts_until_the_next_and_the_last_until_its_last_op_ends():
    steps, evidence = infer(["Fill", "Sum"] * 3)
    assert steps.select("start_ns", "end_ns").rows() == [(0, 20), (20, 40), (40, 57)]
    assert evidence.endswith("Passes start at Fill.")


def test_the_serial_number_in_a_collectives_name_is_ignored():
    names = [name for serial in range(5) for name in ("MatMul", f"hcom_allReduce__812_{serial}_1")]
    steps, _ = infer(names, ["MatMul", "hcom_allReduce_"] * 5)
    assert steps["start_ns"].to_list() == [0, 20, 40, 60, 80]


def test_ops_without_names_are_not_one_kernel():
    steps, evidence = infer([None] * 50)
    assert steps.is_empty()
    assert "no names" in evidence


@pytest.mark.parametrize(
    "run", ["eager-950", "hccl-2rank", "msproftx-910b", "graph-910b", "graph-310", "graph-310p"]
)
def test_inference_agrees_with_the_marks_that_it_ignores(reference_store, run):
    marked, inferred = (
        pipeline.report("steps", run=run, store=reference_store, steps_from=source)
        .sort("device_id", "start_ns")["op_count"]
        .to_list()
        for source in (None, "inferred")
    )
    assert len(inferred) == len(marked)
    # Ops that run between two marked steps count for the earlier inferred one.
    assert {ours - theirs for ours, theirs in zip(inferred, marked, strict=True)} <= {0, 1}


@pytest.mark.parametrize(
    ("durations", "count"),
    [
        ([100, 100], 0),
        ([200, 100], 1),
        ([100, 100, 100], 1),
        ([300, 150, 100, 200, 100, 100, 100, 100], 2),
        ([500, 400, 300, 200, 100, 100], 3),
    ],
)
def test_warm_up(durations, count):
    steps = pl.DataFrame({"duration_ns": durations, "source": "user"})
    flags = steps.select(is_warmup("source")).to_series().to_list()
    assert flags == [True] * count + [False] * (len(durations) - count)
