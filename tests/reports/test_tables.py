"""Each report on the captures in conftest.py."""

import pytest

import pipeline
from tests.reports.by_hand import Op, Stamp, store_capture, table


def test_overview(eager):
    assert table(eager, None, "subject time_ns share") == [
        ("Yes.", None, None),
        ("step", 100, None),
        ("between steps", 100, None),
        ("compute", 94, 61),
        ("idle", 34.667, 22),
        ("exposed communication", 26.667, 17),
        ("MatMul", 56.667, 36),
        ("Add", 37.333, 24),
        ("AllReduce", 26.667, 17),
    ]


def test_the_overview_reads_as_questions_and_answers(eager, capsys):
    pipeline.report(store=eager, top=1, output="-")
    assert capsys.readouterr().out.splitlines()[:-1] == [
        "Is the capture complete?",
        "  Yes.  run by-hand: 1 capture, 9 ops, 910B, level 1",
        "",
        "How long is a step?",
        "  step            100.0 µs  median of 3 user steps; step 3 is the slowest, at 2.68x",
        "  between steps   100.0 µs  median, from the end of one to the start of the next",
        "",
        "Where does the time go, in the mean step?",
        "  compute                 94.00 µs   60.5%  ████████████",
        "  idle                    34.67 µs   22.3%  ████",
        "  exposed communication   26.67 µs   17.2%  ███",
        "",
        "Which ops take the most, in the mean step?",
        "  MatMul   56.67 µs   36.5%  ███████",
        "",
    ]


def test_without_steps_the_overview_splits_the_whole_span(store):
    store_capture(store, [Op("A", 0, 30), Op("B", 40, 50)])
    assert table(store, None, "subject time_ns share")[1:] == [
        ("There are no steps.", None, None),
        ("compute", 40, 80),
        ("idle", 10, 20),
        ("A", 30, 60),
        ("B", 10, 20),
    ]


def test_steps(eager):
    columns = "step duration_ns gap_ns op_count op_time_ns compute_ns communication_ns overlap_ns"
    assert table(eager, "steps", f"{columns} idle_ns") == [
        (1, 98, None, 3, 106, 76, 30, 10, 2),
        (2, 100, 102, 3, 108, 78, 30, 10, 2),
        (3, 268, 100, 3, 178, 128, 50, 10, 100),
    ]


def test_a_models_step_counts_only_its_own_ops(graphs):
    assert table(graphs, "steps", "device_id model step op_count compute_ns idle_ns") == [
        (0, "ocr", 1, 2, 40, 10),
        (0, "speech", 1, 1, 20, 4),
        (0, "ocr", 2, 2, 70, 0),
        (1, "ocr", 1, 1, 5, 0),
    ]


def test_models(graphs):
    columns = "device_id name load_ns executions min_ns p50_ns max_ns op_count op_time_ns"
    assert table(graphs, "models", f"{columns} heaviest_op_type") == [
        (0, "ocr", 5, 2, 50, 50, 70, 4, 110, "Conv"),
        (0, "speech", 5, 1, 24, 24, 24, 1, 20, "Gelu"),
        (0, "unused", 5, 0, None, None, None, None, None, None),
        (1, "ocr", 5, 1, 5, 5, 5, 1, 5, "Conv"),
    ]


def test_a_device_without_models_has_a_row_for_its_steps(eager):
    assert table(eager, "models", "source name executions p50_ns p99_ns heaviest_op_type") == [
        ("user", None, 3, 100, 268, "MatMul")
    ]


@pytest.mark.parametrize("name", ["ops", "op-types"])
def test_ops_and_their_types(eager, name):
    assert table(eager, name, "op_type count total_ns share min_ns p50_ns p90_ns max_ns") == [
        ("MatMul", 3, 170, 43, 40, 40, 90, 90),
        ("Add", 3, 112, 29, 36, 38, 38, 38),
        ("AllReduce", 3, 110, 28, 30, 30, 50, 50),
    ]


def test_api(eager):
    assert table(eager, "api", "name count total_ns self_ns self_share min_ns mean_ns max_ns") == [
        ("aclrtMalloc", 1, 120, 120, 54, 120, 120, 120),
        ("aclrtSynchronizeStream", 1, 85, 85, 38, 85, 85, 85),
        ("aclnnAdd", 2, 138, 18, 8, 6, 69, 132),
    ]


def test_stamps_have_the_ops_launched_under_them(eager):
    assert table(eager, "stamps", "path depth count total_ns self_ns op_count op_time_ns") == [
        ("pass", 0, 3, 520, 368, 9, 392),
        ("pass > project", 1, 1, 18, 18, 2, 140),
        ("pass > add", 1, 1, 134, 134, 1, 38),
        ("pass > add > allocated", 2, 1, 0, 0, None, None),
    ]


def test_stamps_print_as_a_tree(store, capsys):
    stamps = [Stamp("b > c", 0, 20), Stamp("x" * 99, 1, 9), Stamp("a", 30, 40), Stamp("b", 50, 60)]
    pipeline.report(
        "stamps", store=store_capture(store, [Op("A", 0, 1)], stamps=stamps), output="-"
    )
    lines = capsys.readouterr().out.splitlines()[2:6]
    assert [line[:63].rstrip() for line in lines] == ["b > c", f"  {'x' * 60}…", "a", "b"]


def test_each_op_links_to_the_innermost_stamp_around_its_launch(eager):
    rows = pipeline.sql("SELECT op_id, path FROM op_stamps ORDER BY op_id", store=eager).rows()
    assert rows == list(enumerate(["pass"] * 6 + ["pass > project"] * 2 + ["pass > add"]))


def test_an_op_launched_after_an_inner_range_closed_is_under_the_outer_one(store):
    ops = [Op("A", 50, 51, launch=15), Op("B", 52, 53, launch=25), Op("C", 54, 55, launch=45)]
    stamps = [Stamp("outer", 0, 30), Stamp("inner", 0, 20), Stamp("elsewhere", 0, 99, thread_id=8)]
    store_capture(store, ops, stamps=stamps)
    rows = pipeline.sql("SELECT op_id, message FROM op_stamps ORDER BY op_id", store=store).rows()
    assert rows == [(0, "inner"), (1, "outer")]


def test_slow_steps(eager):
    columns = "step typical_step excess_ns cause responsible extra_ns share"
    assert table(eager, "slow-steps", columns) == [
        (3, 2, 168, "idle", "aclrtMalloc", 98, 58),
        (3, 2, 168, "compute", "MatMul", 50, 30),
        (3, 2, 168, "exposed communication", "AllReduce", 20, 12),
    ]


def test_idle(eager):
    assert table(eager, "idle", "cause responsible idle_ns share gaps longest_start_ns") == [
        ("synchronising call", "aclrtSynchronizeStream", 102, 33, 1, 98),
        ("late launch", "matmul", 100, 33, 1, 300),
        ("slow host call", "aclrtMalloc", 100, 33, 1, 530),
        ("short gaps", None, 4, 1, None, None),
    ]


def test_ranks_of_one_process(eager):
    assert table(eager, "ranks", "finding steps p50_ns max_ns compute_ns exposed_ns idle_ns") == [
        (None, 3, 100, 268, 94, 26.667, 34.667)
    ]


def test_health_lists_the_worst_first_with_advice(reference_store):
    rows = pipeline.report("health", run="310b-interrupted", store=reference_store)
    assert rows["severity", "code"].rows()[:2] == [
        ("error", "no_device_data"),
        ("warning", "interrupted"),
    ]
    assert all(rows["advice"][:2])
