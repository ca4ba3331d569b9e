import polars as pl

from pipeline.formats import logs
from pipeline.strings import hash_id
from tests.formats.loose_files import Result, saved
from tests.support import shared


def test_the_sample_log():
    result = Result(logs, shared("samples/ge-profiler/synthetic_plog.log"))
    assert result.rows("strings", "hash_id", "text") == [
        (7090398782807627396, "MatMul"),
        (16589571497870675447, "InferShape"),
    ]
    assert result.findings == {}


def test_each_message_is_checked_by_hashing_again(tmp_path):
    signed = hash_id("算子", signed_bytes=True)
    text = f"""[Register][Strhash]hash_id={hash_id("a, idx=1.")} element=a, idx=1., idx=70.
[Update][hash] element=算子, hash={signed}, index=71
[Register][element]element=Add, idx=72.
HashData GenHashId id:7090398782807627396 data:MatMu
HashData GenHashId id:99999999999999999999 data:MatMul
"""
    result = Result(logs, saved(tmp_path / "log", text))
    assert dict(result.rows("strings", "hash_id", "text")) == {
        hash_id("a, idx=1."): "a, idx=1.",
        signed: "算子",
        247669290252505: "Add",
    }
    assert result.findings == {"wrong_hashes": 2}


def test_a_collision_is_reported(tmp_path):
    vectors = pl.read_csv(shared("samples/ge-profiler/hash_vectors.csv"), infer_schema=False)
    text = "".join(f"HashData GenHashId id:{id_} data:{text}\n" for text, id_, _ in vectors.rows())
    result = Result(logs, saved(tmp_path / "log", text))
    assert len(result.frame("strings")) == len(vectors) - 1
    assert result.findings == {"colliding_strings": 1}
