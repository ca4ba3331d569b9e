"""Where exports go, and what they do to the files that are there."""

import json
import resource
from functools import partial
from pathlib import Path

import pytest

import pipeline
from pipeline import PipelineError, UsageError
from tests.exports.exported import captures, ingest_dump
from tests.support import cli


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture
def small(tmp_path, store):
    ingest_dump(tmp_path, store, [(10, 20)], ["a"])
    return store


def test_a_new_export_replaces_the_earlier_one_and_nothing_else(tmp_path, two_ranks, small):
    output = tmp_path / "csv"
    first = pipeline.export("csv", output=output, store=two_ranks)
    assert {path.parent.name for path in first} == set(captures(two_ranks)["name"])
    (output / "notes.csv").write_text("mine")
    first[0].write_text("edited")
    pipeline.export("csv", output=output, store=small)
    second = pipeline.export("csv", output=output, store=small)
    assert set(output.rglob("*.csv")) == {*second, output / "notes.csv", first[0]}
    assert not first[-1].parent.exists()


def test_a_users_file_of_the_same_name_is_never_overwritten(tmp_path, small):
    (output := tmp_path / "csv").mkdir()
    (output / "task_time.csv").write_text("mine")
    with pytest.raises(PipelineError, match=r"task_time\.csv is in the way"):
        pipeline.export("csv", output=output, store=small)
    assert contents(output) == {"task_time.csv": b"mine"}


def test_a_database_exported_over_the_raw_capture_does_not_harm_it(two_ranks):
    raw = two_ranks.parent / "raw"
    before = contents(raw)
    with pytest.raises(PipelineError, match=r"info\.json\.\d is in the way"):
        pipeline.export("db", output=raw, store=two_ranks)
    assert contents(raw) == before


@pytest.mark.parametrize(("kind", "name"), [("csv", "csv"), ("trace", "t.json"), ("db", "db")])
def test_a_full_disk_leaves_nothing_behind(tmp_path, two_ranks, monkeypatch, kind, name):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # The limit would cut .pyc files short too.
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (4000, 4000))
    done = cli("export", kind, "--output", tmp_path / name, "--store", two_ranks, preexec_fn=limit)
    assert done.exit_code == 1
    assert f"{tmp_path / name} cannot be written" in done.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("xlsx", {}, "Choose from: csv, trace, db"),
        ("csv", {"model_id": 1}, "together"),
        ("db", {"step": 1}, "--step is only for `export trace`"),
        ("csv", {"output": "-"}, "cannot write to stdout"),
        ("trace", {"output": "."}, "is a folder"),
        ("db", {"output": "all.db"}, "holds one capture"),
    ],
)
def test_wrong_usage(tmp_path, two_ranks, monkeypatch, kind, options, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=message):
        pipeline.export(kind, store=two_ranks, **{"output": "out"} | options)


@pytest.mark.parametrize("kind", ["csv", "trace", "db"])
def test_nothing_names_the_machine(tmp_path, reference_store, kind):
    pipeline.export(kind, output=tmp_path / "out", run="910b-eye-shapes", store=reference_store)
    (path,) = captures(reference_store, run="910b-eye-shapes")["path"]
    written = b"".join(contents(tmp_path).values())
    assert b"Eye" in written
    assert not any(text.encode() in written for text in private_texts(path))


def private_texts(capture):
    info, sample = (
        json.loads(Path(capture, "host", name).read_bytes())
        for name in ("info.json", "sample.json")
    )
    texts = [capture, info["hostname"], info["mac"], sample["app"], sample["result_dir"]]
    return [each for each in texts if len(each) > 6]
