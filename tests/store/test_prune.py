from datetime import UTC, datetime, timedelta

import pytest

import pipeline
from pipeline.quantities import duration_ns
from tests.ingestion.captures import TINY, capture, cut, facts, snapshot, statuses, tables, task_log
from tests.query.test_borrowing import debug_lines, ingest_dump

TODAY = (datetime.now(UTC) - TINY.start) / timedelta(days=1)


def add_runs(folder, store, ages, **options):
    """Each run is named after its age in days."""
    paths = [capture(folder / str(age), TODAY - age).parent for age in ages]
    pipeline.ingest(paths, store=store, **options)


def pruned(store, **options):
    return pipeline.prune(store=store, **options)["run"].to_list()


def test_runs_are_chosen_by_count_by_age_or_by_both(tmp_path, store):
    add_runs(tmp_path, store, [40, 20, 1])
    add_runs(tmp_path, store, [50], workload="other")
    before = snapshot(store)
    assert pruned(store, dry_run=True, keep=1) == ["40", "20"]
    assert pruned(store, dry_run=True, older_than="30d") == ["50", "40"]
    assert pruned(store, dry_run=True, older_than="2w", keep=2) == ["40"]
    assert pruned(store, dry_run=True, keep=0, workload="other") == ["50"]
    assert snapshot(store) == before

    planned = pipeline.prune(keep=1, dry_run=True, store=store)
    assert pipeline.prune(keep=1, store=store).equals(planned)
    sizes = [
        sum(len(content) for path, (content, _) in files.items() if path.suffix == ".parquet")
        for files in (before, snapshot(store))
    ]
    assert planned["freed_bytes"].sum() == sizes[0] - sizes[1] > 0
    assert facts(store, "run", "is_pruned") == [
        ("1", False),
        ("20", True),
        ("40", True),
        ("50", False),
    ]
    assert pruned(store, keep=1) == []


def test_trend_check_and_compare_are_the_same_after_pruning(tmp_path, store):
    add_runs(tmp_path, store, range(9, 1, -1))
    pipeline.ingest(capture(tmp_path / "slow", TODAY, time_factor=1.2).parent, store=store)

    def answers():
        with pytest.raises(pipeline.RegressionError) as caught:
            pipeline.check(store=store)
        frames = pipeline.report("trend", store=store), pipeline.compare("2", "slow", store=store)
        return [each.rows() for each in (caught.value.rows, *frames)]

    before = answers()
    pipeline.prune(keep=0, store=store)
    assert pipeline.sql("SELECT count(*) FROM ops", store=store).item() == 0
    assert answers() == before


def test_the_detail_comes_back_only_by_force_or_a_change(tmp_path, store):
    prof = capture(tmp_path)
    pipeline.ingest(prof, store=store)
    whole = tables(store)
    pipeline.prune(keep=0, store=store)
    assert statuses(prof, store) == ["unchanged"]
    prof = prof.rename(tmp_path / "moved")
    assert statuses(prof, store) == ["unchanged"]
    assert statuses(prof, store, run="other") == ["refiled"]
    assert facts(store, "is_pruned") == [(True,)]
    assert statuses(prof, store, force=True) == ["replaced"]
    assert tables(store) == whole
    pipeline.prune(keep=0, store=store)
    cut(task_log(prof))
    assert statuses(prof, store) == ["replaced"]
    assert facts(store, "is_pruned", "run") == [(False, "other")]


def test_names_that_a_log_lends_outlive_pruning(tmp_path, store):
    ingest_dump(tmp_path, store, [10, 40])
    (log := tmp_path / "log").write_text(debug_lines(("add", 10), ("conv", 40)))
    pipeline.ingest(log, run="night", store=store)
    pipeline.prune(keep=0, store=store)
    assert pipeline.report("ops", store=store)["name"].to_list() == ["conv", "add"]


@pytest.mark.parametrize("options", [{}, {"keep": -1}, {"older_than": "30"}, {"older_than": "3m"}])
def test_an_unclear_request_is_refused(store, options):
    with pytest.raises(pipeline.UsageError):
        pipeline.prune(store=store, **options)


def test_ages_are_read_as_people_write_them():
    hours = [duration_ns(each) / 3600e9 for each in ("36h", "1.5D", "30 days", "1 week")]
    assert hours == [36, 36, 720, 168]
