"""The other per-task records. The vendor's analyser gives the same values for these bytes, except
for the sizes and directions of copies, which it does not find.
"""

import pytest

import pipeline
from tests.damage.harm import data_file, rewrite
from tests.formats.msprof import planted
from tests.formats.msprof.planted import KB
from tests.support import findings, shared, stored, writable_copy


@pytest.fixture(scope="module")
def details(tmp_path_factory):
    folder = tmp_path_factory.mktemp("details")
    pipeline.ingest(planted.graph_with_details(folder), store=folder / "store", strict=True)
    return folder / "store"


def rows(store, query):
    return pipeline.sql(query, store=store).rows()


def test_attributes_go_to_every_execution_of_their_op(details):
    query = "SELECT name, attributes, count(*) FROM ops WHERE attributes NOT NULL GROUP BY ALL"
    assert rows(details, query) == [("ocr/block0/ConcatD_0", planted.ATTRIBUTES, 5)]


def test_allocations_and_releases(details):
    query = """
        SELECT device_id, name, time_ns - 1789897347809699140, address, size_bytes,
            allocated_bytes, reserved_bytes
        FROM memory_events ORDER BY time_ns"""
    assert rows(details, query) == [
        (2, "conv", 0, 0x1000, 4 * KB, 4 * KB, 64 * KB),
        (2, "relu", 1000, 0x2000, 2 * KB, 6 * KB, 64 * KB),
        (2, "conv", 2000, 0x1000, -4 * KB, 2 * KB, 64 * KB),
        (2, "conv", 3000, 0x1000, 1 * KB, 3 * KB, 64 * KB),
    ]


def test_a_static_graphs_plan(details):
    assert rows(details, "SELECT * EXCLUDE (capture_id) FROM static_memory ORDER BY name") == [
        (7, "conv", None, 8 * KB, 0, 3, 10 * KB),
        (7, "relu", None, 2 * KB, 1, None, 10 * KB),
        (7, None, None, 10 * KB, 0, None, 10 * KB),
    ]


def test_a_copy_is_shared_out_among_its_tasks_in_every_replay(details):
    copies = stored(details, "memory_copies", "start_ns")
    assert copies.select("task_id", "direction", "size_bytes").rows() == 5 * [
        (2, "host to device", 4096),
        (3, "host to device", 904),
    ]
    assert copies.select("start_ns", "end_ns").row(0) == (1789897347800184638, 1789897347800232799)


def test_copies_that_the_scheduler_timed(tmp_path, store):
    pipeline.ingest(planted.graph_with_scheduled_copies(tmp_path), store=store, strict=True)
    query = "SELECT task_id, start_ns - received_ns, duration_ns FROM memory_copies ORDER BY ALL"
    assert rows(store, query) == [(1, 2500, 10_000), (2, 5000, 5000)]
    assert findings(store, "info")["tasks_cut_off"] == 1


def test_real_copies_have_their_times_even_where_the_host_gave_no_size(reference_store):
    copies = stored(reference_store, "memory_copies", "start_ns", run="910b-qwen")
    tasks = stored(reference_store, "tasks", "start_ns", run="910b-qwen", task_type="MEMCPY_ASYNC")
    assert copies.select("start_ns", "end_ns").rows() == tasks.select("start_ns", "end_ns").rows()
    assert copies["size_bytes"].to_list() == [None] * 72


def test_ai_cpu_phases_go_to_their_own_execution(details):
    query = """
        SELECT name, compute_ns, copy_ns, dispatch_ns, timed.duration_ns // 10, total_ns // 10,
            (timed.start_ns - ops.start_ns) // 10
        FROM ai_cpu_tasks AS timed JOIN ops USING (op_id)"""
    assert rows(details, query) == [("ocr/block1/TopK_7", 12_000, 3000, 4000, 2000, 3000, 1000)] * 5


def test_fusions_outside_any_load_have_no_model(tmp_path, store):
    capture = planted.copy_of("graph-910b", tmp_path)
    rewrite(data_file(capture, "unaging.api_event"), b"")
    pipeline.ingest(capture, store=store)
    assert rows(store, "SELECT DISTINCT model_id FROM fusions") == [(None,)]


def test_every_file_that_is_not_decoded_is_named_in_health(tmp_path, store):
    wrapper = writable_copy(min(shared("captures/910b-qwen").glob("*_pt")), tmp_path / "x_pt")
    (capture,) = wrapper.glob("PROF_*")
    planted.add_device_file(capture, "hbm.data", [bytes(24)])
    planted.add_device_file(capture, "ffts_profile.data", [bytes(128)])  # Not counted per task.
    planted.add_host_file(capture, "aging.additional.of_a_future_cann", [bytes(256)])
    (capture / "host" / "data" / "notes.txt").write_text("not a slice")
    (wrapper / "FRAMEWORK").mkdir()
    (wrapper / "FRAMEWORK" / "torch.memory_usage").write_bytes(bytes(8))
    pipeline.ingest(wrapper, store=store, strict=True)
    (message,) = pipeline.report("health", store=store).filter(code="unread_files")["message"]
    assert set(message.partition(": ")[2].split(", ")) >= {
        "hbm.data",
        "ffts_profile.data",
        "additional.of_a_future_cann",
        "notes.txt",
        "FRAMEWORK/torch.memory_usage",
    }


def test_the_memory_report(details):
    report = pipeline.report("memory", store=details)
    sizes = report.select("kind", "name", "count", "total_bytes", "max_bytes", "peak_bytes")
    assert sizes.rows() == [
        ("allocated", "conv", 2, 5 * KB, 4 * KB, 4 * KB),
        ("allocated", "relu", 1, 2 * KB, 2 * KB, 6 * KB),
        ("copied", "host to device", 10, 25_000, 4096, None),
        ("planned", "conv", 1, 8 * KB, 8 * KB, 10 * KB),
        ("planned", "relu", 1, 2 * KB, 2 * KB, 10 * KB),
    ]
    copy_ns = stored(details, "memory_copies")["duration_ns"].sum()
    assert report.select("total_ns", "gb_per_s").row(2) == (copy_ns, 25_000 / copy_ns)


def test_the_memory_report_narrowed_to_a_step(details):
    report = pipeline.report("memory", model="ocr", step=1, device=2, store=details)
    assert report.select("kind", "count", "total_bytes").rows() == [("copied", 2, 5000)]
