"""The CSV files of msprof and torch_npu."""

from itertools import chain, groupby
from pathlib import Path

import polars as pl

from pipeline.errors import PipelineError
from pipeline.exports.batches import batches
from pipeline.exports.csv_cells import UNKNOWN, cells, text_cells
from pipeline.exports.csv_layouts import NO_MODEL, CsvColumn, Layout, layouts
from pipeline.query.session import Session

_OF_OPERATOR = {
    "OP Type": "op_type",
    "Type": "op_type",
    "OP State": "op_state",
    "Task Type": "task_type",
    "Accelerator Core": "task_type",
    "HF32 Eligible": "hf32",
    "Input Shapes": "input_shapes",
    "Input Data Types": "input_dtypes",
    "Input Formats": "input_formats",
    "Output Shapes": "output_shapes",
    "Output Data Types": "output_dtypes",
    "Output Formats": "output_formats",
}
"""Most of an op's row. It is printed once per operator, and stays out of the sort."""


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
    operators = session.rows("FROM export_operators ORDER BY operator_id")
    folder.mkdir(exist_ok=True)
    for layout in layouts(session, model_id):
        _write_file(session, layout, operators, folder / f"{layout.kind}.csv")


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


def _write_file(session: Session, layout: Layout, operators: pl.DataFrame, path: Path) -> None:
    pieces = _pieces(layout, operators)
    selected = ", ".join(
        f"{piece.sql if isinstance(piece, CsvColumn) else 'operator_id'} AS c{place}"
        for place, piece in enumerate(pieces)
    )
    rows = batches(session, f"SELECT {selected} FROM {layout.view}")
    first = next(rows, None)
    if first is None and not layout.is_always_written:
        return
    with path.open("wb") as file:
        file.write(",".join(column.header for column in layout.columns).encode() + b"\n")
        for place, batch in enumerate(() if first is None else chain([first], rows)):
            printed = batch.select(
                cells(values, piece.header, layout.decimals, opens_file=place == 0)
                if isinstance(piece, CsvColumn)
                else pl.lit(piece).gather(values.name).alias(values.name)
                for piece, values in zip(pieces, batch, strict=True)
            )
            printed.write_csv(file, include_header=False, null_value=UNKNOWN, quote_style="never")


def _pieces(layout: Layout, operators: pl.DataFrame) -> list[CsvColumn | pl.Series]:
    """The columns, with each stretch that describes the operator as one text per operator_id."""
    pieces: list[CsvColumn | pl.Series] = []
    for is_of_operator, columns in groupby(
        layout.columns, lambda each: layout.lists_ops and each.header in _OF_OPERATOR
    ):
        if is_of_operator:
            texts = (text_cells(operators[_OF_OPERATOR[each.header]]) for each in columns)
            joined = pl.concat_str((each.fill_null(UNKNOWN) for each in texts), separator=",")
            pieces.append(operators.select(joined).to_series())
        else:
            pieces += columns
    return pieces
