"""Frames into SQLite, as fast as the standard library allows."""

import sqlite3

import polars as pl

_MOST_VARIABLES = 999
"""In one statement, in every version of SQLite."""


def insert(database: sqlite3.Connection, table: str, rows: pl.DataFrame) -> None:
    """Binding is the cost, so a statement takes many rows, and has the constant integers in it."""
    constants = {each.name: each.min() for each in rows[:, 1:] if _is_constant_integer(each)}
    bound = rows.drop(constants)
    width = bound.width
    values: list[object] = [None] * (len(bound) * width)
    for place, column in enumerate(bound):
        values[place::width] = column.to_list()

    row = f"({','.join(str(constants.get(name, '?')) for name in rows.columns)})"
    per_statement = _MOST_VARIABLES // width
    step = per_statement * width
    whole = len(values) // step * step
    database.executemany(
        f"INSERT INTO {table} VALUES {','.join([row] * per_statement)}",
        (values[start : start + step] for start in range(0, whole, step)),
    )
    database.executemany(
        f"INSERT INTO {table} VALUES {row}",
        (values[start : start + width] for start in range(whole, len(values), width)),
    )


def _is_constant_integer(column: pl.Series) -> bool:
    is_whole = column.dtype.is_integer() and len(column) > 0 and not column.has_nulls()
    return is_whole and column.min() == column.max()
