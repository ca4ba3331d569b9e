import random

import numpy as np
import polars as pl
import pytest

from pipeline.budget import Budget
from pipeline.formats import subscription
from pipeline.formats.subscription import records
from tests.formats.loose_files import Result, record, saved, signature
from tests.support import shared


def dump(count, size=80):
    return [record(i, 1000 * i, 1000 * i + i, size=size) for i in range(1, count + 1)]


def test_signatures_equal_the_known_vectors():
    assert signature(b"123456789") == 0x1CF96D7C
    for size, expected in ((80, 0x33C97B9A), (72, 0x27F2B917)):
        zeros = np.frombuffer(bytes(size), records.LAYOUTS[size])
        assert records.signatures(zeros).tolist() == [expected]


@pytest.mark.parametrize("has_names", [True, False])
@pytest.mark.parametrize("name", ["ops_72.bin", "ops_80.bin"])
def test_samples_give_their_ops_and_executions(tmp_path, name, has_names):
    samples = shared("samples/subscription")
    expected = pl.read_csv(samples / "expected.csv")
    if has_names:
        saved(tmp_path / f"{name}.names.csv", (samples / "expected.csv").read_bytes())
    result = Result(subscription, saved(tmp_path / name, (samples / name).read_bytes()))

    is_bracket = pl.col("op_name") == "keypoint_op"
    ops, brackets = expected.filter(~is_bracket), expected.filter(is_bracket)
    timing = ("model_id", "start_ns", "duration_ns")
    assert result.rows("ops", *timing) == ops.select(timing).rows()
    names = ops.select("op_name", "op_type").rows() if has_names else [(None, None)] * 12
    assert result.rows("ops", "name", "op_type") == names
    extent = ("model_id", "start_ns", "end_ns")
    assert result.rows("steps", *extent) == brackets.select(extent).rows()
    assert result.rows("models", "model_id", "device_id") == [(1, None), (2, None)]
    assert result.findings == ({} if has_names else {"no_names": 15})


@pytest.mark.parametrize(("size", "count"), [(72, 10), (80, 9)])
def test_the_signature_tells_the_size_when_the_length_fits_both(tmp_path, size, count):
    result = Result(subscription, saved(tmp_path / "dump", b"".join(dump(count, size))))
    assert result.column("ops", "duration_ns") == list(range(1, count + 1))


@pytest.mark.parametrize("seed", range(30))
def test_damage_loses_only_the_records_that_it_touches(tmp_path, seed):
    chance = random.Random(seed)
    budget = Budget(part_rows=chance.choice([2, 7, 1000]))
    size = chance.choice([72, 80])
    parts = dump(40, size)
    victims = chance.sample(range(0, 40, 2), 3)
    for victim in victims:
        data, place = bytearray(parts[victim]), chance.randrange(1, 40)
        match chance.choice(["flip", "insert", "delete", "zero"]):
            case "flip":
                data[chance.randrange(size)] ^= 1 << chance.randrange(8)
            case "insert":
                data[place:place] = chance.randbytes(chance.randrange(1, 300))
            case "delete":
                del data[place]
            case "zero":
                data = bytes(size)
        parts[victim] = bytes(data)
    result = Result(subscription, saved(tmp_path / "dump", b"".join(parts)[:-10]), budget)
    assert result.column("ops", "duration_ns") == [i + 1 for i in range(39) if i not in victims]
    assert result.findings["bad_signatures"] >= 4


def test_each_lost_record_is_counted(tmp_path):
    data = bytearray(b"".join(dump(10)))
    data[85] ^= 1
    data[160 + 79] ^= 1
    result = Result(subscription, saved(tmp_path / "dump", data[:-1]))
    assert result.findings["bad_signatures"] == 3


def test_a_dump_with_a_lost_head_is_still_a_dump(tmp_path):
    result = Result(subscription, saved(tmp_path / "dump", bytes(300_001) + b"".join(dump(3))))
    assert result.column("ops", "duration_ns") == [1, 2, 3]


@pytest.mark.parametrize(
    "content", [b"", b"text\n" * 99, bytes(8000), random.Random(1).randbytes(80_000)], ids=len
)
def test_other_files_are_not_dumps(tmp_path, content):
    assert not subscription.recognises(saved(tmp_path / "ops.bin", content))
