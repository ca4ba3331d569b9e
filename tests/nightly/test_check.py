import json
import os
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import pipeline
from docs.generate import findings
from pipeline.history.nights import HARMLESS_WARNINGS
from pipeline.synthetic import ExtraOps, SlowOp, Workload
from tests.formats.loose_files import record, saved
from tests.nightly.nights import MODEL, QUIET, Nights
from tests.support import cli, shared

SLOW = (SlowOp("Mul", 3.0), ExtraOps("TransData", 2))


def verdicts(nights, run=None, **options):
    code, rows = nights.check(run, **options)
    return code, *rows["verdict"]


def dumps(folder, factors):
    """Nights of a model whose one op takes a millisecond times each factor."""
    nights = Nights(folder)
    for factor in factors:
        nights.add_dump({1: [("Conv", 1e6 * factor)]})
    return nights


def test_a_regression_has_its_causes_in_order_until_it_is_accepted(nights):
    nights.add()
    assert verdicts(nights) == (0, "passed")
    nights.add(faults=SLOW)
    code, rows = nights.check()
    assert (code, rows["model"].item()) == (3, "llm")
    first, second, *_ = rows["causes"].item().split("; ")
    assert first.startswith("Mul: slower calls")
    assert second.startswith("TransData: new")
    assert "pipeline accept --workload default --run n7" in nights.said()

    nights.add(faults=SLOW)
    assert verdicts(nights) == (3, "regressed")
    pipeline.accept(reason="It's larger", store=nights.store)
    assert verdicts(nights) == (0, "accepted")
    nights.add(faults=SLOW)
    assert verdicts(nights) == (0, "passed")
    assert verdicts(nights, "n7") == (3, "regressed")
    recorded = pipeline.sql("SELECT run, reason FROM acceptances", store=nights.store)
    assert recorded.rows() == [("n8", "It's larger")]


def test_the_command_exits_3_and_writes_markdown_and_junit(nights, tmp_path):
    nights.add(faults=SLOW)
    markdown, xml = tmp_path / "check.md", tmp_path / "check.xml"
    result = cli("check", "--store", nights.store, "--output", markdown, "--junit", xml)
    assert (result.exit_code, result.stdout) == (3, "")
    assert "REGRESSED" in result.stderr
    assert "| llm | regressed |" in markdown.read_text("utf-8")
    root = ElementTree.parse(xml).getroot()
    assert root.attrib == {"tests": "2", "failures": "1", "errors": "0", "skipped": "0"}
    assert "Mul: slower calls" in root.find(".//testcase[@name='llm']/failure").text


def test_the_smallest_change_can_be_raised(nights):
    nights.add(time_factor=1.04)
    assert [nights.check(min_change=each)[0] for each in ("1%", "5 %", 0.05)] == [3, 0, 0]


@pytest.mark.parametrize("given", ["5", "-1%", "nan", "1,5%", ""])
def test_a_smallest_change_that_is_no_share_is_refused(given, store):
    with pytest.raises(pipeline.UsageError, match="such as 2%"):
        pipeline.check(min_change=given, store=store)


def test_too_little_history_is_said(quiet_nights):
    assert verdicts(quiet_nights, "n3") == (0, "no history")
    assert "too little history: 2 of the 5" in quiet_nights.said("n3")


def test_a_damaged_run_never_passes_and_teaches_nothing(nights):
    for _ in range(3):
        raw = nights.write(time_factor=0.8)
        (path,) = raw.glob("*/device_0/data/stars_soc.data.*.slice_0")
        path.write_bytes(path.read_bytes()[:-100])
        nights.ingest(raw)
    assert verdicts(nights) == (1, "incomplete")
    assert "stars_soc" in nights.said()
    with pytest.raises(pipeline.PipelineError, match="cannot be a baseline"):
        pipeline.accept(store=nights.store)
    nights.add()
    code, rows = nights.check()
    assert (code, rows["verdict"].item(), rows["nights"].item()) == (0, "passed", 5)


