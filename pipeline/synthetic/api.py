"""`pipeline demo`."""

import os
import tempfile
from pathlib import Path

import polars as pl

from pipeline.ingestion.api import ingest
from pipeline.messages import log
from pipeline.output.rows import Destination
from pipeline.reports.api import report
from pipeline.store.folder import StorePath
from pipeline.synthetic.capture import write_capture
from pipeline.synthetic.workload import DEMO

DEMO_NAME = "demo"


def demo(
    *,
    format: str | None = None,
    output: str | os.PathLike[str] | None = None,
    store: StorePath = None,
) -> dict[str, pl.DataFrame]:
    """Write a synthetic capture, ingest it as the run `demo`, and return its models and steps.

    In the formats for programs, which hold one table, only the steps are written.
    """
    destination = Destination.of(format, output)
    log.info("This capture is synthetic: no NPU ran it, and its timings are invented.")
    with tempfile.TemporaryDirectory() as folder:
        write_capture(Path(folder), DEMO)
        ingest(folder, run=DEMO_NAME, workload=DEMO_NAME, store=store)
    reports = {
        name: report(name, run=DEMO_NAME, workload=DEMO_NAME, store=store)
        for name in ("models", "steps")
    }
    if destination.is_for_people:
        destination.write_text(
            "\n".join(
                f"pipeline report {name} (synthetic data)\n\n{destination.as_text(rows)}"
                for name, rows in reports.items()
            )
        )
    else:
        destination.write(reports["steps"])
    return reports
