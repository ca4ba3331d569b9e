from typing import Annotated

from typer import Option

import pipeline
from pipeline.cli import options


def prune(
    older_than: Annotated[
        str | None, Option(metavar="AGE", help="Runs captured longer ago, such as 30d, 2w or 36h.")
    ] = None,
    keep: Annotated[
        int | None, Option(metavar="N", help="Spare the latest N runs of each workload.")
    ] = None,
    workload: options.Workload = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="List the runs, and change nothing.")
    ] = False,
    format: options.Format = None,
    output: options.Output = options.STDOUT,
    store: options.Store = None,
) -> None:
    """Drop the detail of old runs, and keep what trend and check need.

    Example: pipeline prune --older-than 30d --keep 14 --dry-run
    """
    pipeline.prune(**locals())