def test_a_missing_rank_fails_however_often_until_it_is_accepted(tmp_path):
    nights = Nights(tmp_path, replace(MODEL, steps=3))
    nights.add(ranks=2)
    for _ in range(2):
        raw = nights.write(ranks=2)
        shutil.rmtree(next(raw.glob("*/device_1")).parent)
        nights.ingest(raw)
    assert verdicts(nights) == (1, "incomplete")
    assert "It lacks what its baseline has: rank 1." in nights.said()
    pipeline.accept(store=nights.store)
    assert verdicts(nights) == (0, "accepted")


def test_a_missing_model_fails_and_a_new_one_waits_for_history(tmp_path):
    nights = dumps(tmp_path, QUIET[:5])
    for _ in range(3):
        nights.add_dump({1: [("Conv", 1e6)], 2: [("Gelu", 1e5)]})
    assert sorted(verdicts(nights)[1:]) == ["no history", "passed"]
    nights.add_dump({1: [("Conv", 2e6)]})
    assert verdicts(nights) == (1, "incomplete")
    assert "lacks what its baseline has: the model '(model 2)'" in nights.said()


def test_a_creep_is_caught_and_stays_caught(tmp_path):
    nights = dumps(tmp_path, [*QUIET, *(1.003**night for night in range(1, 17))])
    trend = pipeline.report("trend", store=nights.store)
    assert trend["verdict"].tail(4).to_list() == ["regressed"] * 4
    assert nights.check()[1]["causes"].item().startswith("Conv: slower calls")


def test_the_trend_marks_each_change_of_level(tmp_path):
    nights = dumps(tmp_path, [*QUIET[:5], 1.3, 1, 1.2, 1.2, 1, 0.8, 0.8, 0.8, 1, 1])
    assert verdicts(nights, "n14") == (3, "regressed")
    pipeline.accept(store=nights.store)
    trend = pipeline.report("trend", store=nights.store)
    assert trend.select("run", "step_ns", "verdict", "level_change").rows()[5:] == [
        ("n6", 1_300_000, "regressed", None),
        ("n7", 1_000_000, "passed", None),
        ("n8", 1_200_000, "regressed", "slower"),
        ("n9", 1_200_000, "regressed", None),
        ("n10", 1_000_000, "passed", "recovered"),
        ("n11", 800_000, "faster", "faster"),
        ("n12", 800_000, "faster", None),
        ("n13", 800_000, "improved", None),
        ("n14", 1_000_000, "regressed", "slower"),
        ("n15", 1_000_000, "accepted", "accepted"),
    ]


def test_pruned_history_gives_the_same_verdict_and_causes(nights):
    nights.add(faults=SLOW)
    before = nights.check()[1], pipeline.report("trend", store=nights.store)
    assert len(pipeline.prune(keep=1, store=nights.store)) == 5
    assert nights.check()[1].equals(before[0])
    assert pipeline.report("trend", store=nights.store).equals(before[1])


def test_an_acceptance_outlasts_a_new_ingest_and_a_new_name(tmp_path):
    nights = dumps(tmp_path, [*QUIET[:5], 2])
    pipeline.accept(store=nights.store)
    pipeline.ingest(tmp_path / "n6", run="renamed", force=True, store=nights.store)
    assert verdicts(nights, "renamed") == (0, "accepted")


def test_runs_of_one_moment_are_ordered_by_the_numbers_in_their_names(tmp_path, store):
    for number in (9, 10):
        path = saved(tmp_path / f"night-{number}", record(1, 100, 200 + number))
        os.utime(path, (1e9, 1e9))
        pipeline.ingest(path, store=store)
    assert set(pipeline.check(store=store)["run"]) == {"night-10"}


