"""Comparisons for people: sentences and small tables, for the terminal or a pull request."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from pipeline.output.cells import cell, duration, inert, markdown_text
from pipeline.output.rows import Destination
from pipeline.output.text import Grid, grid_text
from pipeline.store.manifest import Row

KERNELS = "(kernels)"
_MOST_NAMES = 12
_FOOTER = "Figures are rounded. --format csv gives every row exactly."

Block = str | Grid


def as_text(blocks: Iterable[Block], destination: Destination) -> str:
    escape = markdown_text if destination.format == "markdown" else inert
    return "\n".join(
        escape(block) + "\n"
        if isinstance(block, str)
        else grid_text(block, destination.format, destination.terminal_width)
        for block in (*blocks, _FOOTER)
    )


def signed(ns: int) -> str:
    return "+" * (ns > 0) + duration(ns)


def subject_of(row: Row) -> str:
    """What a row of a comparison is about."""
    if row["part"] == "compute":
        shapes = f" [{row['input_shapes']}]" if row["input_shapes"] else ""
        return f"{row['name'] or row['op_type'] or 'unnamed ops'}{shapes}"
    return f"{row['part']} in {row['op_type']}" if row["op_type"] else str(row["part"])


def listed(names: Sequence[str]) -> str:
    rest = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + f" and {rest:,} more" * (rest > 0)


class Comparison(NamedTuple):
    parts: pl.DataFrame
    """The rows of sql/comparisons/changes.sql."""
    odd_ranks: pl.DataFrame
    """The rows of sql/comparisons/ranks.sql."""

    def of_model(self, model: str) -> "Comparison":
        return Comparison(*(rows.filter(model=model) for rows in self))

    def blocks(self, most_causes: int) -> Iterator[Block]:
        for parts in self.parts.partition_by("model", maintain_order=True):
            yield from _model_blocks(parts, most_causes)
            for odd in self.odd_ranks.filter(model=parts["model"][0]).to_dicts():
                yield (
                    f"Rank {odd['rank']} stands out: outside communication its step changed by "
                    f"{signed(odd['change_ns'])}, and that of the others by "
                    f"{signed(odd['usual_change_ns'])}."
                )


def _model_blocks(parts: pl.DataFrame, most_causes: int) -> Iterator[Block]:
    model, base_ns, new_ns = parts.select("model", "base_step_ns", "new_step_ns").row(0)
    what = "the time of all kernels" if model == KERNELS else "the mean step"
    if base_ns is None or new_ns is None:
        side, time_ns = ("new", new_ns) if base_ns is None else ("base", base_ns)
        yield f"{model} is only in the {side} run, where {what} is {duration(time_ns)}."
        return
    share = f" ({new_ns / base_ns - 1:+.1%})" if base_ns else ""
    yield (
        f"{model}: {what} went from {duration(base_ns)} to {duration(new_ns)}, "
        f"{signed(new_ns - base_ns)}{share}."
    )
    if len(changed := parts.filter(pl.col("cause") != "unchanged")):
        yield _causes(changed, most_causes)
    for cause in ("new", "vanished"):
        if names := list(map(subject_of, parts.filter(cause=cause).to_dicts())):
            yield f"{cause.capitalize()}: {listed(names)}."


def _causes(parts: pl.DataFrame, most: int) -> Grid:
    """The largest parts in either direction, and a row for the rest, so that the table adds up."""
    is_shown = parts["change_ns"].abs().rank("ordinal", descending=True) <= most
    cells = [
        [
            subject_of(row),
            row["cause"],
            signed(row["change_ns"]),
            _pair(
                *(cell("calls", n) for n in (row["base_calls"], row["new_calls"]) if n is not None)
            ),
            _pair(*(duration(ns) for ns in (row["base_call_ns"], row["new_call_ns"]) if ns)),
            row["most_changed"] or "",
        ]
        for row in parts.filter(is_shown).to_dicts()
    ]
    if len(rest := parts.filter(~is_shown)):
        cells.append([f"{len(rest):,} more", "", signed(int(rest["change_ns"].sum())), "", "", ""])
    header = ["part", "cause", "change", "calls", "each call", "most changed"]
    width = len(header) - (parts["most_changed"].count() == 0)
    is_numeric = [False, False, True, True, True, False]
    return Grid(header[:width], is_numeric[:width], [row[:width] for row in cells], [])


def _pair(*texts: str) -> str:
    return " → ".join(dict.fromkeys(texts))
