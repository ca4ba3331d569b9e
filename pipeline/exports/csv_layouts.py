"""Which CSV files a capture gets, with which columns, and how msprof prints their numbers."""

from dataclasses import dataclass, field
from typing import Literal

from pipeline.exports.batches import relation_of
from pipeline.query.session import Session

Decimals = Literal["fixed", "float", "bare"]
"""Five is printed as 5.000, 5.0 or 5."""

NO_MODEL = 4294967295
_NATIVE_PLATFORMS = (5, 15, 16)
"""msprof writes a whole capture of these chips in C++, and all else in Python."""
_PLATFORMS_WITHOUT_MIX = range(5)
_PLATFORM_310 = 0

_KEYS = ("capture_id", "op_id", "reduces")
_ONLY_WITH_A_MODEL = ("Model Name", "Infer ID")
_ONLY_WITH_MIX = ("Mix Block Num", "Context ID")
_LEVEL_0_KERNEL_COLUMNS = (
    "Step Id", "Device_id", "Name", "Type", "Accelerator Core", "Start Time(us)", "Duration(us)",
    "Wait Time(us)", "Block Num", "Input Shapes", "Input Data Types", "Input Formats",
    "Output Shapes", "Output Data Types", "Output Formats",
)  # fmt: skip

KINDS = (
    "op_summary", "op_statistic", "api_statistic", "task_time", "step_trace", "msprof_tx",
    "communication_statistic", "fusion_op", "l2_cache", "kernel_details", "step_trace_time",
)  # fmt: skip
_ALWAYS_WRITTEN = ("op_summary", "api_statistic", "task_time")
_NATIVE_DECIMALS: dict[str, Decimals] = {
    "op_statistic": "bare",
    "api_statistic": "bare",
    "communication_statistic": "bare",
}


@dataclass(frozen=True)
class Layout:
    kind: str
    view: str
    columns: list[tuple[str, str]]
    """Each one's header, which may repeat, and its SQL."""
    decimals: Decimals
    is_written_if_empty: bool
    zeros: tuple[str, ...] = field(default=())
    """Columns in which an unknown value is printed as 0, not as N/A."""


def layouts(session: Session, model_id: int | None) -> list[Layout]:
    """The files of the session's one capture; `model_id` is given if an iteration was chosen."""
    facts = session.rows(
        """SELECT
          (SELECT min(platform) FROM devices) AS platform,
          (SELECT count(*) > 0 FROM chosen_steps) AS has_steps,
          (SELECT count(*) > 0 FROM step_marks WHERE tag BETWEEN 10000 AND 19999) AS has_reduces"""
    ).row(0, named=True)
    platform, level = facts["platform"], session.captures[0].capture["level"]
    is_native = platform in _NATIVE_PLATFORMS and model_id is None
    session.set_variables({"is_native": is_native})

    views = {kind: f"export_{kind}" for kind in KINDS if kind not in ("fusion_op", "l2_cache")}
    if platform == _PLATFORM_310:
        views["task_time"] = "export_task_time_310"
    if facts["has_steps"]:
        views["kernel_details"] = "export_stepped_kernel_details"
    if model_id is not None:
        del views["step_trace_time"]

    left_out = {*_KEYS}
    if platform in _PLATFORMS_WITHOUT_MIX:
        left_out |= {*_ONLY_WITH_MIX}

    def layout(kind: str, view: str) -> Layout:
        names = [each for each in relation_of(session, f"FROM {view}").columns if each not in left_out]
        if model_id in (None, NO_MODEL) and kind != "fusion_op":
            names = [each for each in names if each not in _ONLY_WITH_A_MODEL]
        if kind == "kernel_details" and level == 0:
            names = [each for each in names if each in _LEVEL_0_KERNEL_COLUMNS]
        columns = [(name, f'"{name}"') for name in names]
        if kind == "step_trace" and facts["has_reduces"]:
            columns += _reduce_columns(session)
        decimals = _NATIVE_DECIMALS.get(kind, "fixed") if is_native else "float"
        return Layout(
            kind,
            view,
            columns,
            "bare" if kind == "step_trace_time" else decimals,
            is_written_if_empty=kind in _ALWAYS_WRITTEN,
            zeros=tuple(each for each in names if "(us)" in each)
            if is_native and kind == "step_trace"
            else (),
        )

    return [layout(kind, view) for kind, view in views.items()]


def _reduce_columns(session: Session) -> list[tuple[str, str]]:
    most = session.rows("SELECT coalesce(max(len(reduces)), 0) FROM export_step_trace").item()
    return [
        (header, f"reduces[{reduce}][{part}]")
        for reduce in range(1, most + 1)
        for part, header in enumerate(("Reduce Start(us)", "Reduce Duration(us)"), 1)
    ]
