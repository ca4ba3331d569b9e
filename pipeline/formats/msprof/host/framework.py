"""torch_npu's FRAMEWORK/torch.op_range, from which only the ProfilerStep#N ranges are taken."""

import re
from contextlib import suppress
from pathlib import Path

import polars as pl

from pipeline.diagnostics import Findings
from pipeline.errors import PipelineError
from pipeline.formats.msprof.directory import FRAMEWORK_RANGES, wrapper_info_file
from pipeline.formats.msprof.metadata import Metadata
from pipeline.formats.msprof.settings import Settings
from pipeline.formats.msprof.slices import READ_BYTES, UNREAD_FILES

_STEP_NAME = b"ProfilerStep#"
_TIMES_BEFORE_NAME = 64
"""A record opens with 58 fixed bytes, its times first. The name's tag and length follow."""
_NAME_TAG = b"\x02\x00"
_MARGIN = 128


def read_profiler_steps(folder: Path, metadata: Metadata) -> pl.DataFrame:
    """label, start_ns and end_ns of each step on the host."""
    info, path = wrapper_info_file(folder), folder.parent / FRAMEWORK_RANGES
    found = _find_steps(path) if info and path.is_file() else set()
    schema = {"label": pl.String, "start_ns": pl.Int64, "end_ns": pl.Int64}
    steps = pl.DataFrame(list(found), schema, orient="row")
    if not info or not found:
        return steps
    clock = metadata.clock
    with suppress(PipelineError):
        started = Settings.from_json(info).values.get("start_info")
        if isinstance(started, dict) and not started.get("syscnt_enable"):
            clock = metadata.monotonic_clock
    steps = steps.with_columns(clock.to_ns(steps["start_ns"]), clock.to_ns(steps["end_ns"]))
    latest_ns = metadata.clock.to_ns(pl.Series([metadata.plausible_ticks.stop]))[0]
    return steps.filter(
        pl.col("start_ns") <= pl.col("end_ns"),
        pl.col("end_ns").is_between(metadata.start_ns, latest_ns),
    ).sort("start_ns")


def report_unread_framework_files(folder: Path, findings: Findings) -> None:
    if wrapper_info_file(folder):
        for path in (folder.parent / FRAMEWORK_RANGES.parent).glob("[!.]*"):
            is_unread = path.name != FRAMEWORK_RANGES.name
            findings.add(UNREAD_FILES, is_unread, f"{path.parent.name}/{path.name}")


def _find_steps(path: Path) -> set[tuple[str, int, int]]:
    """Search for the name, rather than walk through millions of records to reach a few."""
    steps, data = set(), b""
    with path.open("rb") as file:
        while chunk := file.read(READ_BYTES):
            data = data[-_MARGIN:] + chunk
            for match in re.finditer(_STEP_NAME, data):
                name_at = match.start()
                length = int.from_bytes(data[name_at - 4 : name_at], "little")
                name = data[name_at : name_at + min(length, _MARGIN)]
                times_at = name_at - _TIMES_BEFORE_NAME
                is_name = times_at >= 0 and data.startswith(_NAME_TAG, name_at - 6)
                if is_name and len(name) == length and name.removeprefix(_STEP_NAME).isdigit():
                    start, end = memoryview(data[times_at : times_at + 16]).cast("q")
                    steps.add((name.decode(), start, end))
    return steps
