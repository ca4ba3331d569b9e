from dataclasses import replace
from itertools import pairwise

import polars as pl
import pytest

import pipeline
from pipeline.synthetic import ExtraOps, HostStall, SlowCollective, SlowOp, SlowRank, Workload
from tests.nightly.nights import Nights

EAGER = Workload(steps=5, layers=1, step_marks=True)


def said(store, folder, base="n1", new="n2", **options):
    pipeline.compare(base, new, store=store, output=folder / "out.txt", **options)
    return (folder / "out.txt").read_text("utf-8")


def assert_adds_up(rows):
    for parts in rows.partition_by("model"):
        base_ns, new_ns = (parts[name][0] or 0 for name in ("base_step_ns", "new_step_ns"))
        assert (parts["base_ns"].sum(), parts["new_ns"].sum()) == (base_ns, new_ns)
        assert parts["change_ns"].sum() == new_ns - base_ns
    ops = rows.filter(pl.col("part") != "idle")
    assert (ops["calls_change_ns"] + ops["time_change_ns"] == ops["change_ns"]).all()


def mean_step_ns(store, run):
    query = f"""
        SELECT round(avg(duration_ns)) FROM steps JOIN captures USING (capture_id)
        WHERE run = '{run}' AND is_best AND NOT is_warmup"""
    return pipeline.sql(query, store=store).item()


@pytest.fixture(scope="module")
def eager(tmp_path_factory):
    nights = Nights(tmp_path_factory.mktemp("eager"), EAGER)
    nights.add()
    return nights


@pytest.mark.parametrize(
    ("fault", "first"),
    [
        (SlowOp("FlashAttentionScore", 3.0), ("compute", "FlashAttentionScore", "slower calls")),
        (SlowOp("Mul", 1.2), ("compute", "Mul", "slower calls")),
        (ExtraOps("TransData", 10), ("compute", "TransData", "new")),
        (ExtraOps("Mul", 10), ("compute", "Mul", "more calls")),
        (HostStall(), ("idle", None, "more idle")),
    ],
)
def test_what_was_planted_is_named_first(fault, first, eager):
    new = eager.add(faults=(fault,), steps=7, seed=1)
    rows = pipeline.compare("n1", new, store=eager.store)
    assert rows.select("part", "op_type", "cause").row(0) == first
    assert_adds_up(rows)
    assert rows["step_change_ns"][0] == (
        mean_step_ns(eager.store, new) - mean_step_ns(eager.store, "n1")
    )


def test_parts_that_can_be_checked_by_hand(tmp_path):
    nights = Nights(tmp_path)
    nights.add_dump({1: [("Conv", 100), ("Add", 10), ("Add", 10), ("Cast", 5), ("Relu", 7)]})
    nights.add_dump({9: [("Conv", 160), *[("Add", 12)] * 4, ("Pad", 3), ("Relu", 7)]}, 6)
    rows = pipeline.compare("n1", "n2", store=nights.store)
    columns = ("op_type", "cause", "change_ns", "calls_change_ns", "time_change_ns")
    assert rows.filter(part="compute").select(columns).rows() == [
        ("Conv", "slower calls", 60, 0, 60),
        ("Add", "more calls", 28, 24, 4),
        ("Pad", "new", 3, 3, 0),
        ("Relu", "unchanged", 0, 0, 0),
        ("Cast", "vanished", -5, -5, 0),
    ]
    text = said(nights.store, tmp_path)
    assert "the mean step went from 132 ns to 218 ns, +86 ns (+65.2%)" in text
    assert "New: Pad.\n\nVanished: Cast." in text
    backwards = pipeline.compare("n2", "n1", store=nights.store)
    assert backwards["cause"][:2].to_list() == ["faster calls", "fewer calls"]


def test_other_shapes_are_not_taken_for_other_calls(eager):
    new = eager.add(growing_sequence=True)
    rows = pipeline.compare("n1", new, store=eager.store)
    assert set(rows["calls_change_ns"].drop_nulls()) == {0}


def test_a_slow_first_step_is_left_out(eager):
    new = eager.add(faults=(SlowOp("MatMulV2", 20.0, step=1),))
    rows = pipeline.compare("n1", new, store=eager.store)
    assert rows.filter(op_type="MatMulV2")["cause"].item() == "unchanged"


