from typing import Annotated

from typer import Argument, Option

import pipeline
from pipeline.cli import options


def compare(
    base: Annotated[str, Argument(metavar="BASE_RUN", help="The run to compare with.")],
    new: Annotated[str, Argument(metavar="NEW_RUN", help="The run whose change is explained.")],
    workload: options.Workload = None,
    model: Annotated[str | None, Option(metavar="NAME", help="Only this model.")] = None,
    by: Annotated[
        str | None,
        Option(
            metavar="PART", help="op-type, op or shape. Default: op-type; without steps, shape."
        ),
    ] = None,
    top: Annotated[
        int | None, Option(metavar="N", help="Parts that a table shows per model. Default: 10.")
    ] = None,
    steps_from: options.StepsFrom = None,
    format: options.Format = None,
    output: options.Output = options.STDOUT,
    store: options.Store = None,
) -> None:
    """Split the change in step time between two runs among its causes.

    Example: pipeline compare monday tuesday --by shape
    """
    pipeline.compare(**locals())
