"""Ingesting what the writer wrote gives back its truth."""

import pytest

import pipeline
from pipeline.synthetic import (
    DEMO,
    ExtraOps,
    HostStall,
    SlowRank,
    Workload,
    with_ops,
    write_capture,
    write_run,
)

WORKLOADS = {
    "level 0": Workload(level=0),
    "shapes and PMU": Workload(growing_sequence=True, pmu=True),
    "demo": DEMO,
    "graph with collectives": Workload(graph="llm", level=0, collectives=True, mstx=True),
    "stamps": Workload(stamp_depth=3, mstx=True, step_marks=True),
    "wraps on two streams": Workload(collectives=True, first_task_id=65520, device_id=3),
    "faults": Workload(stamp_depth=3, faults=(ExtraOps(step=2), HostStall(step=3))),
    "extra ops in one replay": Workload(graph="llm", faults=(ExtraOps(step=2),)),
    "several chunks and wraps": with_ops(Workload(layers=8, level=0), 210_000),
}


def assert_stored(truths, store):
    def rows(query):
        return pipeline.sql(query, store=store).rows()

    assert rows("SELECT code, message FROM diagnostics WHERE severity <> 'info'") == []
    for truth in truths:
        path = str(truth.path).replace("'", "''")
        mine = f"capture_id = (SELECT capture_id FROM captures WHERE path = '{path}')"
        assert rows(
            f"""
            SELECT count(*), sum(duration_ns), count(*) FILTER (task_type = 'COMMUNICATION'),
                (SELECT count(*) FROM api_calls WHERE {mine}),
                (SELECT count(*) FROM stamps WHERE {mine})
            FROM ops WHERE {mine}
            """
        ) == [(truth.ops, truth.op_time_ns, truth.collectives, truth.api_calls, truth.stamps)]
        for source, spans in (("user", truth.user_steps), ("model", truth.model_steps)):
            steps = f"SELECT start_ns, end_ns FROM steps WHERE {mine} AND source = '{source}'"
            assert rows(f"{steps} ORDER BY step") == spans


@pytest.mark.parametrize("name", WORKLOADS)
def test_a_capture_gives_its_truth(tmp_path, name):
    truth = write_capture(tmp_path / "raw", WORKLOADS[name])
    pipeline.ingest(truth.path, store=tmp_path / "store")
    assert_stored([truth], tmp_path / "store")


def test_a_run_gives_the_truth_of_each_rank(tmp_path):
    workload = Workload(collectives=True, step_marks=True, faults=(SlowRank(rank=1),))
    truths = write_run(tmp_path / "raw", workload, ranks=3)
    store = tmp_path / "store"
    pipeline.ingest(tmp_path / "raw", store=store)
    assert_stored(truths, store)
    least_waiting = """
        SELECT rank FROM ops JOIN captures USING (capture_id) WHERE task_type = 'COMMUNICATION'
        GROUP BY rank ORDER BY sum(ops.duration_ns) LIMIT 1
    """
    assert pipeline.sql(least_waiting, store=store).item() == 1


def test_a_growing_sequence_has_new_shapes_in_every_step(tmp_path):
    truth = write_capture(tmp_path / "raw", Workload(steps=3, growing_sequence=True))
    pipeline.ingest(truth.path, store=tmp_path / "store")
    query = "SELECT input_shapes FROM ops WHERE op_type = 'Cos' ORDER BY start_ns"
    shapes = pipeline.sql(query, store=tmp_path / "store").to_series().to_list()
    assert shapes == ["1,128,64", "1,129,64", "1,130,64"]
