import pytest

from pipeline.budget import Budget
from pipeline.errors import PipelineError
from pipeline.formats import subscription
from tests.formats.loose_files import Result, record, saved

CLEAN = 'op_index,op_name,op_type\n1,"add,1",Add\n2,卷积,Conv2D\n'
NAMES = [("add,1", "Add"), ("卷积", "Conv2D")]


def decode(tmp_path, names, budget=None):
    saved(tmp_path / "dump.names.csv", names)
    return Result(
        subscription, saved(tmp_path / "dump", record(1, 10, 20) + record(2, 30, 40)), budget
    )


@pytest.mark.parametrize(
    "names",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Nightly run\n\n" + CLEAN + ",,\n\n",
        CLEAN + CLEAN,
        CLEAN.replace("Add", "Add\0"),
        "sep=;\nOp Type;note;OP_NAME; op_index\nConv2D;x;卷积 ;2.00\nAdd;;add,1; 1\n",
        "op_index\top_name\top_type\t\n1\tadd,1\tAdd\t\n2\t卷积\tConv2D\t\n",
    ],
)
def test_names_as_spreadsheets_save_them(tmp_path, names):
    result = decode(tmp_path, names)
    assert result.rows("ops", "name", "op_type") == NAMES
    assert result.findings == {}


@pytest.mark.parametrize(
    "rows", ["2,co", "2,add,Ad", '2,"a,', "2,卷\udce7", "2,conv,1,Conv2D\n", "2,a,A\n2,b,B\n"]
)
def test_a_doubtful_row_gives_no_name_and_a_warning(tmp_path, rows):
    result = decode(tmp_path, "op_index,op_name,op_type\n1,add,Add\n" + rows)
    assert result.column("ops", "name") == ["add", None]
    assert result.findings.keys() == {"unusable_names", "unnamed_records"}


@pytest.mark.parametrize("names", ["", "op_index,op_name,op_type\n"])
def test_a_names_file_with_no_rows_keeps_the_ops(tmp_path, names):
    assert decode(tmp_path, names).findings == {"unnamed_records": 2}


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("op_index,op_name\n1,add\n", "no header row with op_type"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN + "total,,\n", "'total' is not a plain whole number"),
        (CLEAN + "1.234,a,A\n", "'1.234' is not a plain whole number"),
        (CLEAN + '3,"a,A\n', "unclosed quote"),
    ],
)
def test_an_unusable_names_file_is_named_with_the_cause(tmp_path, names, cause):
    with pytest.raises(PipelineError, match=f"dump.names.csv.*{cause}"):
        decode(tmp_path, names)


def test_another_encoding_is_reported(tmp_path):
    assert decode(tmp_path, CLEAN.encode("gbk")).findings == {"garbled_names": 1}


def test_a_name_may_have_line_ends_wherever_blocks_are_cut(tmp_path):
    name = 'a "b"\n' * 9 + "c"
    quoted = name.replace('"', '""')
    result = decode(tmp_path, f'op_index,op_name,op_type\n1,"{quoted}",A\n2,d,D\n', Budget(1))
    assert result.column("ops", "name") == [name, "d"]