def test_workloads_do_not_see_each_other(nights):
    pipeline.ingest(nights.write(time_factor=2), workload="other", store=nights.store)
    assert verdicts(nights) == (0, "no history")


def test_one_wild_step_does_not_fail_the_night_but_is_named(nights):
    nights.add(faults=(SlowOp("MatMulV2", 5.0, step=4),))
    assert verdicts(nights) == (0, "passed")
    assert "llm has a wild step" in nights.said()


def test_a_limit_that_lets_everything_pass_is_pointed_out(tmp_path):
    assert "--workload of its own" in dumps(tmp_path, [1, 3, 0.5, 2, 5, 4]).said()


def test_inferred_steps_are_judged_whatever_their_number(tmp_path):
    nights = Nights(tmp_path, Workload(layers=1))
    for factor in QUIET[:5]:
        nights.add(time_factor=factor)
    nights.add(steps=7, faults=(SlowOp("MatMulV2", 2.0),))
    code, rows = nights.check()
    assert (code, rows["model"].item()) == (3, "(steps)")
    assert rows["causes"].item().startswith("MatMulV2: slower calls")


def test_captures_without_steps_are_judged_by_their_kernels(tmp_path):
    nights = Nights(tmp_path, Workload(steps=1, layers=1))
    for factor in QUIET[:5]:
        nights.add(time_factor=factor)
    nights.add(faults=(SlowOp("FlashAttentionScore", 1.1),))
    code, rows = nights.check()
    (kernel,) = rows.filter(verdict="regressed")["kernel"]
    assert (code, "FlashAttentionScore" in kernel) == (3, True)

    nights.add(faults=(ExtraOps("TransData", 20),))
    code, rows = nights.check()
    assert (code, rows["model"][0]) == (3, "(kernels)")
    assert "TransData" in rows["causes"][0].partition(";")[0]


def test_a_kernel_that_is_gone_is_missed(tmp_path):
    nights = Nights(tmp_path, Workload(steps=1, layers=1))
    nights.add(faults=(ExtraOps("TransData", 1),))
    nights.add()
    assert nights.check()[0] == 1
    assert "lacks what its baseline has: the kernel 'TransData'" in nights.said()


def test_a_real_kernel_loop_is_judged_by_its_kernel_too(store):
    pipeline.ingest(shared("captures/910b-div-level1"), store=store)
    rows = pipeline.check(store=store)
    assert set(rows.select("model", "kernel").rows()) == {("(steps)", None), (None, "div_kernel")}


def test_hostile_names_stay_text(tmp_path):
    name = "<b>a|b</b> [x](http://y) @all `c` ]]> \x1b[2J\uffff"
    nights = Nights(tmp_path)
    for factor in (*QUIET[:5], 2):
        nights.add_dump({1: [(name, 1e6 * factor)]})
    pipeline.ingest(tmp_path / "n6", run=f"'{name}\n#", store=nights.store)
    nights.check(output=tmp_path / "check.md", junit=tmp_path / "check.xml")
    markdown = (tmp_path / "check.md").read_text("utf-8")
    assert r"| &lt;b&gt;a\|b&lt;/b&gt; \[x\](http\://y) \@all \`c\`" in markdown
    assert not any(each in markdown for each in ("<b>", "\x1b", "\n#", " @all"))
    failure = ElementTree.parse(tmp_path / "check.xml").find(".//failure")
    assert name[:-5] + r"\x1b[2J" in failure.text


def test_a_damaged_acceptance_is_named(tmp_path):
    nights = dumps(tmp_path, [1])
    pipeline.accept(store=nights.store)
    (path,) = (nights.store / "acceptances").iterdir()
    path.write_text(json.dumps([]))
    with pytest.raises(pipeline.PipelineError, match=f"{path.name} is damaged"):
        pipeline.check(store=nights.store)


def test_the_harmless_warnings_exist():
    assert {each.code for each in findings() if each.severity == "warning"} >= HARMLESS_WARNINGS
