"""Rows for people, as an aligned table or as Markdown. Both say what they round or leave out."""

from dataclasses import dataclass
from io import StringIO

import polars as pl

from pipeline.output.cells import cell, inert, is_duration, markdown_text

MOST_ROWS = 100
_WIDEST_CELL = 300
_CONTEXT = (
    "workload",
    "run",
    "capture",
    "capture_id",
    "rank",
    "device_id",
    "source",
    "model_id",
    "evidence",
)
"""Columns of a report that are said once, below the table, when all rows agree."""


@dataclass(frozen=True)
class Grid:
    header: list[str]
    is_numeric: list[bool]
    cells: list[list[str]]
    notes: list[str]


def as_text(
    rows: pl.DataFrame, format: str, is_exact: bool, most_rows: int | None, width: int | None
) -> str:
    return grid_text(as_grid(rows, is_exact, most_rows or MOST_ROWS), format, width)


def grid_text(grid: Grid, format: str, width: int | None) -> str:
    return _markdown(grid) if format == "markdown" else _table(grid, width)


def as_grid(rows: pl.DataFrame, is_exact: bool, most_rows: int) -> Grid:
    notes, lossy = [], []
    if not is_exact and len(rows):
        agreed = [name for name in _CONTEXT if name in rows.columns and rows[name].n_unique() == 1]
        if said := [f"{name}: {rows[name][0]}" for name in agreed if rows[name][0] is not None]:
            notes.append("; ".join(said))
        empty = [
            each.name for each in rows if each.null_count() == len(rows) and each.name not in agreed
        ]
        rows = rows.drop(*agreed, *empty)
        lossy += [f"empty columns left out ({', '.join(empty)})"] * bool(empty)
        lossy += ["rounded"] * any(is_duration(each.name) or each.dtype.is_float() for each in rows)
    show = (lambda _, value: "" if value is None else str(value)) if is_exact else cell
    cells = [list(map(show, rows.columns, row)) for row in rows.head(most_rows).rows()]
    if any(len(text) > _WIDEST_CELL for row in cells for text in row):
        lossy.append("long text shortened")
        cells = [
            [text[:_WIDEST_CELL] + "…" * (len(text) > _WIDEST_CELL) for text in row]
            for row in cells
        ]
    lossy += [f"first {most_rows:,} of {len(rows):,} rows"] * (len(rows) > most_rows)
    if lossy:
        notes.append(f"Shown: {', '.join(lossy)}. --format csv gives everything exactly.")
    header = [
        name if is_exact or not is_duration(name) else name.removesuffix("_ns")
        for name in rows.columns
    ]
    return Grid(header, [dtype.is_numeric() for dtype in rows.dtypes], cells, notes)


def _markdown(grid: Grid) -> str:
    rule = ["---:" if is_numeric else "---" for is_numeric in grid.is_numeric]
    header, *body = ([markdown_text(text) for text in row] for row in (grid.header, *grid.cells))
    table = "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))
    return table + "".join(f"\n{markdown_text(note)}\n" for note in grid.notes)


def _table(grid: Grid, width: int | None) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name, is_numeric in zip(grid.header, grid.is_numeric, strict=True):
        table.add_column(
            Text(inert(name)), justify="right" if is_numeric else "left", overflow="fold"
        )
    for row in grid.cells:
        table.add_row(*(Text(inert(text)) for text in row))
    text = StringIO()
    Console(file=text, width=width or 100_000, color_system=None).print(table)
    lines = [*text.getvalue().splitlines(), *map(inert, grid.notes)]
    return "".join(f"{line.rstrip()}\n" for line in lines)
