import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import pipeline
from pipeline.cli import options
from pipeline.process import share_one_heap

Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Decode on this Dask cluster, such as tcp://HOST:8786."),
]


def ingest(
    paths: Annotated[
        list[Path],
        Argument(
            metavar="PATH...",
            help="Captures, or folders or archives that hold some.",
            readable=False,
        ),
    ],
    run: Annotated[
        str | None, Option(metavar="NAME", help="Their run. Default: the name of each PATH.")
    ] = None,
    workload: Annotated[
        str | None, Option(metavar="NAME", help="The series of comparable runs.")
    ] = None,
    label: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A label; may be repeated.")
    ] = None,
    strict: options.Strict = False,
    force: Annotated[
        bool, Option("--force", help="Decode captures that are already stored.")
    ] = False,
    memory_limit: options.MemoryLimit = None,
    scheduler: Scheduler = None,
    store: options.Store = None,
) -> None:
    """Store the captures under each PATH.

    Example: pipeline ingest ./profiles --run 2027-01-04 --workload qwen
    """
    share_one_heap()
    with progress_bar() as progress:
        pipeline.ingest(
            paths,
            run=run,
            workload=workload,
            label=label or (),
            strict=strict,
            force=force,
            memory_limit=memory_limit,
            scheduler=scheduler,
            store=store,
            progress=progress,
        )


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int], None]]:
    """Shown on a terminal only, and gone when the work is done."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeElapsedColumn

    columns = "Ingesting", BarColumn(), DownloadColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=None)

        def advance(done: int, total: int) -> None:
            # Until a first capture is done there is nothing to measure, so the bar pulses.
            bar.update(task, completed=done, total=total if done else None)
            (bar.stop if done == total else bar.start)()

        yield advance
