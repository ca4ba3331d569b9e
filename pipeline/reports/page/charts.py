"""Charts of steps, ranks, rankings and the trend."""

from itertools import cycle

import polars as pl

from pipeline.output.cells import duration
from pipeline.reports.page import figure as f
from pipeline.reports.page.figure import Spec, TimeAxis, figure, label, text

MOST_STEPS = 500
_MOST_TICKS = 10
_STEP = {"text": "step", "standoff": 4}
_PARTS = (
    ("compute", "compute_ns", f.BLUE),
    ("exposed communication", "exposed_ns", f.AMBER),
    ("idle", "idle_ns", f.GREY),
)


def thinned(steps: pl.DataFrame) -> pl.DataFrame:
    """At most MOST_STEPS of one series: the slowest of each stretch, so that no outlier is lost."""
    stretch = pl.int_range(pl.len()) * MOST_STEPS // pl.len()
    return steps.with_columns(stretch=stretch).filter(
        pl.int_range(pl.len()).over("stretch") == pl.col("duration_ns").arg_max().over("stretch")
    )


def step_times(series: list[pl.DataFrame]) -> Spec:
    steps = pl.concat(series)
    time = TimeAxis.up_to(steps["duration_ns"].max())

    def points(rows: pl.DataFrame) -> Spec:
        return {
            "x": rows["step"].to_list(),
            "y": time.values(rows["duration_ns"]),
            "hovertext": [
                text(name, f"step {step}: {duration(ns)}")
                for name, step, ns in rows.select("series", "step", "duration_ns").rows()
            ],
        }

    lines = [
        points(rows)
        | {
            "name": label(rows["series"][0]),
            "mode": "lines+markers" if len(rows) <= 100 else "lines",
            "line": {"color": colour, "width": 1.5},
            "marker": {"size": 5},
        }
        for rows, colour in zip(series, cycle(f.PALETTE))
    ]
    ring = {"color": f.RED, "size": 11, "symbol": "circle-open", "line": {"width": 2}}
    slow = points(steps.filter("is_slow")) | {"name": "slow", "mode": "markers", "marker": ring}
    return figure([*lines, slow], 270, xaxis=_step_axis(steps), yaxis=time.spec(rangemode="tozero"))


def step_split(steps: pl.DataFrame) -> Spec:
    time = TimeAxis.up_to(steps["duration_ns"].max())
    names = [f"step {step}" for step in steps["step"]]
    # Thinned steps are unevenly spaced, so each bar stands for its stretch.
    x = steps["step"] if (steps["step"].diff() == 1).all() else None
    bars = [
        bar | {"x": x.to_list()} if x is not None else bar for bar in _parts(steps, names, time)
    ]
    ticks = range(0, len(steps), len(steps) // _MOST_TICKS + 1)
    sparse = f.axis(tickvals=[*ticks], ticktext=steps["step"][[*ticks]].to_list(), title=_STEP)
    return figure(
        bars,
        270,
        barmode="stack",
        bargap=0.15 * (len(steps) < 100),
        showlegend=True,
        xaxis=_step_axis(steps) if x is not None else sparse,
        yaxis=time.spec(),
    )


def _step_axis(steps: pl.DataFrame) -> Spec:
    whole_numbers = {"dtick": 1} if steps["step"].n_unique() <= _MOST_TICKS else {}
    return f.axis(title=_STEP, showgrid=False, **whole_numbers)


def rank_split(ranks: pl.DataFrame) -> Spec:
    """`ranks` has a `name` for each row of the report."""
    ranks = ranks.with_columns(pl.col(column).fill_null(0) for _, column, _ in _PARTS)
    time = TimeAxis.up_to(ranks.select(pl.sum_horizontal(each[1] for each in _PARTS)).max().item())
    names = ranks["name"].to_list()
    bars = [
        bar | {"x": bar["y"], "y": None, "orientation": "h"} for bar in _parts(ranks, names, time)
    ]
    return figure(
        bars, 70 + 24 * len(ranks), barmode="stack", xaxis=time.spec(), yaxis=f.names_axis(names)
    )


def _parts(rows: pl.DataFrame, names: list[str], time: TimeAxis) -> list[Spec]:
    return [
        {
            "type": "bar",
            "name": part,
            "y": time.values(rows[column]),
            "marker": {"color": colour},
            "hovertext": [
                text(name, f"{part}: {duration(ns)}")
                for name, ns in zip(names, rows[column], strict=True)
            ],
        }
        for part, column, colour in _PARTS
        if rows[column].sum()
    ]


def ranking(totals: pl.DataFrame, colour: str) -> Spec:
    """`totals` are a name, a time and a share, the largest first."""
    names, times, shares = totals.get_columns()
    time = TimeAxis.up_to(times.max())
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": time.values(times),
        "marker": {"color": colour},
        "text": [f"{share:.1%}" for share in shares.fill_null(0)],
        "textposition": "auto",
        "hovertext": [text(name, duration(ns)) for name, ns in zip(names, times, strict=True)],
    }
    return figure(
        [bars], 45 + 24 * len(totals), xaxis=time.spec(), yaxis=f.names_axis(names.to_list())
    )


def trend(runs: pl.DataFrame) -> Spec:
    """One model's rows of the trend report."""
    time = TimeAxis.up_to(runs["step_ns"].max())
    colours = {"regressed": f.RED, "incomplete": f.GREY}
    measured = {
        "name": label(runs["model"][0]),
        "y": time.values(runs["step_ns"]),
        "mode": "lines+markers",
        "line": {"color": f.BLUE, "width": 1.5},
        "marker": {"size": 6, "color": [colours.get(each, f.BLUE) for each in runs["verdict"]]},
        "hovertext": [
            text(run, captured_at, f"{duration(ns)}, {verdict}")
            for run, captured_at, ns, verdict in runs.select(
                "run", "captured_at", "step_ns", "verdict"
            ).rows()
        ],
    }
    baseline = {
        "name": "baseline",
        "y": time.values(runs["baseline_ns"]),
        "mode": "lines",
        "line": {"color": "#8b94a3", "dash": "dot", "shape": "hvh", "width": 1.5},
        "hoverinfo": "skip",
    }
    changes = [
        {
            "type": "line",
            "x0": place - 0.5,
            "x1": place - 0.5,
            "yref": "paper",
            "y0": 0,
            "y1": 1,
            "line": {
                "color": f.RED if change == "slower" else f.GREEN,
                "width": 1.5,
                "dash": "dash",
            },
            "label": {
                "text": text(change),
                "textposition": "end",
                "xanchor": "left",
                "textangle": 0,
            },
        }
        for place, change in enumerate(runs["level_change"])
        if change is not None
    ]
    ticks = [*range(len(runs) - 1, -1, -(len(runs) // _MOST_TICKS + 1))]
    names = f.axis(tickvals=ticks, ticktext=[*map(label, runs["run"][ticks])], showgrid=False)
    return figure(
        [measured, baseline], 270, shapes=changes, showlegend=True, xaxis=names, yaxis=time.spec()
    )
