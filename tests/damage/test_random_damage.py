"""Seeded damage to every kind of capture. DAMAGED_CAPTURES=1000 makes the full run."""

import os
from random import Random

import pytest

from pipeline.query.session import Session
from pipeline.schema import TABLES
from pipeline.store.folder import Store
from tests.damage.harm import assert_nothing_invented, contents, harm_at_random, reslice
from tests.formats.msprof import planted
from tests.support import ingest_anyway, shared, writable_copy

SOURCES = [
    *(f"scenarios/graph-{chip}" for chip in ("310", "310b", "310p", "910a", "910b")),
    *(
        f"scenarios/{name}"
        for name in ("aclgraph-910b", "eager-950", "hccl-2rank", "wrap-910b", "msproftx-910b")
    ),
    *("captures/910b-spmm-l2cache", "captures/310b-addcmul", "captures/910b-div-level1"),
    planted.graph_with_details,
    planted.graph_with_scheduled_copies,
]
ROUNDS = -(-int(os.environ.get("DAMAGED_CAPTURES", "15")) // len(SOURCES))


@pytest.fixture(params=SOURCES)
def source(request, tmp_path):
    if callable(request.param):
        return request.param(tmp_path / "planted")
    return min(shared(request.param).glob("PROF_*"))


def test_damage_invents_nothing_and_is_reported(source, tmp_path):
    sound = contents(source, tmp_path / "sound")
    for seed in range(ROUNDS):
        capture = writable_copy(source, tmp_path / f"capture{seed}")
        story = seed, harm_at_random(capture, Random(f"{source.name} {seed}"))
        assert_nothing_invented(contents(capture, tmp_path / f"store{seed}"), sound, story)


def test_flipped_bits_anywhere_are_never_a_crash(source, tmp_path):
    for seed in range(-(-ROUNDS // 4)):
        capture, random = (
            writable_copy(source, tmp_path / f"capture{seed}"),
            Random(f"{source.name} {seed}"),
        )
        files = [
            path for path in sorted(capture.rglob("*")) if path.is_file() and path.stat().st_size
        ]
        for path in random.choices(files, [each.stat().st_size ** 0.5 for each in files], k=4):
            content = bytearray(path.read_bytes())
            for _ in range(1 + len(content) // 300):
                content[random.randrange(len(content))] ^= 1 << random.randrange(8)
            path.write_bytes(content)
        (outcome,) = ingest_anyway(capture, tmp_path / f"store{seed}").to_dicts()
        assert "bug" not in (outcome["problem"] or ""), seed


def tables_of(capture, store):
    ingest_anyway(capture, store)
    with Session(Store.existing(store).manifests()) as session:
        return {
            name: session.rows(f"FROM {name} ORDER BY ALL").rows()
            for name in TABLES.keys() - {"captures"}
        }


def test_slices_reads_and_parts_of_any_size_give_the_same_tables(source, tmp_path, monkeypatch):
    whole = tables_of(source, tmp_path / "whole")
    capture, random = writable_copy(source, tmp_path / "capture"), Random(source.name)
    for path in sorted(capture.rglob("*.slice_0")):
        reslice(path, random.randint(1 + path.stat().st_size // 12, 1 + path.stat().st_size))
    monkeypatch.setattr("pipeline.formats.msprof.slices.READ_BYTES", 5000)
    monkeypatch.setattr("pipeline.budget._MOST_PART_ROWS", 130)
    monkeypatch.setattr("pipeline.budget._DECODED_SHARE", 1e9)
    in_parts = tables_of(capture, tmp_path / "parts")
    for name, rows in whole.items():
        assert in_parts[name] == rows, name
