"""Stretches of a device's time, one above the other on one scale, with a lane for each stream."""

import polars as pl

from pipeline.output.cells import duration
from pipeline.reports.page import figure as f
from pipeline.reports.page.figure import Spec, TimeAxis, figure, label, text

_OTHER = "other ops"
_MOST_KINDS = 6


def timelines(stretches: dict[str, pl.DataFrame], suspect: str | None) -> Spec:
    """`stretches` are the rows of page_timeline by title. Ops of the type `suspect` stand out."""
    events = pl.concat(rows.with_columns(title=pl.lit(title)) for title, rows in stretches.items())
    lanes = sorted(events["lane"].unique(), key=lambda lane: (lane == "idle", len(lane), lane))
    # Each stretch has an empty lane above it for its title.
    first_lane = {title: place * (len(lanes) + 1) + 1 for place, title in enumerate(stretches)}
    colours = _colours(events, suspect)
    events = events.with_columns(
        y=pl.col("title").replace_strict(first_lane)
        + pl.col("lane").replace_strict(lanes, range(len(lanes))),
        kind=pl.when(pl.col("kind").is_in([*colours])).then("kind").otherwise(pl.lit(_OTHER)),
    )
    span_ns = (events["offset_ns"] + events["duration_ns"]).max()
    events = events.with_columns(has_room=pl.col("duration_ns") * 8 > span_ns)
    time = TimeAxis.up_to(span_ns)
    bars = [
        {
            "type": "bar",
            "orientation": "h",
            "name": label(kind),
            "base": time.values(rows["offset_ns"]),
            "x": time.values(rows["duration_ns"]),
            "y": rows["y"].to_list(),
            "width": 0.8,
            "text": [
                label(name if kind == "idle" else kind) * has_room
                for name, has_room in rows["name", "has_room"].rows()
            ],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "marker": {"color": colour},
            "hovertext": [
                text(name + f" and {count - 1:,} more" * (count > 1), duration(ns))
                for name, count, ns in rows.select("name", "count", "duration_ns").rows()
            ],
        }
        for kind, colour in colours.items()
        if len(rows := events.filter(kind=kind))
    ]
    titles = [
        {"text": f"<b>{text(title)}</b>", "x": 0, "xref": "paper", "y": y - 1, "showarrow": False}
        for title, y in first_lane.items()
    ]
    names = ["", *lanes] * len(stretches)
    return figure(
        bars,
        90 + 26 * len(names),
        barmode="overlay",
        showlegend=True,
        annotations=titles,
        xaxis=time.spec(rangemode="tozero"),
        yaxis=f.names_axis(names),
    )


def _colours(events: pl.DataFrame, suspect: str | None) -> dict[str, str]:
    fixed = {"communication": f.AMBER, "idle": f.GREY}
    if suspect is not None:
        fixed = {suspect: f.RED} | fixed
    totals = (
        events.filter(~pl.col("kind").is_in([*fixed])).group_by("kind").agg(pl.sum("duration_ns"))
    )
    heaviest = totals.sort("duration_ns", "kind", descending=True)["kind"].head(_MOST_KINDS)
    return dict(zip(heaviest, f.PALETTE, strict=False)) | {_OTHER: "#a9bfe8"} | fixed
