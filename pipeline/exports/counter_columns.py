"""msprof's columns of hardware counters, which depend on the chip and on the group collected."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pipeline.formats.msprof.counters.metrics import CORES, EXECUTE_GROUP, PMUS, Core, Metric
from pipeline.query.session import Session
from pipeline.schema.counters import PIPES

MICROSECONDS = "(us)"
_EXACT_CORE_TIME = "{core}_core_ns / 1000"
_SUMMARY_CORE_TIMES: dict[int | None, str] = {
    **dict.fromkeys((0, 5), _EXACT_CORE_TIME),
    **dict.fromkeys((15, 16), "round({core}_core_ns, -1) / 1000"),
}
"""By platform. On most chips msprof rounds a core's time to 10 ns before it takes shares of it."""
_SUMMARY_NAMES = {
    "total_time": "aicore_time",
    "aic_total_time": "aicore_time",
    "aiv_total_time": "aiv_time",
}


class CounterColumn(NamedTuple):
    name: str
    unit: str
    sql: str
    """Over the columns of export_counters, and not rounded."""


def counter_columns(session: Session, core_time: str = _EXACT_CORE_TIME) -> list[CounterColumn]:
    """For the session's one capture; none if it has no counters. `core_time` is SQL too."""
    if not session.captures[0].paths("counters"):
        return []
    platform, *groups = session.rows(
        "SELECT min(platform), min(cube_metrics), min(vector_metrics) FROM devices"
    ).row(0)
    pmu = PMUS[platform]
    columns = []
    for core, group in zip(CORES if pmu.has_two_cores else CORES[:1], groups, strict=False):
        own = [
            CounterColumn("total_time", MICROSECONDS, core_time.format(core=core)),
            CounterColumn("total_cycles", "", f"{core}_cycles"),
        ]
        for metric in pmu.metrics(group, core):
            own += _of_metric(metric, core, own[0], "_exe" if group == EXECUTE_GROUP else "")
        if group not in pmu.groups:
            own += _of_events(session, core)
        prefix = f"{core}_" if pmu.has_two_cores else ""
        # A kind of core that the op did not run on shows zeros.
        columns += [
            CounterColumn(
                prefix + name, unit, f"if(is_on_{core}, {sql}, 0 * is_on_{core}::INTEGER)"
            )
            for name, unit, sql in own
        ]
    return columns


def summary_counters(session: Session, platform: int | None) -> dict[str, str]:
    """The headers that follow in op_summary.csv, each with its SQL over export_op_summary."""
    counters = counter_columns(session, _SUMMARY_CORE_TIMES.get(platform, "rounded_core_us"))
    shown = {
        _SUMMARY_NAMES.get(name, name) + unit: sql if "cycles" in name else _rounded(sql)
        for name, unit, sql in counters
    }
    for infix in ("", "_exe"):
        mte2, mac, vec = (shown.get(f"{pipe}{infix}_ratio") for pipe in ("mte2", "mac", "vec"))
        if mte2:
            computing = f"greatest({mac}, {vec or 0})"
            shown["memory_bound"] = _rounded(f"if({computing} = 0, 0, {mte2} / {computing})")
    if shown.keys() & {"mac_ratio", "aic_mac_ratio"}:
        shown["cube_utilization(%)"] = "cube_utilization::DECIMAL(38, 3)"
    return shown


def _rounded(sql: str) -> str:
    """To three decimals, faster than round(x, 3)."""
    return f"round({sql} * 1000) / 1000"


def _of_metric(
    metric: Metric, core: Core, time: CounterColumn, infix: str
) -> Iterator[CounterColumn]:
    name, value = metric.name, f"{core}_{metric.name}::DOUBLE"
    if (pipe := name.removesuffix("_ratio")) in PIPES:
        yield CounterColumn(f"{pipe}{infix}_time", MICROSECONDS, f"{time.sql} * {value}")
        yield CounterColumn(f"{pipe}{infix}_ratio", "", value)
    elif name.endswith("_bytes"):
        moved = re.sub(r"gm|l1|l0c|ub", lambda part: part[0].upper(), name.removesuffix("_bytes"))
        yield CounterColumn(f"{moved}_datas", "(KB)", f"{value} / 1024")
    else:
        yield CounterColumn(name, "(GB/s)" if metric.per == "second" else "", value)


def _of_events(session: Session, core: Core) -> list[CounterColumn]:
    events = session.rows(
        f"""SELECT event FROM counter_events WHERE core = '{core}'
        GROUP BY event ORDER BY min(position)"""
    )["event"]
    return [
        CounterColumn(event.replace("0x", "r"), "", f"{core}_events['{event}']::DOUBLE")
        for event in events
    ]
