"""The start, stop and finalize commands in CANN's logs, as periods of recording."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

from pipeline.decoded import Decoded
from pipeline.formats.logs.lines import TEXT, Reader, matching
from pipeline.formats.switches import states_of, switch_rows, switch_table

_STARTS = (1, 4)
_ENDINGS = {2: "stop", 3: "finalize", 5: "unsubscribe"}
_HOST_DEVICE = 64

_PREFIX = (
    r"\((?<process>[0-9]{1,10}),.*?\):"
    r"(?<time>[0-9]{4}(?:-[0-9]{2}){3}:[0-9]{2}:[0-9]{2}\.[0-9]{3}\.[0-9]{3})"
)
_HEX, _DECIMAL = "(?<mask>0x[0-9a-fA-F]{1,16})", "(?<mask>[0-9]{1,20})"
_MESSAGES = (
    rf"callback, type:[A-Za-z_ ]+\((?<type>[0-9])\), switch:{_HEX}, switchHi:0x[0-9a-fA-F]+"
    r"(?:.*devNums:(?<device_count>[0-9]{1,4}), dev:(?<device>[0-9]{1,4}),)?",
    rf"Handle OM2 profiling command, type=(?<type>[0-9]), prof_switch={_DECIMAL}, "
    r"(?:.*dev_num=(?<device_count>[0-9]{1,4}))?",
    rf"Prof start success, module={_DECIMAL}",
    rf"ProfDataTypeConfigHandle dataTypeConfig:{_HEX}",
    rf"Received dataTypeConfig {_HEX} by Profiling AscendCL API",
)
"""Several components log each command. The message that says the most comes first."""


@dataclass
class _Period:
    process_id: int | None
    device_id: int | None
    device_count: int | None
    mask: int
    start: datetime | None = None
    end: datetime | None = None
    ended_by: str | None = None


class CommandReader(Reader):
    SIGN = (
        r"\), switch:0x[0-9a-fA-F]+, switchHi:0x|Handle OM2 profiling command, type=[0-9]"
        r"|Prof start success, module=[0-9]|ProfDataTypeConfigHandle dataTypeConfig:0x[0-9a-fA-F]"
        r"|Received dataTypeConfig 0x[0-9a-fA-F]+ by Profiling"
    )

    def __init__(self, decoded: Decoded) -> None:
        super().__init__(decoded)
        self._commands: list[pl.DataFrame] = []

    def read(self, lines: pl.DataFrame) -> None:
        lines = lines.filter(TEXT.str.contains(self.SIGN))
        lines = lines.with_columns(TEXT.str.extract_groups(_PREFIX).struct.unnest())
        for rank, message in enumerate(_MESSAGES):
            self._commands.append(matching(lines, message).drop("text").with_columns(rank=rank))

    def finish(self) -> None:
        if not self._commands:
            return
        commands = pl.concat(self._commands, how="diagonal").with_columns(
            pl.col("process", "device", "device_count").cast(pl.Int64),
            pl.col("type").cast(pl.Int64).fill_null(_STARTS[0]),
            pl.col("time")
            .str.replace(r"\.([0-9]+)$", "$1")
            .str.to_datetime("%Y-%m-%d-%H:%M:%S%.f", strict=False),
        )
        is_best = pl.col("rank") == pl.col("rank").min().over("process", "type")
        periods = _periods(commands.filter(is_best).sort("line"))
        if periods:
            rows = [row for each in enumerate(periods, 1) for row in _rows(*each)]
            self.decoded.write("switches", switch_table(rows))


def _periods(commands: pl.DataFrame) -> list[_Period]:
    periods: list[_Period] = []
    running: list[_Period] = []
    columns = ("process", "device", "device_count", "mask", "type", "time")
    for process, device, device_count, digits, kind, time in commands.select(columns).rows():
        mask = int(digits, 16 if digits.startswith("0x") else 10)
        if mask >= 2**64:
            continue
        if device == _HOST_DEVICE or not device_count:
            device = None
        period = _Period(process, device, device_count, mask, start=time)
        own = [each for each in running if each.process_id == process]
        if _ENDINGS.get(kind) != "finalize":
            own = [each for each in own if device in (None, each.device_id)]
        same = [each for each in own if each.mask == mask]
        if kind in _STARTS and not any(each.device_id == device for each in same):
            periods.append(period)
            running.append(period)
        elif kind in _ENDINGS:
            ended = same or own
            if mask and not any(each.process_id == process for each in periods):
                period.start = None  # The log begins while it is recording.
                periods.append(period)
                ended = [period]
            for each in ended:
                each.end, each.ended_by = time, _ENDINGS[kind]
            running = [each for each in running if not each.ended_by]
    return periods


def _rows(number: int, period: _Period) -> list[dict[str, object]]:
    start, end = period.start, period.end
    return switch_rows(
        states_of(period.mask),
        period=number,
        process_id=period.process_id,
        device_id=period.device_id,
        device_count=period.device_count,
        mask=period.mask,
        local_start=start and start.isoformat(" ", "microseconds"),
        local_end=end and end.isoformat(" ", "microseconds"),
        duration_ns=(end - start) // timedelta(microseconds=1) * 1000 if start and end else None,
        ended_by=period.ended_by,
    )
