"""Each bad input gets one message with the file, the cause and the next step."""

import os
import re

import pytest

import pipeline
from pipeline.ingestion import job
from pipeline.quantities import size_bytes
from pipeline.synthetic import Workload, write_capture
from tests.ingestion.captures import capture, facts, failure, leftovers, statuses
from tests.support import cli


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def old_layout(path):
    write(path / "JOBABC" / "info.json.0", "{}")
    write(path / "JOBABC" / "data" / "hwts.log.data.0.slice_0")


def with_metadata(name, text):
    return lambda path: write(capture(path, 1) / "host" / name, text)


BAD_INPUTS = {
    "missing": (lambda path: None, "does not exist. Check the path"),
    "loop": (lambda path: path.symlink_to(path), "does not exist"),
    "empty": (lambda path: path.mkdir(), "is empty, so it holds no capture. Give it"),
    "foreign folder": (lambda path: write(path / "a.txt", "a"), "holds no capture. Give it"),
    "foreign file": (lambda path: write(path, "a"), "has nothing that pipeline reads. Give it"),
    "pipe": (os.mkfifo, "neither a file nor a folder. Save it"),
    "exports": (lambda path: write(path / "op_summary_1.csv", "a,b"), "no raw data. Ingest a"),
    "old": (old_layout, "old JOB layout .* Collect it again"),
    "cut json": (with_metadata("info.json", '{"a":'), "info.json is not valid JSON .* Copy"),
    "empty json": (with_metadata("sample.json", ""), "sample.json is not valid JSON .* Copy"),
    "other json": (with_metadata("start_info", "[]"), "start_info is not a JSON object. Copy"),
}


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return capture(tmp_path_factory.mktemp("good"))


@pytest.mark.parametrize("kind", BAD_INPUTS)
def test_a_bad_input_is_named_and_the_others_are_stored(tmp_path, store, good, kind):
    make, message = BAD_INPUTS[kind]
    make(bad := tmp_path / "bad")
    with pytest.raises(pipeline.IngestError, match=message) as caught:
        pipeline.ingest([bad, good], store=store)
    assert str(caught.value).startswith(str(bad))
    assert "\n" not in str(caught.value)
    assert sorted(caught.value.rows["status"]) == ["failed", "stored"]
    assert facts(store, "path") == [(str(good),)]
    assert not leftovers(store)


def test_the_command_exits_with_1_and_keeps_stdout_clean(tmp_path, store, good):
    result = cli("ingest", tmp_path / "absent\x1b[2J", good, "--store", store)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "1 capture stored" in result.stderr
    assert f"error: {tmp_path}/absent\\x1b[2J does not exist" in result.stderr


def test_no_store_is_made_for_nothing(tmp_path, store):
    failure(tmp_path / "absent", store)
    assert not store.exists()


def test_a_crash_in_one_capture_does_not_stop_the_next(tmp_path, store, monkeypatch):
    from polars.exceptions import PanicException

    first, second, decode = capture(tmp_path / "a"), capture(tmp_path / "b", 1), job._decode

    def panic_in_first(work, *rest):
        if work.source.path == first:
            raise PanicException("index out of bounds")
        return decode(work, *rest)

    monkeypatch.setattr(job, "_decode", panic_in_first)
    assert "bug in pipeline" in str(failure(tmp_path, store))
    assert facts(store, "path") == [(str(second),)]


def test_stamps_count_for_more_memory_since_they_are_held_whole(store, tmp_path):
    needed = []
    for kind in ("msproftx", "tensor_info"):
        capture = write_capture(tmp_path / kind, Workload(steps=1, layers=1)).path
        with (capture / f"host/data/aging.additional.{kind}.slice_9").open("wb") as file:
            file.truncate(1_000_000_000)
        message = str(failure(capture, store, memory_limit="300MB"))
        needed.append(int(re.search(r"needs (\d+) MB", message)[1]))
    assert needed[0] > 1800 > 600 > needed[1]


def test_too_little_memory_is_refused_with_what_is_needed(store, good):
    message = str(failure(good, store, memory_limit="100MB"))
    assert "MB of memory, and the limit is 100 MB. Raise --memory-limit" in message


@pytest.mark.parametrize(
    "options",
    [
        {"label": ["commit"]},
        {"label": ["=a"]},
        {"memory_limit": "lots"},
        {"paths": []},
        {"paths": ""},
    ],
)
def test_wrong_usage_does_nothing(store, good, options):
    with pytest.raises(pipeline.UsageError):
        pipeline.ingest(**{"paths": good} | options, store=store)
    assert not store.exists()


def test_sizes_are_read_as_people_write_them():
    sizes = ["2GB", "1.5 g", "512MiB", 1000]
    assert list(map(size_bytes, sizes)) == [2_000_000_000, 1_500_000_000, 512 << 20, 1000]


def test_more_distinct_ops_than_the_memory_limit_holds_are_refused(tmp_path, store, monkeypatch):
    monkeypatch.setattr("pipeline.budget._FEWEST_KINDS", 5)
    monkeypatch.setattr("pipeline.budget._BYTES_PER_KIND", 10_000_000)
    prof = capture(tmp_path / "raw")
    message = str(failure(prof, store, memory_limit="300MB"))
    assert str(prof) in message and "differ in name or shapes" in message
    assert "Raise --memory-limit" in message and not leftovers(store)
    assert statuses(prof, store, memory_limit="3GB") == ["stored"]
