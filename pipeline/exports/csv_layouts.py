"""Which CSV files a capture gets, with which columns, and how msprof prints their numbers."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from pipeline.exports.batches import columns_of
from pipeline.exports.counter_columns import EXACT_CORE_TIME, counter_columns
from pipeline.query.session import Session

Decimals = Literal["fixed", "float", "bare"]
"""Five is printed as 5.000, 5.0 or 5."""

NO_MODEL = 4294967295
_NATIVE_PLATFORMS = (5, 15, 16)
"""msprof writes a whole capture of these chips in C++, and all else in Python."""
_PLATFORMS_WITHOUT_MIX = range(5)
_PLATFORM_310 = 0
_CORE_TIMES = {
    **dict.fromkeys((_PLATFORM_310, 5), EXACT_CORE_TIME),
    **dict.fromkeys((15, 16), "round({core}_core_ns, -1) / 1000"),
}
"""On most chips, msprof rounds a core's time to 10 ns before it takes shares of it."""
_CORE_TIME_HEADERS = {
    "total_time": "aicore_time",
    "aic_total_time": "aicore_time",
    "aiv_total_time": "aiv_time",
}

_KINDS = {
    "op_summary": None,
    "kernel_details": None,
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
"""Each file, and the table without which it has no rows. Those with None are always written."""
_NATIVE_DECIMALS: dict[str, Decimals] = {
    "op_statistic": "bare",
    "api_statistic": "bare",
    "communication_statistic": "bare",
    "fusion_op": "float",
}

_NOT_IN_FILES = ("capture_id", "op_id", "operator_id", "reduces")
_ONLY_WITH_A_MODEL = ("Model Name", "Infer ID")
_ONLY_WITH_MIX = ("Mix Block Num", "Context ID")
_NOT_IN_BRIEF_KERNEL_DETAILS = (
    "Model ID", "Task ID", "Stream ID", "OP State", "HF32 Eligible",
    *_ONLY_WITH_A_MODEL, *_ONLY_WITH_MIX,
)  # fmt: skip


class CsvColumn(NamedTuple):
    header: str
    """It may repeat."""
    sql: str


@dataclass(frozen=True)
class Layout:
    kind: str
    view: str
    columns: list[CsvColumn]
    decimals: Decimals
    is_always_written: bool
    lists_ops: bool


def layouts(session: Session, model_id: int | None) -> list[Layout]:
    """The files of the session's one capture; `model_id` is given if an iteration was chosen."""
    capture = session.captures[0]
    platform, has_steps = session.rows(
        "SELECT (SELECT min(platform) FROM devices), EXISTS (FROM export_steps)"
    ).row(0)
    is_native = platform in _NATIVE_PLATFORMS and model_id is None
    session.set_variables({"is_native": is_native})
    counters = _counter_columns(session, platform)

    views = {
        kind: f"export_{kind}"
        for kind, table in _KINDS.items()
        if not table or capture.paths(table)
    }
    if platform == _PLATFORM_310:
        views["task_time"] = "export_task_time_310"
    if has_steps:
        views["kernel_details"] = "export_stepped_kernel_details"
    if model_id is not None:
        views.pop("step_trace_time", None)

    def layout(kind: str, view: str) -> Layout:
        left_out = {*_NOT_IN_FILES}
        if platform in _PLATFORMS_WITHOUT_MIX:
            left_out |= {*_ONLY_WITH_MIX}
        if model_id in (None, NO_MODEL) and kind != "fusion_op":
            left_out |= {*_ONLY_WITH_A_MODEL}
        if kind == "kernel_details" and capture.capture["level"] == 0 and not counters:
            left_out |= {*_NOT_IN_BRIEF_KERNEL_DETAILS}
        names = columns_of(session, view)
        if lists_ops := "operator_id" in names:
            names = names[: names.index("Context ID") + 1]
        columns = [CsvColumn(name, f'"{name}"') for name in names if name not in left_out]
        if lists_ops:
            columns += counters
        if kind == "step_trace":
            columns = _step_trace_columns(session, columns, is_native)
        decimals = _NATIVE_DECIMALS.get(kind, "fixed") if is_native else "float"
        if kind == "step_trace_time":
            decimals = "bare"
        return Layout(kind, view, columns, decimals, _KINDS[kind] is None, lists_ops)

    return [layout(kind, view) for kind, view in views.items()]


def _counter_columns(session: Session, platform: int) -> list[CsvColumn]:
    counters = counter_columns(session, _CORE_TIMES.get(platform, "rounded_core_us"))
    shown = {
        _CORE_TIME_HEADERS.get(name, name) + unit: sql
        if name.endswith("cycles")
        else f"round({sql}, 3)"
        for name, unit, sql in counters
    }
    for infix in ("", "_exe"):
        if moving := shown.get(f"mte2{infix}_ratio"):
            computing = (
                f"greatest({shown[f'mac{infix}_ratio']}, {shown.get(f'vec{infix}_ratio', 0)})"
            )
            shown["memory_bound"] = f"round(if({computing} = 0, 0, {moving} / {computing}), 3)"
    if shown.keys() & {"mac_ratio", "aic_mac_ratio"}:
        shown["cube_utilization(%)"] = "cube_utilization::DECIMAL(38, 3)"
    return [CsvColumn(*each) for each in shown.items()]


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
