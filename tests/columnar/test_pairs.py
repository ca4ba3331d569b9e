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
