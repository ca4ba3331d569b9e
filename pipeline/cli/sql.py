from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import pipeline
from pipeline.cli import options


def sql(
    query: Annotated[str | None, Argument(metavar="[QUERY]", help="DuckDB SQL.")] = None,
    file: Annotated[Path | None, Option(metavar="FILE", help="Read the query from a file.")] = None,
    format: options.Format = None,
    output: options.Output = options.STDOUT,
    store: options.Store = None,
) -> None:
    """Query the whole store. The view column_docs explains every table.

    Example: pipeline sql "SELECT name, max(duration_ns) FROM ops GROUP BY name"
    """
    pipeline.sql(**locals())
