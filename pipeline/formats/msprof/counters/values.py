"""Raw counts made into the columns of `counters`, for one kind of core."""

import re
from typing import NamedTuple

import polars as pl

from pipeline.clock import NS_PER_SECOND
from pipeline.formats.msprof.counters.metrics import Core, Metric, Pmu
from pipeline.formats.msprof.device.counter_records import TOO_MANY
from pipeline.formats.msprof.metadata import Device

_SETTINGS = {
    "aic": ("ai_core_metrics", "ai_core_profiling_events", "ai_core_num"),
    "aiv": ("aiv_metrics", "aiv_profiling_events", "aiv_num"),
}
_MOST_CORES = 1024
_SLACK_NS = 100_000
_MOST_EVENTS_PER_CYCLE = 64
_BITS_PER_GIB = 2**33


def listed_events(text: str) -> list[int | None]:
    """The events of a setting such as '0x8,0xa', which keep their places if one is unreadable."""
    numbers = (re.fullmatch(r"\s*0[xX]([0-9a-fA-F]{1,8})\s*", each) for each in text.split(","))
    return [int(each[1], 16) if each else None for each in numbers]


class CoreSetup(NamedTuple):
    """What one kind of core was told to count."""

    core: Core
    core_count: int | None
    columns: dict[int, str]
    """The column of the records that holds each event."""
    metrics: list[Metric]
    """Those of its group whose events were all counted."""
    keeps_events: bool
    """Whether the metrics fall short of the group, so that the raw counts are stored as well."""

    @staticmethod
    def of(core: Core, device: Device, pmu: Pmu, names: list[str]) -> "CoreSetup":
        group, events, count = _SETTINGS[core]
        counters = [name for name in names if name.startswith("counter_")]
        listed = zip(listed_events(device.sample.text(events)), counters, strict=False)
        columns = {event: name for event, name in listed if event is not None}
        wanted = [each for each in pmu.metrics(device.sample.text(group), core) if each.weights]
        metrics = [each for each in wanted if each.events <= columns.keys()]
        keeps_events = device.sample.text(group) not in pmu.groups or metrics != wanted
        cores = device.hardware.integer(count) or 0
        return CoreSetup(
            core, cores if 0 < cores <= _MOST_CORES else None, columns, metrics, keeps_events
        )

    def possible_only(self, counts: pl.DataFrame, fastest_mhz: float) -> pl.DataFrame:
        """NULL for counts far beyond what all cores together could reach during the op."""
        # Twice over, since the 310P can run an op on both kinds of core.
        per_ns = 2 * (self.core_count or _MOST_CORES) * fastest_mhz / 1000
        most = (counts["duration_ns"] + _SLACK_NS) * per_ns
        most_events = (most * _MOST_EVENTS_PER_CYCLE).clip(0, TOO_MANY - 1).cast(pl.Int64)
        limits = dict.fromkeys(self.columns.values(), most_events)
        limits["cycles"] = most_events // _MOST_EVENTS_PER_CYCLE
        too_high = {name: counts[name] > limit for name, limit in limits.items()}
        return counts.with_columns(
            counts[name].set(mask, None) for name, mask in too_high.items() if mask.any()
        )

    def rows(self, counts: pl.DataFrame, device: Device, pmu: Pmu) -> pl.DataFrame:
        cycles, blocks = pl.col("cycles"), pl.col("blocks").cast(pl.Float64)
        summed_ns = cycles * 1000.0 / pl.col("core_mhz")
        waves = (blocks / pl.lit(self.core_count, pl.Float64)).ceil()
        core_ns = pl.when(blocks > 0).then(summed_ns * waves / blocks)
        if "start" in counts:
            ticks = pl.col("time").cast(pl.Float64) - pl.col("start")
            own_ns = (pl.col("time") - pl.col("start")) * (NS_PER_SECOND / device.clock.hertz)
            core_ns = pl.when(ticks >= 0, own_ns <= pl.col("duration_ns") + _SLACK_NS).then(own_ns)
        seconds = (core_ns if pmu.record == "scheduler" else summed_ns) / NS_PER_SECOND
        return counts.select(
            "op_id",
            "cycles",
            "core_mhz",
            core=pl.lit(self.core, pl.Enum([self.core])),
            core_ns=core_ns.round().cast(pl.Int64, strict=False),
            **{each.name: self._value(each, seconds) for each in self.metrics},
        )

    def event_rows(self, counts: pl.DataFrame) -> list[pl.DataFrame]:
        return [
            counts.select(
                "op_id",
                core=pl.lit(self.core),
                position=place,
                event=pl.lit(hex(event)),
                count=name,
            )
            for place, (event, name) in enumerate(self.columns.items(), 1)
        ]

    def _value(self, metric: Metric, seconds: pl.Expr) -> pl.Expr:
        first, *others = (
            pl.col(self.columns[event]) * weight for event, weight in metric.weights.items()
        )
        total = sum(others, first)
        match metric.per:
            case None:
                return total
            case "cycle":
                divisor = pl.col("cycles")
            case "second":
                divisor = seconds * _BITS_PER_GIB
            case event:
                divisor = pl.col(self.columns[event])
        return pl.when(divisor == 0).then(total * 0).otherwise(total / divisor).cast(pl.Float32)
