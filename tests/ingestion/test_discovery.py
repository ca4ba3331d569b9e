import os
import shutil

import pytest

import pipeline
from pipeline.ingestion.discover import discover
from tests.formats.loose_files import ge_dump, record
from tests.ingestion.captures import capture, facts, snapshot, statuses, tables
from tests.support import shared, writable_copy


def found_in(root):
    found = discover(root)
    assert not found.problems
    return [each.path for each in found.sources if each.is_folder]


def test_captures_are_found_by_their_contents(tmp_path):
    plain = capture(tmp_path / "a" / "deep" / "tree")
    renamed = capture(tmp_path, 1).rename(tmp_path / "b renamed")
    (tmp_path / "PROF_in_name_only" / "host").mkdir(parents=True)
    assert found_in(tmp_path) == [plain, renamed]
    assert found_in(renamed) == found_in(renamed / "host") == [renamed]


def test_a_torch_wrapper_gives_its_capture_the_rank(tmp_path, store):
    wrapper = next(shared("captures/910b-qwen").glob("*_ascend_pt"))
    copy = writable_copy(wrapper, tmp_path / "x_ascend_pt")
    (copy / "profiler_info.json").rename(copy / "profiler_info_9.json")
    pipeline.ingest(copy, store=store)
    assert facts(store, "run", "rank", "op_count") == [("x_ascend_pt", 9, 3957)]


def test_dumps_and_logs_are_found_among_other_files(tmp_path, store):
    tree = capture(tmp_path / "tree").parent
    (tree / "ops.bin").write_bytes(record(1, 100, 200))
    (tree / "job.log").write_text(ge_dump("100 7 [m] [Run] Start", "200 7 [m] [Run] End"))
    (tree / "notes.txt").write_text("nothing of ours")
    pipeline.ingest(tree, store=store)
    assert facts(store, "kind") == [("log",), ("msprof",), ("subscription",)]


def test_links_are_followed_but_not_in_circles_or_upwards(tmp_path):
    elsewhere, own = capture(tmp_path / "elsewhere"), capture(tmp_path / "nights" / "two", 1)
    capture(tmp_path / "nights" / "one", 2)
    links = {"a": elsewhere, "b": elsewhere, "here": ".", "up": "..", "self": "self", "lost": "no"}
    for name, target in links.items():
        (own.parent / name).symlink_to(target)
    assert found_in(own.parent) == [own, elsewhere]


def test_a_linked_input_names_the_run_after_the_link(tmp_path, store):
    (tmp_path / "tonight").symlink_to(capture(tmp_path / "raw"))
    pipeline.ingest(tmp_path / "tonight", store=store)
    assert facts(store, "run") == [("tonight",)]


def test_a_read_only_input_is_read_and_never_written(tmp_path, store):
    raw = capture(tmp_path / "raw").parent
    for path in (raw, *raw.rglob("*")):
        path.chmod(0o555)
    before = snapshot(raw), set(raw.rglob("*"))
    assert statuses(raw, store) == ["stored"]
    pipeline.prune(keep=0, store=store)
    assert (snapshot(raw), set(raw.rglob("*"))) == before


def test_a_store_inside_the_input_is_not_an_input(tmp_path):
    capture(tmp_path)
    assert statuses(tmp_path, tmp_path / "store") == ["stored"]
    assert statuses(tmp_path, tmp_path / "store") == ["unchanged"]


def test_no_store_is_made_in_a_capture_or_in_place_of_the_input(tmp_path):
    prof = capture(tmp_path)
    before = set(tmp_path.rglob("*"))
    for store in (prof / "store", tmp_path):
        with pytest.raises(pipeline.PipelineError, match="never written to"):
            pipeline.ingest(tmp_path, store=store)
    assert set(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("name", ["a b 'c' \"d\" [e] {f,g} *? run=7 %s", "性能 数据"])
def test_odd_characters_in_paths_and_names_stay_text(tmp_path, name):
    prof = capture(tmp_path).rename(tmp_path / name)
    store = tmp_path / f"{name} store"
    pipeline.ingest(prof, workload=name, label={name: name}, store=store)
    query = "SELECT DISTINCT run, workload, path FROM ops JOIN captures USING (capture_id)"
    assert pipeline.sql(query, store=store).rows() == [(name, name, str(prof))]
    assert pipeline.prune(keep=0, workload=name, store=store)["run"].to_list() == [name]
    assert len(pipeline.report("steps", run=name, store=store)) == 3


def test_a_name_that_is_not_utf8_is_shown_with_a_mark(tmp_path, store):
    raw = tmp_path / os.fsdecode("性能".encode("gbk") + b"\xff")
    shutil.copytree(capture(tmp_path / "clean"), raw)
    pipeline.ingest(raw, store=store)
    pipeline.ingest(tmp_path / "clean", store=tmp_path / "other")
    assert tables(store) == tables(tmp_path / "other")
    assert pipeline.sql("SELECT run FROM captures", store=store).item().endswith("\ufffd")
    assert statuses(raw, store) == ["unchanged"]
