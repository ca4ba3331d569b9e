"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Store = Annotated[
    Path | None,
    Option(metavar="DIR", help="The store. Default: $PIPELINE_STORE, or ./trace-store."),
]
Format = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="table, csv, json, markdown or parquet. Default: by --output's suffix, or table.",
    ),
]
Output = Annotated[
    Path, Option(metavar="FILE", help="Write here instead of to stdout.", show_default=False)
]
STDOUT = Path("-")

Run = Annotated[str | None, Option(metavar="NAME", help="The run. Default: the latest.")]
Workload = Annotated[str | None, Option(metavar="NAME", help="Only runs of this workload.")]
Capture = Annotated[str | None, Option(metavar="ID", help="Only this capture, by id or name.")]
Device = Annotated[int | None, Option(metavar="N", help="Only this device.")]
Model = Annotated[str | None, Option(metavar="ID", help="Only this model, by id or name.")]
Step = Annotated[str | None, Option(metavar="N[-M]", help="Only these steps, counted from 1.")]
StepsFrom = Annotated[
    str | None,
    Option(
        metavar="SPEC",
        help="user, framework, model, aclgraph, inferred, stamp:MESSAGE or op:NAME. "
        "Default: the first of the five that a device has.",
    ),
]
Top = Annotated[int | None, Option(metavar="N", help="Only the first N rows.")]
Strict = Annotated[bool, Option("--strict", help="Exit with 1 if there is any warning.")]
MemoryLimit = Annotated[
    str | None,
    Option(metavar="SIZE", help="For the whole ingest, such as 2GB. Default: half of the memory."),
]
