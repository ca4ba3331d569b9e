"""The CSV files of msprof and torch_npu."""

import re
from itertools import chain
from pathlib import Path

import polars as pl

from pipeline.errors import PipelineError
from pipeline.exports.batches import batches
from pipeline.exports.csv_layouts import KINDS, NO_MODEL, Layout, layouts
from pipeline.exports.folder import ExportFolder
from pipeline.output.data import without_formulas
from pipeline.query.session import Session

PATTERNS = [f"{folder}{kind}.csv" for folder in ("", "*/") for kind in KINDS]

_INSTANT = re.compile(r"(start|stop|end)([ _]time)?\(us\)$", re.IGNORECASE)
_WAIT = "Wait Time(us)"


def choose_iteration(session: Session, model_id: int, iteration_id: int) -> None:
    """Narrow the files to one iteration, or say which ones the capture has."""
    known = session.rows(
        f"""SELECT coalesce(model_id, {NO_MODEL}) AS model, list(DISTINCT iteration_id) AS ids
        FROM export_iterations GROUP BY model ORDER BY model"""
    ).rows()
    if not any(model == model_id and iteration_id in ids for model, ids in known):
        choices = ", ".join(f"model {model} has {min(ids)} to {max(ids)}" for model, ids in known)
        raise PipelineError(
            f"{session.captures[0].capture['name']} has no iteration {iteration_id} of model "
            f"{model_id}: {choices or 'it marks no iterations'}."
        )
    session.set_variables({"model_id": model_id, "iteration_id": iteration_id})


def write_csvs(session: Session, folder: ExportFolder, within: Path, model_id: int | None) -> None:
    """Write the files of the session's one capture."""
    for layout in layouts(session, model_id):
        selected = ", ".join(f"{sql} AS c{place}" for place, (_, sql) in enumerate(layout.columns))
        rows = batches(session, f"SELECT {selected} FROM {layout.view}")
        first = next(rows, None)
        if first is None and not layout.is_written_if_empty:
            continue
        with folder.file(within / f"{layout.kind}.csv") as draft, draft.open("wb") as file:
            file.write(",".join(header for header, _ in layout.columns).encode() + b"\n")
            for place, batch in enumerate(() if first is None else chain([first], rows)):
                cells = _printed(batch, layout, is_first=place == 0)
                cells.write_csv(file, include_header=False, null_value="N/A")


def _printed(rows: pl.DataFrame, layout: Layout, *, is_first: bool) -> pl.DataFrame:
    def printed(values: pl.Series, header: str) -> pl.Expr:
        column = pl.col(values.name)
        if values.dtype == pl.String:
            distinct = values.unique().to_frame()
            is_safe = distinct.equals(distinct.select(without_formulas(column)))
            return column if is_safe else without_formulas(column)
        if not values.dtype.is_decimal():
            return column
        if header in layout.zeros:
            column = column.fill_null(0)
        text = column.cast(pl.String)
        if _INSTANT.search(header):
            return text + "\t"  # The tab keeps a spreadsheet from rounding it.
        if header.endswith(_WAIT):
            return _wait_time(column, layout, is_first)
        if layout.decimals == "bare":
            return text.str.strip_chars_end("0").str.strip_suffix(".")
        return column.cast(pl.Float64) if layout.decimals == "float" else column

    return rows.select(
        printed(values, header).alias(values.name)
        for values, (header, _) in zip(rows, layout.columns, strict=True)
    )


def _wait_time(wait: pl.Expr, layout: Layout, is_first: bool) -> pl.Expr:
    """Both of msprof's writers print a bare 0, but in different rows."""
    if layout.decimals == "fixed":
        is_bare, text = (pl.int_range(pl.len()) == 0) & is_first, wait.cast(pl.String) + "000"
    else:
        is_bare, text = wait == 0, wait.cast(pl.Float64).cast(pl.String)
    return pl.when(is_bare).then(pl.lit("0")).otherwise(text)
