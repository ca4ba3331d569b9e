"""Small captures to ingest, and ways to compare stores and folders."""

import json
import shutil
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

import pipeline
from pipeline.store.folder import Store
from pipeline.synthetic import Workload, write_capture

TINY = Workload(graph="llm", steps=3, layers=1)


def capture(folder, night=0, **changes):
    """Write a PROF_* folder into `folder`. Each night and each change makes another capture."""
    workload = replace(TINY, start=TINY.start + timedelta(days=night), **changes)
    return write_capture(folder, workload).path


def packed(folder, target, format="gztar"):
    base = target.with_name("packing")
    return Path(shutil.make_archive(base, format, folder.parent, folder.name)).rename(target)


def task_log(prof):
    return next(prof.glob("device_*/data/stars_soc.data.*.slice_0"))


def cut(path, size=10):
    """Returns the bytes that the file had."""
    whole = path.read_bytes()
    path.write_bytes(whole[:-size])
    return whole


def statuses(paths, store, **options):
    return pipeline.ingest(paths, store=store, **options)["status"].to_list()


def failure(paths, store, **options):
    with pytest.raises(pipeline.IngestError) as caught:
        pipeline.ingest(paths, store=store, **options)
    assert caught.value.exit_code == 1
    return caught.value


def facts(store, *columns):
    """Columns of `captures`, read from the manifests."""
    manifests = Store.at(store).manifests()
    return sorted(tuple(each.capture[name] for name in columns) for each in manifests)


def tables(store):
    """The digest of every Parquet file by capture, after checking it, and the rows kept as JSON."""
    found = {}
    for each in Store.at(store).manifests():
        assert not each.damaged_files(reads_contents=True)
        rows = json.dumps({name: rows for name, rows in each.rows.items() if name != "captures"})
        found[each.capture_id] = each.files, rows
    return found


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


def leftovers(store):
    replaced = [each for *older, _ in Store.at(store).generations().values() for each in older]
    return [*store.glob("staging/*"), *replaced]
