"""A damaged file in the store is named, and the repair that the message gives works."""

import json
import re
import shlex
import shutil

import pytest

import pipeline
from tests.ingestion.captures import capture, cut, facts, leftovers, packed, statuses, tables
from tests.support import cli

QUERY = "SELECT sum(duration_ns) FROM ops"


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 3] ^= 1
    path.write_bytes(content)


def complaint(store):
    with pytest.raises(pipeline.PipelineError) as caught:
        pipeline.sql(QUERY, store=store)
    return str(caught.value)


def test_the_command_in_the_message_repairs_a_parquet_file(tmp_path):
    store = tmp_path / "it's a store"
    archive = packed(capture(tmp_path), tmp_path / "it's [a] night.tgz")
    pipeline.ingest(archive, run="night", workload="llm", store=store)
    sound = tables(store)
    flip_a_bit(ops := next(store.rglob("ops-*.parquet")))
    message = complaint(store)
    assert message.startswith(f"{ops} is damaged")
    _, *arguments = shlex.split(re.search("`(.*)`", message)[1])
    assert cli(*arguments, cwd=tmp_path).exit_code == 0
    assert tables(store) == sound
    assert facts(store, "run", "workload") == [("night", "llm")]


@pytest.mark.parametrize("harm", [cut, lambda path: path.unlink()], ids=["cut", "lost"])
@pytest.mark.parametrize("name", ["ops-0000.parquet", "capture.json"])
def test_a_plain_ingest_repairs_a_file_that_is_cut_or_lost(tmp_path, store, name, harm):
    prof = capture(tmp_path)
    pipeline.ingest(prof, store=store)
    sound = tables(store)
    harm(path := next(store.rglob(name)))
    assert complaint(store).startswith(f"{path} is ")
    assert statuses(prof, store) == ["replaced"]
    assert tables(store) == sound
    assert not leftovers(store)


def test_deleting_a_damaged_folder_leaves_the_others(tmp_path, store):
    pipeline.ingest([capture(tmp_path), capture(tmp_path, 1)], store=store)
    cut(next(store.rglob("capture.json")))
    shutil.rmtree(re.search(r"delete the folder (.*)\.$", complaint(store))[1])
    assert pipeline.sql("SELECT count(DISTINCT capture_id) FROM ops", store=store).item() == 1


def test_a_damaged_marker_is_made_again(tmp_path, store):
    pipeline.ingest(prof := capture(tmp_path), store=store)
    total = pipeline.sql(QUERY, store=store).item()
    cut(store / "store.json")
    assert "store.json is damaged. Delete it and ingest any capture" in complaint(store)
    (store / "store.json").unlink()
    pipeline.ingest(prof, store=store)
    assert pipeline.sql(QUERY, store=store).item() == total


@pytest.mark.parametrize("name", ["store.json", "capture.json"])
def test_a_newer_format_is_refused_by_readers_and_writers(tmp_path, store, name):
    pipeline.ingest(prof := capture(tmp_path), store=store)
    path = next(store.rglob(name))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 2}))
    for use in (
        lambda: pipeline.sql(QUERY, store=store),
        lambda: pipeline.ingest(prof, force=True, store=store),
        lambda: pipeline.prune(keep=0, store=store),
    ):
        with pytest.raises(pipeline.PipelineError, match=r"format 2, from a newer .* Upgrade"):
            use()
    assert path.exists()
