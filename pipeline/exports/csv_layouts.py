"""Which CSV files a capture gets, with which columns, and how msprof prints their numbers."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from pipeline.exports.batches import columns_of
from pipeline.exports.counter_columns import summary_counters
from pipeline.query.session import Session

Decimals = Literal["fixed", "float", "bare"]
"""Five is printed as 5.000, 5.0 or 5."""

NO_MODEL = 4294967295
OP_SUMMARY = "export_op_summary"
ALWAYS_WRITTEN = ("op_summary", "kernel_details", "task_time", "api_statistic")
_SOURCES = {
    "task_time": None,
    "api_statistic": None,
    "op_statistic": "ops",
    "step_trace_time": "ops",
    "step_trace": "steps",
    "msprof_tx": "stamps",
    "communication_statistic": "collectives",
    "fusion_op": "fusions",
    "l2_cache": "l2_cache",
}
"""The files with a view of their own, each with the table without which it is not tried."""

_NATIVE_PLATFORMS = (5, 15, 16)
"""msprof writes a whole capture of these chips in C++, and all else in Python."""
_NATIVE_DECIMALS: dict[str, Decimals] = {
    "op_statistic": "bare",
    "api_statistic": "bare",
    "communication_statistic": "bare",
    "fusion_op": "float",
}
_PLATFORMS_WITHOUT_MIX = range(5)
_PLATFORM_310 = 0

_ONLY_WITH_A_MODEL = {"Model Name", "Infer ID"}
_ONLY_WITH_MIX = {"Mix Block Num", "Context ID"}
_NOT_IN_BRIEF_KERNEL_DETAILS = {
    "Model ID", "Task ID", "Stream ID", "OP State", "HF32 Eligible",
    *_ONLY_WITH_A_MODEL, *_ONLY_WITH_MIX,
}  # fmt: skip
_KERNEL_HEADERS = {
    "Op Name": "Name",
    "OP Type": "Type",
    "Task Type": "Accelerator Core",
    "Task Start Time(us)": "Start Time(us)",
    "Task Duration(us)": "Duration(us)",
    "Task Wait Time(us)": "Wait Time(us)",
}


class CsvColumn(NamedTuple):
    header: str
    """It may repeat."""
    sql: str


@dataclass(frozen=True)
class Layout:
    """The files that one query fills."""

    view: str
    files: dict[str, list[CsvColumn]]
    decimals: Decimals


def layouts(session: Session, model_id: int | None) -> list[Layout]:
    """For the session's one capture; `model_id` is given if an iteration was chosen."""
    platform = session.rows("SELECT min(platform) FROM devices").item()
    is_native = platform in _NATIVE_PLATFORMS and model_id is None
    session.set_variables({"is_native": is_native})
    left_out = {"capture_id", "reduces"}
    if platform in _PLATFORMS_WITHOUT_MIX:
        left_out |= _ONLY_WITH_MIX
    if model_id in (None, NO_MODEL):
        left_out |= _ONLY_WITH_A_MODEL

    op_files = _op_files(session, platform, left_out)
    found = [Layout(OP_SUMMARY, op_files, "fixed" if is_native else "float")]
    for kind, table in _SOURCES.items():
        if table and not session.captures[0].paths(table):
            continue
        view = f"export_{kind}"
        decimals = _NATIVE_DECIMALS.get(kind, "fixed") if is_native else "float"
        if kind == "task_time" and platform == _PLATFORM_310:
            view = "export_task_time_310"
        columns = _columns(
            columns_of(session, view), {"capture_id"} if kind == "fusion_op" else left_out
        )
        if kind == "step_trace":
            columns = _step_trace_columns(session, columns, is_native)
        if kind != "step_trace_time":
            found.append(Layout(view, {kind: columns}, decimals))
        elif model_id is None:
            found.append(Layout(view, {kind: columns}, "bare"))
    return found


def _columns(names: list[str], left_out: set[str]) -> list[CsvColumn]:
    return [CsvColumn(name, f'"{name}"') for name in names if name not in left_out]


def _op_files(
    session: Session, platform: int | None, left_out: set[str]
) -> dict[str, list[CsvColumn]]:
    names = columns_of(session, OP_SUMMARY)
    names = names[names.index("Device_id") : names.index("Context ID") + 1]
    counters = [CsvColumn(*each) for each in summary_counters(session, platform).items()]
    summary = _columns(names, left_out) + counters

    is_brief = session.captures[0].capture["level"] == 0 and not counters
    kernels = _columns(names, _NOT_IN_BRIEF_KERNEL_DETAILS) if is_brief else summary
    if session.rows("SELECT EXISTS (FROM export_steps)").item():
        kernels = _columns(["Step Id"], set()) + kernels
    kernels = [CsvColumn(_KERNEL_HEADERS.get(header, header), sql) for header, sql in kernels]
    return {"op_summary": summary, "kernel_details": kernels}


def _step_trace_columns(
    session: Session, columns: list[CsvColumn], is_native: bool
) -> list[CsvColumn]:
    if is_native:
        columns = [
            CsvColumn(header, f"coalesce({sql}, 0)" if header.endswith("(us)") else sql)
            for header, sql in columns
        ]
    most = session.rows("SELECT coalesce(max(len(reduces)), 0) FROM export_step_trace").item()
    return columns + [
        CsvColumn(header, f"reduces[{reduce}][{part}]")
        for reduce in range(1, most + 1)
        for part, header in enumerate(("Reduce Start(us)", "Reduce Duration(us)"), 1)
    ]
