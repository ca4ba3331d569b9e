from pathlib import Path
from typing import Annotated

from typer import Argument

import pipeline
from pipeline.cli import options
from pipeline.cli.ingest import Scheduler, progress_bar
from pipeline.process import share_one_heap


def run(
    workflow: Annotated[
        Path, Argument(metavar="WORKFLOW.toml", help="The workflow file.", readable=False)
    ],
    scheduler: Scheduler = None,
    format: options.Format = None,
    output: options.Output = options.STDOUT,
    store: options.Store = None,
) -> None:
    """Ingest what is new, write the reports, check, and prune.

    Example: pipeline run workflows/nightly.toml
    """
    share_one_heap()
    with progress_bar() as progress:
        pipeline.run(
            workflow,
            scheduler=scheduler,
            format=format,
            output=output,
            store=store,
            progress=progress,
        )
