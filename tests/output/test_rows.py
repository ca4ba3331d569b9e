import csv
import json

import polars as pl
import pytest

from pipeline.errors import PipelineError, UsageError
from pipeline.output.cells import duration
from pipeline.output.rows import Destination, written

EPOCH_NS = 1_767_232_800_123_456_789
ROWS = pl.DataFrame({"name": ["算子", None], "start_ns": [EPOCH_NS, 2], "total_ns": [1_234_567, 9]})


def saved(rows, path):
    Destination.of(None, path).write(rows)
    return path.read_text(encoding="utf-8")


def test_forms_for_programs_are_exact(tmp_path):
    assert saved(ROWS, tmp_path / "a.csv") == (
        f"name,start_ns,total_ns\n算子,{EPOCH_NS},1234567\n,2,9\n"
    )
    assert json.loads(saved(ROWS, tmp_path / "a.json")) == ROWS.to_dicts()
    Destination.of(None, tmp_path / "a.parquet").write(ROWS)
    assert pl.read_parquet(tmp_path / "a.parquet").equals(ROWS)


def test_no_rows_still_give_a_valid_file(tmp_path):
    assert saved(ROWS.clear(), tmp_path / "a.csv") == "name,start_ns,total_ns\n"
    assert json.loads(saved(ROWS.clear(), tmp_path / "a.json")) == []


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_forms_for_people_say_what_they_round_and_leave_out(name, tmp_path):
    text = saved(pl.concat([ROWS] * 60), tmp_path / name)
    assert "1.235 ms" in text and str(EPOCH_NS) in text
    assert "rounded, first 100 of 120 rows" in text


@pytest.mark.parametrize(
    ("ns", "text"),
    [(999, "999 ns"), (1000, "1.000 µs"), (999_970, "1.000 ms"), (-25_400, "-25.40 µs")],
)
def test_durations_have_four_digits_and_a_unit(ns, text):
    assert duration(ns) == text


def test_csv_hands_no_formula_to_a_spreadsheet_and_leaves_numbers_alone(tmp_path):
    formulas = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =1", "\t=1"]
    harmless = ["-1", "-1,128;4", "a=b"]
    text = saved(pl.DataFrame({"=name": formulas + harmless}), tmp_path / "a.csv")
    cells = [cell for (cell,) in csv.reader(text.splitlines())]
    assert cells == [f"'{each}" for each in ["=name", *formulas]] + harmless


def test_text_cannot_drive_the_terminal(tmp_path):
    text = saved(pl.DataFrame({"name": ["\x1b[2J[red]a\nb\u202e"]}), tmp_path / "a.txt")
    assert text.splitlines()[2] == r"\x1b[2J[red]a\nb\u202e"


def test_text_cannot_become_markdown(tmp_path):
    rows = pl.DataFrame({"name": ["a|b <img> [x](y) `c` op_name _d_"]})
    assert saved(rows, tmp_path / "a.md").splitlines()[2] == (
        r"| a\|b &lt;img&gt; \[x\](y) \`c\` op_name \_d\_ |"
    )


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(PipelineError, match=r"a\.csv cannot be written: No space"):  # noqa: SIM117
        with written(path) as file:
            file.write(b"half")
            raise OSError(28, "No space left on device")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_an_unknown_format_names_the_choices():
    with pytest.raises(UsageError, match=r"no format 'xml' here\. Choose from: table, csv"):
        Destination.of("xml", None)
