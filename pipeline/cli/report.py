from typing import Annotated

from typer import Argument, Option

import pipeline
from pipeline.cli import options


def report(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="The report. Default: an overview.")
    ] = None,
    run: options.Run = None,
    workload: options.Workload = None,
    capture: options.Capture = None,
    device: options.Device = None,
    model: options.Model = None,
    step: options.Step = None,
    top: options.Top = None,
    steps_from: options.StepsFrom = None,
    skip_first: Annotated[
        bool, Option("--skip-first", help="In `kernels`, leave out each first launch.")
    ] = False,
    list: Annotated[bool, Option("--list", help="Name the reports.")] = False,
    format: Annotated[
        str | None, Option(metavar="NAME", help="table, csv, json, markdown, parquet or html.")
    ] = None,
    output: options.Output = options.STDOUT,
    store: options.Store = None,
) -> None:
    """Answer a question about one run.

    Example: pipeline report ops --step 2 --top 10
    """
    pipeline.report(**locals())
