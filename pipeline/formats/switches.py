"""The bits of CANN's profSwitch mask: their names, and how to turn each on."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl


class Switch(NamedTuple):
    name: str
    provides: str | None = None
    option: str | None = None
    """The msprof option that turns it on."""
    key: str | None = None
    """Its key in sample.json."""


SWITCHES = {
    0: Switch("ACL_API", "ACL calls", "--ascendcl=on", "acl"),
    1: Switch("TASK_TIME", "op types, shapes or block counts", "--task-time=l1"),
    2: Switch("AICORE_METRICS", "AI Core counters", "--aic-metrics=GROUP", "ai_core_metrics"),
    3: Switch("AICPU", "AI CPU details", "--aicpu=on", "aicpuTrace"),
    4: Switch("L2CACHE", "L2 cache counters", "--l2=on", "l2CacheTaskProfiling"),
    5: Switch("HCCL_TRACE", "communication details", "--hccl=on", "hcclTrace"),
    6: Switch("TRAINING_TRACE", "step trace", "--task-time=l0", "ts_keypoint"),
    7: Switch("MSPROFTX", "user marks or ranges", "--msproftx=on", "msproftx"),
    8: Switch("RUNTIME_API", "runtime calls", "--runtime-api=on", "runtimeApi"),
    9: Switch("GE_API_L0", "main GE host phases", "--ge-api=l0", "geApi"),
    10: Switch("TASK_TSFW", "scheduler firmware data", "--task-tsfw=on", "taskTsfw"),
    11: Switch("TASK_TIME_L0", "task times or op names", "--task-time=l0"),
    12: Switch("TASK_MEMORY", "op memory", "--task-memory=on", "taskMemory"),
    13: Switch("TASK_TIME_L2", "op attributes", "--task-time=l2"),
    15: Switch("TASK_TIME_L3", "level 3 details", "--task-time=l3"),
    24: Switch("GE_API_L1", "detailed GE host phases", "--ge-api=l1"),
    35: Switch("AICORE_SHAPE", "shapes at level 0", "--aicore-shape=on", "aicoreShape"),
} | {
    bit: Switch(name)
    for bit, name in {
        14: "OP_ATTR", 16: "CPU", 17: "HARDWARE_MEMORY", 18: "IO", 19: "INTER_CONNECTION",
        20: "DVPP", 21: "SYS_AICORE_SAMPLE", 22: "AIVECTORCORE_SAMPLE", 23: "INSTR",
        25: "PURE_CPU", 26: "RUNTIME_TRACE", 27: "SCHEDULE_TIMELINE", 28: "SCHEDULE_TRACE",
        29: "AIVECTORCORE_METRICS", 30: "SUBTASK_TIME", 31: "OP_DETAIL", 32: "OP_TIMESTAMP",
        33: "OP", 34: "API_STATS", 62: "AICPU_MODEL", 63: "MODEL_LOAD",
    }.items()
}  # fmt: skip

LEVEL_BITS = (11, 1, 13, 15)
"""The bit that each level adds to those below it."""

States = dict[int, bool | None]
"""Whether each bit was on; None if the capture does not say."""


def states_of(mask: int) -> States:
    return {bit: bool(mask >> bit & 1) for bit in range(64)}


def switch_rows(
    states: States, switches: Mapping[int, Switch] = SWITCHES, **period: object
) -> list[dict[str, object]]:
    """One period's rows: each switch that was on, and each that a user could have turned on."""
    level = max((level for level, bit in enumerate(LEVEL_BITS) if states.get(bit)), default=None)
    rows = []
    for bit in range(64):
        name, provides, option, _ = switches.get(bit, Switch(f"BIT_{bit}"))
        if option or states.get(bit):
            switch = {"bit": bit, "name": name, "provides": provides, "option": option}
            rows.append(period | switch | {"level": level, "is_on": states.get(bit)})
    return rows


def switch_table(rows: list[dict[str, object]]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema_overrides={"mask": pl.UInt64}, infer_schema_length=None)
