"""The CSV files of msprof and torch_npu."""

import shutil
from itertools import chain, groupby
from pathlib import Path

import polars as pl

from pipeline.errors import PipelineError
from pipeline.exports.batches import batches
from pipeline.exports.csv_cells import UNKNOWN, cells, text_cells
from pipeline.exports.csv_layouts import (
    ALWAYS_WRITTEN,
    NO_MODEL,
    OP_SUMMARY,
    CsvColumn,
    Layout,
    layouts,
)
from pipeline.query.session import Session

_OF_OPERATOR = {
    "OP Type": "op_type",
    "OP State": "op_state",
    "Task Type": "task_type",
    "HF32 Eligible": "hf32",
    "Input Shapes": "input_shapes",
    "Input Data Types": "input_dtypes",
    "Input Formats": "input_formats",
    "Output Shapes": "output_shapes",
    "Output Data Types": "output_dtypes",
    "Output Formats": "output_formats",
}
"""Most of an op's row. It is printed once per operator, and stays out of the sort."""

Piece = CsvColumn | pl.Series
"""A column, or several that describe the operator as one text for each operator_id."""


def write_csvs(
    session: Session, folder: Path, model_id: int | None, iteration_id: int | None
) -> None:
    """Write the files of the session's one capture."""
    # Only a framework's steps are steps to torch_npu.
    session.connection.execute(
        "SET VARIABLE step_source = coalesce(getvariable('step_source'), 'framework')"
    )
    if model_id is not None and iteration_id is not None:
        _choose_iteration(session, model_id, iteration_id)
    folder.mkdir(exist_ok=True)
    for layout in layouts(session, model_id):
        _write_files(session, layout, folder)


def _choose_iteration(session: Session, model_id: int, iteration_id: int) -> None:
    """Narrow the files to one iteration, or say which ones the capture has."""
    known = session.rows(
        f"""SELECT coalesce(model_id, {NO_MODEL}) AS model, list(DISTINCT iteration_id) AS ids
        FROM export_iterations GROUP BY ALL ORDER BY 1"""
    ).rows()
    if not any(model == model_id and iteration_id in ids for model, ids in known):
        choices = ", ".join(f"model {model} has {min(ids)} to {max(ids)}" for model, ids in known)
        raise PipelineError(
            f"{session.captures[0].capture['name']} has no iteration {iteration_id} of model "
            f"{model_id}: {choices or 'it marks no iterations'}."
        )
    session.set_variables({"model_id": model_id, "iteration_id": iteration_id})


def _write_files(session: Session, layout: Layout, folder: Path) -> None:
    paths = {kind: folder / f"{kind}.csv" for kind in layout.files}
    for kind, columns in layout.files.items():
        paths[kind].write_text(",".join(column.header for column in columns) + "\n")
    # Files often differ only in their headers, and then their rows are printed once.
    sqls = {kind: tuple(each.sql for each in columns) for kind, columns in layout.files.items()}
    originals = {columns: kind for kind, columns in sqls.items()}
    has_rows = _append_rows(
        session, layout, {paths[kind]: layout.files[kind] for kind in originals.values()}
    )
    for kind, path in paths.items():
        if not has_rows and kind not in ALWAYS_WRITTEN:
            path.unlink()
        elif kind != (original := originals[sqls[kind]]):
            with paths[original].open("rb") as source, path.open("ab") as file:
                source.readline()
                shutil.copyfileobj(source, file)


def _append_rows(session: Session, layout: Layout, files: dict[Path, list[CsvColumn]]) -> bool:
    """Return whether there were any."""
    operators, selected = pl.DataFrame(), []
    if layout.view == OP_SUMMARY:
        operators = session.rows("FROM export_operators ORDER BY operator_id")
        selected = ["operator_id"]
    pieces = {path: _pieces(columns, operators) for path, columns in files.items()}
    headers = {
        each.sql: each.header for each in chain(*pieces.values()) if isinstance(each, CsvColumn)
    }
    names = {sql: f"c{place}" for place, sql in enumerate(headers)}
    selected += [f"{sql} AS {name}" for sql, name in names.items()]

    has_rows = False
    for batch in batches(session, f"SELECT {', '.join(selected)} FROM {layout.view}"):
        printed = batch.with_columns(
            cells(batch[names[sql]], header, layout.decimals, opens_file=not has_rows)
            for sql, header in headers.items()
        )
        has_rows = True
        for path, own in pieces.items():
            rows = printed.select(
                _cells_of(piece, names).alias(str(place)) for place, piece in enumerate(own)
            )
            with path.open("ab") as file:
                rows.write_csv(file, include_header=False, null_value=UNKNOWN, quote_style="never")
    return has_rows


def _pieces(columns: list[CsvColumn], operators: pl.DataFrame) -> list[Piece]:
    pieces: list[Piece] = []
    for is_of_operator, stretch in groupby(
        columns, lambda each: _OF_OPERATOR.get(each.sql.strip('"')) in operators.columns
    ):
        if is_of_operator:
            texts = (text_cells(operators[_OF_OPERATOR[each.sql.strip('"')]]) for each in stretch)
            joined = pl.concat_str((each.fill_null(UNKNOWN) for each in texts), separator=",")
            pieces.append(operators.select(joined).to_series())
        else:
            pieces += stretch
    return pieces


def _cells_of(piece: Piece, names: dict[str, str]) -> pl.Expr:
    if isinstance(piece, CsvColumn):
        return pl.col(names[piece.sql])
    return pl.lit(piece).gather("operator_id")
