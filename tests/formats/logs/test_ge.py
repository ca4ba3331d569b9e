import random

import pytest

from pipeline.budget import Budget
from pipeline.formats import logs
from tests.formats.loose_files import Result, ge_dump, saved
from tests.support import shared


def decode(tmp_path, text, budget=None):
    return Result(logs, saved(tmp_path / "log", text), budget)


@pytest.mark.parametrize(
    ("name", "span_count", "findings"),
    [
        ("pytorch_acl.log", 19, {}),
        ("pytorch_ns.log", 249, {}),
        ("synthetic_ge_profiling_4242.txt", 4, {}),
        (
            "synthetic_edge_cases.txt",
            7,
            {"ge_instants": 1, "ge_unmatched_starts": 1, "ge_unmatched_ends": 1},
        ),
    ],
)
def test_samples(name, span_count, findings):
    result = Result(logs, shared("samples/ge-profiler") / name)
    assert len(result.frame("ge_spans")) == span_count
    assert result.findings == findings


def test_spans_nest_within_their_thread(tmp_path):
    text = ge_dump(
        "12 1 UNKNOWN(-1) [Tiling] Start",
        "13 2 [UnknownNodeName] UNKNOWN(99) Start",
        "14 2 [UnknownNodeName] UNKNOWN(99) End",
        "15 1 UNKNOWN(-1) [Tiling] End",
        "10 1 [block 0/add[1]] [OpExecute] Start",
        "20 1 [block 0/add[1]] [OpExecute] End",
    )
    columns = ("span_id", "element", "op", "event", "parent_id", "depth", "duration_ns", "self_ns")
    assert decode(tmp_path, text).rows("ge_spans", *columns) == [
        (0, None, None, "UNKNOWN(99)", None, 0, 1, 1),
        (1, None, "block 0/add[1]", "Tiling", 2, 1, 3, 3),
        (2, "block 0/add[1]", "block 0/add[1]", "OpExecute", None, 0, 10, 7),
    ]


def random_records(chance, thread, start, end, depth=0):
    """Lines of nested spans that repeat their names, and each span's start, end and self time."""
    site = f"{thread} {chance.choice(['[a]', '[b]', 'UNKNOWN(-1)'])} [{chance.choice('XY')}]"
    count = min(chance.randrange(5), (end - start - 1) // 2) if depth < 5 else 0
    cuts = sorted(chance.sample(range(start + 1, end), 2 * count))
    records, spans, own = [], [], end - start
    for child in zip(cuts[::2], cuts[1::2], strict=True):
        child_records, child_spans = random_records(chance, thread, *child, depth + 1)
        records += child_records
        spans += child_spans
        own -= child[1] - child[0]
    edges = [f"{start} {site} Start", *records, f"{end} {site} End"]
    return edges, [*spans, (thread, start, end - start, own, depth)]


@pytest.mark.parametrize("seed", range(4))
def test_the_size_of_passages_and_parts_changes_nothing(tmp_path, seed):
    chance = random.Random(seed)
    trees = [random_records(chance, thread, 1, 10**9) for thread in range(6)]
    text = ge_dump(*(line for records, _ in trees for line in records))
    columns = ("thread_id", "start_ns", "duration_ns", "self_ns", "depth", "op")
    whole = sorted(decode(tmp_path, text).rows("ge_spans", *columns))
    assert [row[:-1] for row in whole] == sorted(span for _, spans in trees for span in spans)

    in_parts = decode(tmp_path, text, Budget(part_rows=len(text) // 200, spills=True))
    assert sorted(in_parts.rows("ge_spans", *columns)) == whole
    assert in_parts.findings == {}


def test_lost_lines_do_not_join_two_spans(tmp_path):
    edges = [f"{time} 1 [a] [X] {('Start', 'End')[time % 2]}" for time in range(10, 16)]
    text = ge_dump(*edges[:3], "\0" * 40, edges[5], announced=6)
    result = decode(tmp_path, text)
    assert result.rows("ge_spans", "start_ns", "duration_ns") == [(10, 1)]
    assert result.findings == {"ge_missing_records": 2, "ge_doubtful_spans": 1}


def test_a_time_that_lost_its_first_digits_is_not_believed(tmp_path):
    start = 1767225600000000000
    text = ge_dump("000123 1 [a] [X] Start", f"{start} 1 [a] [X] End", f"{start} 1 [a] [Y] ")
    result = decode(tmp_path, text)
    assert result.rows("ge_spans", "start_ns") == []
    assert result.findings["ge_missing_records"] == 1


def test_tagged_ranks_may_interleave(tmp_path):
    first = ge_dump("10 0 [a] [X] Start", "20 0 [a] [X] End").splitlines()
    second = ge_dump("11 0 [a] [X] Start", "15 0 [a] [X] End").splitlines()
    text = "".join(f"[0] {a}\n[1] {b}\n" for a, b in zip(first, second, strict=True))
    result = decode(tmp_path, text)
    assert result.rows("ge_spans", "dump", "duration_ns", "depth") == [(1, 10, 0), (2, 4, 0)]
    assert result.findings == {}


def test_overflow_and_a_lost_header_are_reported(tmp_path):
    edges = ("10 1 [a] [X] Start", "20 1 [a] [X] End")
    result = decode(tmp_path, "\n".join(edges) + "\n" + ge_dump(*edges, announced=10_485_765))
    assert result.column("ge_spans", "dump") == [None, 1]
    assert result.findings == {
        "ge_unannounced_records": 2,
        "ge_dropped_records": 5,
        "ge_missing_records": 10_485_758,
    }
