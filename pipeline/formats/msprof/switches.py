"""What sample.json says was being recorded.

The collector in Ascend/msprof writes the mask. The one in CANN's runtime writes a key per feature.
"""

import polars as pl

from pipeline.formats.msprof.metadata import Metadata
from pipeline.formats.msprof.settings import Settings
from pipeline.formats.switches import (
    LEVEL_BITS,
    SWITCHES,
    States,
    Switch,
    states_of,
    switch_rows,
    switch_table,
)

_GE_API_L1, _MSPROFTX = 24, 7
_SYSTEM_SWITCHES = (
    "SYSTEM_USAGE", "PROCESS_USAGE", "CPU", "HARDWARE_MEMORY", "IO", "INTER_CONNECTION", "DVPP",
    "SYS_AICORE_SAMPLE", "AIVECTORCORE_SAMPLE",
)  # fmt: skip
_MASK_SWITCHES = SWITCHES | {bit: Switch(name) for bit, name in enumerate(_SYSTEM_SWITCHES, 32)}
"""In a mask from sample.json, bits 32 to 40 have these meanings instead."""


def read_switches(metadata: Metadata) -> pl.DataFrame:
    """The `switches` table: one period, on each device."""
    sample = metadata.sample
    number = sample.number("dataTypeConfig")
    mask = int(number) if number is not None and 0 < number < 2**64 else None
    states = _states_by_key(sample, metadata.level) if mask is None else states_of(mask)
    if sample.text("msproftx") == "on":
        states[_MSPROFTX] = True
    device_ids: list[int | None] = [device.id for device in metadata.devices]
    return switch_table(
        [
            row
            for device_id in device_ids or [None]
            for row in switch_rows(
                states,
                SWITCHES if mask is None else _MASK_SWITCHES,
                period=1,
                process_id=metadata.process_id,
                device_id=device_id,
                device_count=len(device_ids),
                mask=mask,
                start_ns=metadata.start_ns,
                duration_ns=metadata.end_ns and metadata.end_ns - metadata.start_ns,
                ended_by=metadata.end_ns and "stop",
            )
        ]
    )


def _states_by_key(sample: Settings, level: int | None) -> States:
    states: States = {}
    # When a program starts profiling through ACL, most keys keep their defaults whatever it asks.
    if sample.text("profMode") != "aclapi":
        for bit, switch in SWITCHES.items():
            if switch.key and switch.key in sample.values:
                states[bit] = sample.text(switch.key) not in ("", "off")
        if "geApi" in sample.values:
            states[_GE_API_L1] = sample.text("geApi") == "l1"
    if level is not None:
        states |= {bit: rank <= level for rank, bit in enumerate(LEVEL_BITS)}
    return states
