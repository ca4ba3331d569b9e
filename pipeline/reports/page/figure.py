"""What all charts share: colours, time axes, and labels that stay text."""

from dataclasses import dataclass
from html import escape
from typing import Any

import polars as pl

from pipeline.output.cells import inert

Spec = dict[str, Any]
"""A trace, an axis or a layout, as plotly.js takes it."""

BLUE, AMBER, GREY, RED, GREEN, INK = (
    "#3b6fd4",
    "#eda63b",
    "#c2c8d2",
    "#d63b3b",
    "#2e9a66",
    "#39424e",
)
PALETTE = (BLUE, "#2aa7a0", "#8561c5", "#6aa84f", "#58b4e8", "#b5794a", "#c77dba", "#27447f")
_WIDEST_LABEL, _WIDEST_HOVER = 44, 100
_UNITS = (("s", 10**9), ("ms", 10**6), ("µs", 10**3))


@dataclass(frozen=True)
class TimeAxis:
    unit: str
    ns_per_unit: int

    @staticmethod
    def up_to(longest_ns: Any) -> "TimeAxis":
        return next(
            (TimeAxis(*each) for each in _UNITS if longest_ns >= each[1]), TimeAxis("ns", 1)
        )

    def values(self, ns: pl.Series) -> list[float]:
        return (ns / self.ns_per_unit).to_list()

    def spec(self, **more: Any) -> Spec:
        return axis(ticksuffix=f" {self.unit}", **more)


def text(*lines: object, width: int = _WIDEST_HOVER) -> str:
    """Plotly takes its labels and hover texts for HTML, and would draw a name's tags and links."""
    plain = (inert(str(line)) for line in lines)
    cut = (line if len(line) <= width else line[: width - 1] + "…" for line in plain)
    return "<br>".join(escape(line, quote=False) for line in cut)


def label(name: object) -> str:
    return text(name, width=_WIDEST_LABEL)


def axis(**more: Any) -> Spec:
    return {
        "automargin": True,
        "gridcolor": "#e9ecf1",
        "zeroline": False,
        "ticklabelstandoff": 4,
        **more,
    }


def names_axis(names: list[Any], **more: Any) -> Spec:
    """Names at 0, 1, 2 and so on from the top. As categories, equal names would merge."""
    ticks = {"tickvals": [*range(len(names))], "ticktext": [*map(label, names)]}
    return axis(**ticks, range=[len(names) - 0.5, -0.5], showgrid=False, fixedrange=True, **more)


def figure(traces: list[Spec], height: int, **layout: Any) -> Spec:
    return {
        "data": [{"hoverinfo": "text", **trace} for trace in traces],
        "layout": {
            "height": height,
            "margin": {"l": 10, "r": 10, "t": 10, "b": 10},
            "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
            "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "normal"},
            "hovermode": "closest",
            "hoverlabel": {"align": "left"},
            **layout,
        },
    }
