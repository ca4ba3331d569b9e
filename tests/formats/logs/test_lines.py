import gzip
import random

import pytest

from pipeline.budget import Budget
from pipeline.errors import PipelineError
from pipeline.formats import logs
from pipeline.formats.logs import source
from tests.formats.loose_files import Result, ge_dump, saved

DUMP = ge_dump("10 1 [算子] [X] Start", "25 1 [算子] [X] End").encode()
MIXED = (
    DUMP
    + b"""HashData GenHashId id:416611827809 data:a
[INFO] GE(7,python3):2026-01-01-08:00:00.004.512 [a.cc:3]7 Start:Prof start success, module=2115
ModelId 1, name a, type A, aicore cost time 0, op cost time 5, op start 10, op end 15
Upload opt data push to vector. modelId: 1 ,threadId: 7, duration: 5, executionTime: 0, \
opName: a, opType: A
BlockID   FrameID   Cycles         Count          AvgTime(us)
0         0         11000          50             4.400
============================================================
"""
)


@pytest.mark.parametrize(
    "save",
    [
        lambda data: data,
        lambda data: data.rstrip(),
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"  \n"),
        lambda data: data.replace(b" ", "\xa0".encode()),
        lambda data: b" 50%|###\r100%|######\r" + data,
        lambda data: data.replace(b"\n", b"\n\xff\x00\xfe rubbish\n\x00\xff"),
        lambda data: data.replace(b"\n", b"\n2026-01-01T08:00:00.123Z "),
        lambda data: gzip.compress(data[:70]) + gzip.compress(data[70:]),
        lambda data: b"loss 0.5\n" * 1_200_000 + data,
    ],
)
def test_every_kind_of_dump_in_one_log_however_it_was_saved(tmp_path, save):
    result = Result(logs, saved(tmp_path / "log", save(MIXED)))
    assert result.rows("ge_spans", "element", "duration_ns") == [("算子", 15)]
    assert result.column("strings", "text") == ["a"]
    assert set(result.column("switches", "mask")) == {2115}
    assert result.rows("ops", "name", "duration_ns") == [("a", 5)]
    assert result.rows("logged_ops", "name", "op_type") == [("a", "A")]
    assert result.column("shmem_cycles", "cycles") == [11000]
    assert result.findings == {}


@pytest.mark.parametrize("seed", range(25))
def test_damage_gives_no_traceback_and_no_new_timing(tmp_path, seed):
    chance = random.Random(seed)
    budget = Budget(part_rows=chance.choice([10, 1000]))
    data = bytearray(MIXED)
    for _ in range(3):
        start = chance.randrange(len(data))
        data[start : start + 30] = chance.choice([bytes(30), b"\xff" * 30])
    result = Result(logs, saved(tmp_path / "log", data[: chance.randrange(400, len(data))]), budget)
    assert set(result.column("ops", "duration_ns")) <= {5}
    assert set(result.column("ge_spans", "duration_ns")) <= {15}


def test_an_endless_line_is_skipped(tmp_path):
    result = Result(logs, saved(tmp_path / "log", DUMP + b"x" * 20_000_000 + b"\n" + DUMP))
    assert result.column("ge_spans", "duration_ns") == [15, 15]
    assert result.findings == {"long_lines": 1}


def test_a_cut_gzip_keeps_its_beginning(tmp_path):
    packed = gzip.compress(DUMP + random.Random(0).randbytes(500).hex().encode())
    result = Result(logs, saved(tmp_path / "log", packed[:-100]))
    assert result.column("ge_spans", "duration_ns") == [15]
    assert result.findings == {"cut_gzip": 1}


def test_a_gzip_that_fails_its_checksum_is_refused(tmp_path):
    packed = gzip.compress(DUMP, compresslevel=0).replace(b"25 1", b"35 1")
    with pytest.raises(PipelineError, match="log is a damaged gzip file"):
        Result(logs, saved(tmp_path / "log", packed))


def test_a_gzip_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "EXPANSION_ALLOWANCE", 0)
    with pytest.raises(PipelineError, match="unpacks to over 500 times"):
        Result(logs, saved(tmp_path / "log", gzip.compress(DUMP + b" " * 30_000_000)))


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"step 1 loss 0.93\n",
        b'printf("Profiler version: %s, dump start, records num: %d");',
        b"\x1f\x8b\x08 is not gzip",
        random.Random(0).randbytes(1_048_584),
        random.Random(0).randbytes(6_000_000) + DUMP,
    ],
    ids=len,
)
def test_other_files_are_not_logs(tmp_path, content):
    assert not logs.recognises(saved(tmp_path / "train.log", content))
