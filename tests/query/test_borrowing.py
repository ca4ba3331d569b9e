import polars as pl
import pytest

import pipeline
from pipeline.schema import TABLES
from tests.formats.loose_files import record, saved
from tests.support import ingest_anyway, shared, writable_copy


def debug_lines(*ops):
    return "".join(
        f"Upload opt data push to vector. modelId: 1 ,threadId: 7, duration: {duration}, "
        f"executionTime: 0, opName: {name}, opType: {name.upper()}\n"
        for name, duration in ops
    )


def ingest_dump(tmp_path, store, durations):
    records = [record(i, 100 * i, 100 * i + each) for i, each in enumerate(durations, 1)]
    dump = saved(tmp_path / "dump", b"".join(records) + record(99, 50, 5000, thread=0))
    pipeline.ingest(dump, run="night", store=store)


def names(store):
    return pipeline.sql("SELECT name FROM ops ORDER BY op_id", store=store)["name"].to_list()


@pytest.mark.parametrize("is_log_first", [True, False])
def test_debug_lines_name_a_dump_in_either_order(tmp_path, store, is_log_first):
    log = saved(tmp_path / "log", debug_lines(("add", 10), ("mul", 10), ("conv", 40)))
    steps = [
        lambda: ingest_dump(tmp_path, store, [10, 10, 40]),
        lambda: pipeline.ingest(log, run="night", store=store),
    ]
    for step in steps[:: -1 if is_log_first else 1]:
        step()
    assert names(store) == ["add", "mul", "conv"]
    assert pipeline.report("models", store=store)["heaviest_op_type"].to_list() == ["CONV"]
    ops = pipeline.report("ops", capture="dump", store=store)
    assert ops["name", "total_ns"].rows() == [("conv", 40), ("add", 10), ("mul", 10)]
    assert len(pipeline.report("steps", steps_from="op:mul", store=store)) == 1


def test_only_unambiguous_matches_give_names(tmp_path, store):
    ingest_dump(tmp_path, store, [10, 20, 20, 30, 40])
    lines = debug_lines(("a", 10), ("b", 10), ("c", 20), ("d", 30), ("d", 30))
    pipeline.ingest(saved(tmp_path / "log", lines), run="night", store=store)
    pipeline.ingest(saved(tmp_path / "other", debug_lines(("e", 40))), run="other", store=store)
    assert names(store) == [None, None, None, "d", None]


@pytest.mark.parametrize("name", ["captures/910b-div-level1", "scenarios/hccl-2rank"])
def test_logged_pairs_stand_in_for_a_lost_dictionary(tmp_path, store, name):
    whole, folder = tmp_path / "whole", writable_copy(shared(name), tmp_path / "capture")
    pipeline.ingest(folder, store=whole)
    pairs = pipeline.sql("SELECT DISTINCT hash_id, text FROM strings", store=whole).rows()
    for path in folder.rglob("*hash_dic*"):
        path.unlink()
    ingest_anyway(folder, store, run="night")
    assert all(each[0].isdigit() for each in names(store))

    lines = "".join(f"HashData GenHashId id:{number} data:{text}\n" for number, text in pairs)
    pipeline.ingest(saved(tmp_path / "log", lines), run="night", store=store)
    for table in ("ops", "operators", "tasks", "api_calls", "collectives", "step_costs"):
        texts = [each.name for each in TABLES[table].own_columns if each.type == "VARCHAR"]
        query = f"SELECT {', '.join(texts)} FROM {table} ORDER BY ALL"
        assert pipeline.sql(query, store=store).rows() == pipeline.sql(query, store=whole).rows()


def test_the_hash_in_sql_and_python_and_a_collision_between_logs(tmp_path, store):
    vectors = shared("samples/ge-profiler/hash_vectors.csv")
    rows = pl.read_csv(vectors, infer_schema=False).rows()
    for place, (text, number, _) in enumerate(rows[-2:]):
        log = saved(tmp_path / f"log{place}", f"HashData GenHashId id:{number} data:{text}\n")
        pipeline.ingest(log, run="night", store=store)
    assert pipeline.report("health", store=store)["code"].to_list() == ["colliding_strings"]
    assert pipeline.sql("FROM logged_strings", store=store).is_empty()

    query = f"SELECT hash_id(string, signed_bytes := true), hash_id(string) FROM '{vectors}'"
    expected = [(int(signed), int(unsigned)) for _, signed, unsigned in rows]
    assert pipeline.sql(query, store=store).rows() == expected
    assert [pipeline.hash_id(text) for text, *_ in rows] == [each for _, each in expected]
    edges = pipeline.sql("SELECT hash_id(''), hash_id(NULL)", store=store)
    assert edges.rows() == [(pipeline.hash_id(""), None)]
