from pipeline.budget import Budget
from pipeline.formats import logs
from tests.formats.loose_files import Result, saved

COLUMNS = ("model_id", "name", "op_type", "start_ns", "duration_ns")


def harness_line(name, op_type, start, end):
    return (
        f"[DEBUG] ModelId 4, name {name}, type {op_type}, aicore cost time 0, "
        f"op cost time {end - start}, op start {start}, op end {end}\n"
    )


def test_harness_lines_give_ops_and_executions(tmp_path):
    text = (
        harness_line("keypoint_op", "na", 100, 900)
        + harness_line("add, 1", "Add", 110, 120)
        + harness_line("graph", "FFTS_PLUS", 200, 300)
        + harness_line("conv", "Conv2D", 210, 290)
        + harness_line("add, 1", "Add", 410, 430)
        + harness_line("cut", "Add", 500, 510)[:-2]
    )
    result = Result(logs, saved(tmp_path / "log", text), Budget(part_rows=10))
    assert result.rows("ops", *COLUMNS) == [
        (4, "add, 1", "Add", 110, 10),
        (4, "conv", "Conv2D", 210, 80),
        (4, "add, 1", "Add", 410, 20),
    ]
    assert result.rows("steps", "model_id", "start_ns", "end_ns") == [(4, 100, 900)]
    assert result.findings == {"damaged_op_lines": 1, "split_subgraphs": 1}


def test_the_table_of_ascendfly(tmp_path):
    text = """+----+---------+---------+------------+----------+-------------+------------+
| id | op_name | op_type | time_start | time_end | time_elapse | percent(%) |
+----+---------+---------+------------+----------+-------------+------------+
| 1  |  conv1  |  Conv2D |    1000    |   1600   |     600     |    75.0    |
| 1  |   a|b   |   Add   |    1700    |   1900   |     200     |    25.0    |
+----+---------+---------+------------+----------+-------------+------------+
"""
    assert Result(logs, saved(tmp_path / "log", text)).rows("ops", *COLUMNS) == [
        (1, "conv1", "Conv2D", 1000, 600),
        (1, "a|b", "Add", 1700, 200),
    ]
