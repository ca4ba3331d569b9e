from typing import Annotated

from typer import Option

import pipeline
from pipeline.cli import options


def accept(
    run: options.Run = None,
    workload: options.Workload = None,
    reason: Annotated[
        str | None, Option(metavar="TEXT", help="Why; it is kept in the table `acceptances`.")
    ] = None,
    store: options.Store = None,
) -> None:
    """Make a run the level that `check` judges later runs against.

    Example: pipeline accept --reason "The vocabulary is larger now"
    """
    pipeline.accept(**locals())
