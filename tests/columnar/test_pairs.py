import polars as pl

from pipeline.columnar.pairs import pair_edges


def test_lost_edges_never_make_a_long_interval():
    edges = pl.DataFrame(
        [
            (1, 10, False),
            (1, 50, False),
            (2, 52, True),
            (1, 55, True),
            (1, 90, True),
            (2, 60, False),
            (2, 60, True),
            (3, 70, False),
        ],
        ["task", "time", "is_end"],
        orient="row",
    )
    pairs = pair_edges(edges, ["task"])
    assert list(zip(pairs.starts["time"], pairs.ends["time"], strict=True)) == [(50, 55), (60, 60)]
    assert pairs.open["time"].to_list() == [70]
    assert sorted(pairs.orphans["time"]) == [10, 52, 90]


def test_of_two_edges_at_one_time_the_start_comes_first():
    edges = pl.DataFrame({"task": 1, "time": [10, 10], "is_end": [True, False]})
    pairs = pair_edges(edges, ["task"])
    assert (pairs.starts["is_end"].to_list(), pairs.ends["is_end"].to_list()) == ([False], [True])
