import shutil
from xml.etree import ElementTree

import pytest

import pipeline
from pipeline.synthetic import SlowOp
from pipeline.workflow import results
from tests.ingestion.captures import capture, cut, facts, packed, task_log
from tests.support import ROOT, cli

SLOWER = {"faults": (SlowOp("MatMulV2", 1.5),)}
RUNS = '[ingest]\nruns = "captures/*"\n'


class Job:
    def __init__(self, folder, text=RUNS):
        self.file, self.store = folder / "nightly.toml", folder / "store"
        self.captures, self.reports = folder / "captures", folder / "reports"
        self.file.write_text(text)

    def add(self, day, **changes):
        return capture(self.captures / f"01-{day:02}", day, **changes)

    def run(self):
        """The exit code, and the verdict of each night that was judged."""
        try:
            code, rows = 0, pipeline.run(self.file, store=self.store)
        except pipeline.CheckError as error:
            code, rows, self.message = error.exit_code, error.rows, str(error)
        return code, dict(rows.select("run", "verdict").rows())

    def junit(self, night):
        suites = ElementTree.parse(self.reports / night / "check.xml").getroot()
        return int(suites.get("failures")), int(suites.get("errors"))


def test_the_example_over_nights_with_a_regression_and_a_broken_capture(tmp_path):
    job = Job(tmp_path, (ROOT / "workflows" / "nightly.toml").read_text())
    # The history comes from a plainer workflow, since reports take most of the time.
    for day in range(1, 7):
        pipeline.ingest(job.add(day).parent, workload="nightly", store=job.store)
    shutil.rmtree(job.captures)

    job.add(7)
    assert job.run() == (0, {"01-07": "passed"})
    written = {each.name for each in (job.reports / "01-07").iterdir()}
    reports = {"overview.html", "models.csv", "op-types.csv", "trend.md"}
    assert written == {"check.md", "check.xml", *reports}
    assert "01-01" in (job.reports / "01-07" / "trend.md").read_text()

    job.add(8, **SLOWER)
    assert job.run() == (3, {"01-08": "regressed"})
    assert "MatMulV2" in (job.reports / "01-08" / "check.md").read_text()
    again = cli("run", job.file, "--store", job.store, "--format", "csv")
    assert again.exit_code == 3
    assert again.stdout.splitlines()[1].startswith("01-08,regressed,1,")

    (job.add(9) / "host" / "info.json").write_text("{")
    assert job.run() == job.run() == (1, {"01-09": "incomplete"})
    assert "info.json is not valid JSON" in (job.reports / "01-09" / "check.md").read_text()

    job.add(10)
    assert job.run() == job.run() == (0, {"01-10": "passed"})
    nights = ("01-07", "01-08", "01-09", "01-10")
    assert list(map(job.junit, nights)) == [(0, 0), (1, 0), (0, 1), (0, 0)]


def test_of_several_new_nights_the_worst_decides_until_a_level_is_accepted(tmp_path):
    job = Job(tmp_path)
    for day in range(1, 9):
        job.add(day, **SLOWER if day > 6 else {})
    code, verdicts = job.run()
    assert code == 3
    assert [verdicts[f"01-0{day}"] for day in (1, 7, 8)] == ["no history", *["regressed"] * 2]

    job.add(2, rank=1)
    assert job.run() == (3, {"01-02": "no history", "01-08": "regressed"})
    job.add(9, **SLOWER)
    job.add(10, **SLOWER)
    assert job.run()[0] == 3
    pipeline.accept(store=job.store)
    assert job.run() == (0, {"01-09": "regressed", "01-10": "accepted"})


def test_a_night_does_not_pass_on_the_captures_that_could_be_stored(tmp_path):
    job = Job(tmp_path, RUNS + '[reports]\nfiles = "models.csv"')
    job.add(1, rank=0)
    (job.add(1, rank=1) / "host" / "sample.json").unlink()
    assert job.run() == (1, {"01-01": "incomplete"})
    assert job.junit("01-01") == (0, 1)
    assert "llm" in (job.reports / "01-01" / "models.csv").read_text()


def test_a_night_that_was_still_being_copied_is_judged_again(tmp_path):
    job = Job(tmp_path)
    whole = cut(log := task_log(job.add(1)), 1000)
    whole_archive = cut(archive := packed(capture(tmp_path, 2), job.captures / "01-02.tgz"))
    assert job.run() == (1, {"01-01": "incomplete", "01-02": "incomplete"})
    log.write_bytes(whole)
    archive.write_bytes(whole_archive)
    assert job.run() == (0, {"01-01": "no history", "01-02": "no history"})


def test_clearing_away_an_old_night_fails_nothing_and_loses_nothing(tmp_path):
    job = Job(tmp_path)
    old = job.add(1)
    job.run()
    job.add(2)
    for folder in old.glob("*/data"):
        shutil.rmtree(folder)
    assert job.run() == (0, {"01-02": "no history"})
    shutil.rmtree(old)
    assert job.run() == (0, {"01-02": "no history"})
    assert facts(job.store, "run", "is_complete") == [("01-01", True), ("01-02", True)]


def test_a_ready_file_holds_a_night_back(tmp_path):
    job = Job(tmp_path, RUNS + 'ready_file = "DONE"')
    first, _ = job.add(1), job.add(2)
    with pytest.raises(pipeline.PipelineError, match="No night has its file DONE yet"):
        job.run()
    (first.parent / "DONE").touch()
    assert job.run() == (0, {"01-01": "no history"})
    assert facts(job.store, "run") == [("01-01",)]


def test_a_crash_loses_no_report_and_pruning_waits_for_them(tmp_path, monkeypatch):
    job = Job(tmp_path, RUNS + '[reports]\nfiles = ["ops.csv"]\n[prune]\nkeep = 1')
    job.add(1), job.add(2)

    def crash(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(results, "report", crash)
        job.run()
    (blocked := job.reports / "01-01" / "ops.csv").mkdir(parents=True)
    assert job.run()[0] == 1
    assert "The report ops.csv of '01-01' failed" in job.message
    blocked.rmdir()
    for _ in range(2):
        assert job.run()[0] == 0
        assert "MatMulV2" in blocked.read_text()
    assert facts(job.store, "run", "is_pruned") == [("01-01", True), ("01-02", False)]


def test_stray_files_links_and_its_own_output_are_no_nights(tmp_path):
    (folder := tmp_path / "a [b] 夜").mkdir()
    job = Job(folder, '[ingest]\nruns = "*"')
    (folder / "current").symlink_to(capture(folder / "monday").parent)
    (folder / "README").write_text("Nightly profiles")
    assert job.run() == job.run() == (0, {"monday": "no history"})


def test_runs_are_named_by_what_the_wildcards_match(tmp_path, monkeypatch):
    job = Job(tmp_path, 'store = "kept"\n[ingest]\nruns = ["jobs/*/*/prof", "last"]')
    capture(tmp_path / "jobs" / "2026" / "7" / "prof")
    capture(tmp_path / "last", 1)
    monkeypatch.chdir(tmp_path / "jobs")
    assert pipeline.run("../nightly.toml")["run"].to_list() == ["2026-7", "last"]
    assert len(facts(tmp_path / "kept", "run")) == len(list(job.reports.iterdir())) == 2


def test_no_captures_and_no_recent_ones_both_fail(tmp_path):
    job = Job(tmp_path, RUNS + '[check]\nmax_age = "36h"')
    with pytest.raises(pipeline.PipelineError, match=r"No capture matches .* 'ingest\.runs'"):
        job.run()
    job.add(0)
    assert job.run()[0] == 1
    assert "older than check.max_age" in job.message
