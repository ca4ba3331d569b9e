"""What differs between chips, as data."""

from dataclasses import dataclass, replace
from typing import Literal

UNIQUE_IDS_DRIVER = 0x072211
"""From this driver on, devices log when a stream's task ids start over."""

_COMMON_TYPES = {
    0: "AI_CORE", 3: "PLACE_HOLDER_SQE", 6: "NOTIFY_RECORD_SQE", 7: "NOTIFY_WAIT_SQE",
    8: "WRITE_VALUE_SQE",
}  # fmt: skip
_BEFORE_950 = {1: "AI_CPU", 2: "AIV_SQE", 4: "EVENT_RECORD_SQE", 5: "EVENT_WAIT_SQE"}
_MEDIA_TYPES = {11: "SDMA_SQE", 12: "VPC_SQE", 13: "JPEGE_SQE", 14: "JPEGD_SQE"}
_HWTS_TYPES = _COMMON_TYPES | _BEFORE_950 | {9: "SDMA_SQE", 10: "MAX_SQE"}
_STARS_TYPES = _COMMON_TYPES | _BEFORE_950 | _MEDIA_TYPES | {
    9: "VQ6_SQE", 10: "TOF_SQE", 15: "DSA_SQE", 16: "ROCCE_SQE", 17: "PCIE_DMA_SQE",
    18: "HOST_CPU_SQE", 19: "CDQM_SQE", 20: "C_CORE_SQE",
}  # fmt: skip
_950_TYPES = _COMMON_TYPES | _MEDIA_TYPES | {
    1: "AIV_SQE", 2: "FUSION", 4: "AICPU_H", 5: "AICPU_D", 9: "UBDMA", 10: "ASYNCDMA",
    15: "CMO_SQE", 16: "CCU_SQE", 20: "CONDITION_SQE", 21: "END_SQE",
}  # fmt: skip
SUBTASK_TYPES = {
    0: "AIC", 1: "AIV", 3: "Notify Wait", 4: "Notify Record", 5: "Write Value", 6: "MIX_AIC",
    7: "MIX_AIV", 8: "SDMA", 9: "Data Context", 10: "Invalidate Data Context",
    11: "Writeback Data Context", 12: "AI_CPU", 13: "Load Context", 15: "DSA",
}  # fmt: skip


@dataclass(frozen=True)
class Chip:
    name: str
    task_log: Literal["stars", "stars_wide", "hwts", "timeline"]
    """The record that says when tasks start and end."""
    task_types: dict[int, str]
    """Names for the type in that record."""
    logs_flips: bool = True
    has_subtasks: bool = False
    """Whether a MIX kernel runs as a sub-task of an outer task."""
    has_wide_ids: bool = False
    """Whether task ids have 32 bits and are unique on the device, which then logs no stream."""
    state_timed_types: tuple[int, ...] = ()
    """Runtime task types that only the scheduler's state records time."""
    first_timed_state: int = 1
    """The state from which they are timed: 0 received, 1 started."""


_310P = Chip(
    "310P", "hwts", _HWTS_TYPES, state_timed_types=(12, 13, 72, 101, 116), first_timed_state=0
)
_310B = Chip("310B", "stars", _STARS_TYPES)
_950 = Chip("950", "stars_wide", _950_TYPES, logs_flips=False, has_wide_ids=True)

CHIPS: dict[int, Chip] = {
    0: Chip("310", "timeline", {}, logs_flips=False),
    1: Chip("910A", "hwts", {}, state_timed_types=(1,)),
    2: replace(_310P, name="platform 2", logs_flips=False),
    3: replace(_310P, name="platform 3"),
    4: _310P,
    5: Chip("910B", "stars", _STARS_TYPES, has_subtasks=True),
    7: _310B,
    8: replace(_310B, name="031"),
    11: replace(_310B, name="platform 11", logs_flips=False),
    15: _950,
    16: replace(_950, name="platform 16"),
}
"""By `platform_version` in info.json."""
