from pathlib import Path
from typing import Annotated

from typer import Option

import pipeline
from pipeline.cli import options


def check(
    run: options.Run = None,
    workload: options.Workload = None,
    min_change: Annotated[
        str, Option(metavar="SHARE", help="The smallest slowdown that matters, as 2% or 0.02.")
    ] = "1%",
    format: Annotated[
        str | None, Option(metavar="NAME", help="table, csv, json, markdown, parquet or junit.")
    ] = None,
    output: options.Output = options.STDOUT,
    junit: Annotated[
        Path | None, Option(metavar="FILE", help="Also write JUnit XML to this file.")
    ] = None,
    store: options.Store = None,
) -> None:
    """Judge a run against earlier ones: exit 3 if slower, 1 if incomplete.

    Example: pipeline check --output check.md --junit check.xml
    """
    pipeline.check(**locals())
