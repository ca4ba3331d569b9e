"""How a report's rows are written. Some read better in a terminal when not a plain table."""

import polars as pl

from pipeline.output.cells import cell, inert
from pipeline.output.rows import Destination
from pipeline.output.text import MOST_ROWS
from pipeline.query.catalog import SqlFile
from pipeline.reports import OVERVIEW

_BAR_WIDTH = 20
_WIDEST_MESSAGE = 60


def write_report(
    destination: Destination, report: SqlFile, rows: pl.DataFrame, top: int | None
) -> None:
    if destination.format == "table" and rows.is_empty():
        destination.write_text("")
    elif destination.format == "table" and report.name == OVERVIEW:
        destination.write_text(overview_text(rows))
    elif destination.format == "table" and report.name == "stamps":
        destination.write(stamp_tree(rows), most_rows=top)
    elif destination.is_for_people and report.covers_workload and len(rows) > MOST_ROWS:
        destination.write(rows.reverse(), most_rows=top)
    else:
        destination.write(by_rank(rows) if destination.format == "table" else rows, most_rows=top)


def by_rank(rows: pl.DataFrame) -> pl.DataFrame:
    """Without the captures' ids, if their ranks tell them apart."""
    if not {"capture_id", "rank"} <= set(rows.columns) or rows["rank"].has_nulls():
        return rows
    is_one_to_one = rows["capture_id", "rank"].n_unique() == rows["rank"].n_unique()
    return rows.drop("capture_id") if is_one_to_one else rows


def overview_text(rows: pl.DataFrame) -> str:
    """One screen of questions and answers."""
    lines = []
    for (question,), answers in rows.group_by("question", maintain_order=True):
        lines += ["", str(question)]
        timed = answers.filter(pl.col("time_ns").is_not_null())
        width = max((len(inert(each)) for each in timed["subject"]), default=0)
        for subject, time_ns, share, detail in answers.select(
            "subject", "time_ns", "share", "detail"
        ).rows():
            parts = [inert(subject)]
            if time_ns is not None:
                parts = [parts[0].ljust(width), cell("time_ns", time_ns).rjust(9)]
            if share is not None:
                parts += [cell("share", share).rjust(6), "█" * round(share * _BAR_WIDTH)]
            lines.append(f"  {'  '.join([*parts, inert(detail or '')])}".rstrip())
    footer = "Rounded. `pipeline report --list` names the details; `--output page.html` draws them."
    return "\n".join([*lines[1:], "", footer, ""])


def stamp_tree(rows: pl.DataFrame) -> pl.DataFrame:
    """Each message indented below its range, in place of its path. An ellipsis marks a cut."""
    message = pl.col("message")
    shortened = (
        pl.when(message.str.len_chars() > _WIDEST_MESSAGE)
        .then(message.str.head(_WIDEST_MESSAGE) + "…")
        .otherwise(message)
    )
    indent = pl.lit("").str.pad_end(2 * pl.col("depth").clip(upper_bound=_WIDEST_MESSAGE // 2))
    return rows.with_columns(message=indent + shortened).drop("path", "depth")