def test_a_split_by_shape_names_the_op_and_its_shapes(eager):
    new = eager.add(faults=(SlowOp("FlashAttentionScore", 2.0),))
    rows = pipeline.compare("n1", new, by="shape", store=eager.store)
    assert "FlashAttentionScore" in rows["name"][0]
    assert rows["input_shapes"][0].startswith("1,14,128,64")
    assert_adds_up(rows)


def test_another_level_is_said_and_ops_still_match(eager, tmp_path):
    new = eager.add(level=0)
    assert "differ in profiling level: 1 in 'n1', 0 in" in said(eager.store, tmp_path, new=new)
    rows = pipeline.compare("n1", new, by="shape", store=eager.store)
    assert not {"new", "vanished"} & set(rows["cause"])


def test_other_steps_can_be_chosen(eager):
    rows = pipeline.compare("n1", "n1", steps_from="op:*FlashAttention*", store=eager.store)
    assert rows.filter(op_type="FlashAttentionScore")["base_calls"].item() == 1
    assert rows["base_step_ns"][0] != mean_step_ns(eager.store, "n1")
    assert set(rows["cause"]) == {"unchanged"}


def test_ranks_and_their_communication(tmp_path):
    nights = Nights(tmp_path, replace(EAGER, steps=3, graph="llm", collectives=True))
    nights.add(ranks=2)
    nights.add(ranks=2, faults=(SlowCollective(),))
    nights.add(ranks=3, faults=(SlowRank(rank=1),))
    rows = pipeline.compare("n1", "n2", model="llm", store=nights.store)
    assert rows.select("part", "cause").row(0) == ("exposed communication", "slower calls")
    assert_adds_up(rows)
    assert "stands out" not in said(nights.store, tmp_path)
    text = said(nights.store, tmp_path, new="n3")
    assert "differ in rank count: 2 in 'n1', 3 in 'n3'" in text
    assert "Rank 1 stands out" in text


def test_captures_without_steps_are_compared_per_kernel(tmp_path):
    nights = Nights(tmp_path, Workload(steps=1, layers=1))
    nights.add()
    nights.add(faults=(SlowOp("FlashAttentionScore", 2.0),))
    rows = pipeline.compare("n1", "n2", store=nights.store)
    first = rows.row(0, named=True)
    assert (first["model"], first["op_type"]) == ("(kernels)", "FlashAttentionScore")
    assert first["new_call_ns"] == pytest.approx(2 * first["base_call_ns"], rel=0.01)
    assert_adds_up(rows)


def test_models_are_matched_by_name_and_chips_are_told_apart(reference_store, tmp_path):
    query = """
        SELECT count(DISTINCT model_id) FROM models JOIN captures USING (capture_id)
        WHERE models.name = 'speech' AND run IN ('graph-910a', 'graph-910b')"""
    assert pipeline.sql(query, store=reference_store).item() == 2
    text = said(reference_store, tmp_path, "graph-910a", "graph-910b")
    assert "speech: the mean step went from 827.0 µs to 815.1 µs" in text
    assert "differ in chip: 910A in 'graph-910a', 910B in 'graph-910b'" in text
    assert "ocr is only in the base run" in said(
        reference_store, tmp_path, "graph-910a", "graph-310"
    )


REAL = ("910b-qwen", "910b-div-level1", "910b-div-slices", "910b-eye-shapes", "310b-addcmul")


@pytest.mark.parametrize("runs", [*pairwise((*REAL, "hccl-2rank", "aclgraph-910b"))], ids="/".join)
def test_parts_add_up_between_real_captures(runs, reference_store):
    assert_adds_up(pipeline.compare(*runs, by="shape", store=reference_store))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"new": "n0"}, "no run named 'n0'"),
        ({"model": "x"}, r"They have: \(steps\)"),
        ({"by": "rank"}, "op-type, op, shape"),
        ({"top": 0}, "1 or more"),
    ],
)
def test_a_wrong_choice_names_the_right_ones(options, message, eager):
    with pytest.raises(pipeline.PipelineError, match=message):
        pipeline.compare(**{"base": "n1", "new": "n1"} | options, store=eager.store)
