"""Subscription dumps: the bytes that CANN writes to a subscriber's pipe, and their sidecars."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from pipeline.columnar.prefetch import prefetched
from pipeline.columnar.spool import Spool
from pipeline.decoded import Decoded
from pipeline.diagnostics import Finding
from pipeline.errors import PipelineError
from pipeline.formats.subscription.executions import store_executions, timed
from pipeline.formats.subscription.names import UNNAMED, read_names
from pipeline.formats.subscription.recording import read_recording
from pipeline.formats.subscription.records import read_records, record_size

KIND = "subscription"

NO_NAMES = Finding(
    "no_names",
    "info",
    "The dump has no names file, and its records hold no names",
    "Record with pipeline/recorder.py, or ingest the process's CANN debug log into the same run.",
)
UNNAMED_RECORDS = Finding(
    "unnamed_records",
    "warning",
    "Records have no row in the names file, so they have no name",
    "Check that the names file is whole, and was written with this dump.",
)


def recognises(path: Path) -> bool:
    return record_size(path) is not None


def decode(path: Path, decoded: Decoded) -> None:
    size = record_size(path)
    if size is None:
        raise PipelineError(f"{path} has no subscription record with a valid signature.")
    recording = read_recording(path.with_name(f"{path.name}.meta.json"), decoded.findings)
    decoded.facts.start_ns, decoded.facts.end_ns = recording.start_ns, recording.end_ns
    names_file = path.with_name(f"{path.name}.names.csv")
    lacks_name = UNNAMED_RECORDS if names_file.exists() else NO_NAMES
    part_rows, findings = decoded.budget.part_rows, decoded.findings
    with ThreadPoolExecutor(1) as thread:
        reading = thread.submit(read_names, names_file, part_rows, findings)
        parts = prefetched(read_records(path, size, part_rows, findings))
        unnamed = decoded.spool(timed(part, decoded) for part in parts)
    names = reading.result()

    records: Spool[pl.DataFrame] = decoded.spool()
    for part in unnamed.drain():
        operator = names.operators_of(part["op_index"])
        findings.add(lacks_name, (operator == UNNAMED).sum())
        time = pl.col("time") + recording.clock_offset_ns
        records.append(part.drop("op_index").with_columns(time, operator=operator))
    store_executions(records, names.operators, recording, decoded)
