from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import pipeline
from pipeline.cli import options


def export(
    kind: Annotated[
        str,
        Argument(
            metavar="csv|trace|db",
            help="msprof's CSV files, a timeline for Perfetto, or msprof's SQLite database.",
        ),
    ],
    output: Annotated[
        Path,
        Option(
            metavar="PATH",
            help="csv: a folder. trace: a .json or .json.gz file. db: a folder or a .db file.",
        ),
    ],
    run: options.Run = None,
    workload: options.Workload = None,
    capture: options.Capture = None,
    model_id: Annotated[
        int | None, Option(metavar="ID", help="In csv, only this model; needs --iteration-id.")
    ] = None,
    iteration_id: Annotated[
        int | None, Option(metavar="N", help="In csv, only this iteration of that model.")
    ] = None,
    device: options.Device = None,
    model: options.Model = None,
    step: options.Step = None,
    steps_from: options.StepsFrom = None,
    store: options.Store = None,
) -> None:
    """Write a run in the files of other tools. --device, --model and --step narrow a trace.

    Example: pipeline export csv --output summary
    """
    pipeline.export(**locals())
