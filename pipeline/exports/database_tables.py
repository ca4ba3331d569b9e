"""The tables of msprof's database, schema 1.2.0. Columns come from the views in sql/exports."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pipeline.formats.msprof.host.hccl import TASK_ENUMS
from pipeline.formats.msprof.host.header import LEVEL_NAMES
from pipeline.formats.msprof.host.stamps import KINDS

SCHEMA_VERSION = {"": "1.2.0", "_MAJOR": "1", "_MINOR": "2", "_MICRO": "0"}
KEY, TEXT, NUMERIC = "INTEGER PRIMARY KEY", "TEXT", "NUMERIC"
INVALID = 65535
OVERLAP_TYPES = ("COMPUTE", "COMMUNICATION", "COMM_NOT_OVERLAP_COMP", "FREE")

_UNUSABLE = {255: "RESERVED", 65534: "N/A", INVALID: "INVALID_TYPE"}
ENUMS: dict[str, Mapping[int, str]] = {
    "ENUM_API_TYPE": LEVEL_NAMES,
    "ENUM_MSTX_EVENT_TYPE": dict(enumerate(KINDS)),
    "ENUM_OVERLAP_ANALYSIS_TYPE": dict(enumerate(OVERLAP_TYPES)),
    **{f"ENUM_HCCL_{name.upper()}": names | _UNUSABLE for name, names in TASK_ENUMS.items()},
}


@dataclass(frozen=True)
class DbTable:
    view: str
    declared: Mapping[str, str] = field(default_factory=dict)
    """The type of each column that is no plain INTEGER. Other text becomes an id in STRING_IDS."""
    enums: Mapping[str, str] = field(default_factory=dict)
    """The columns whose text becomes an id in one of ENUMS instead."""


DB_TABLES = {
    "SESSION_TIME_INFO": DbTable("export_db_session"),
    "NPU_INFO": DbTable("export_db_npus", {"name": TEXT}),
    "RANK_DEVICE_MAP": DbTable("export_db_ranks"),
    "HOST_INFO": DbTable("export_db_host", {"hostUid": TEXT, "hostName": TEXT}),
    "TASK": DbTable("export_db_tasks"),
    "COMPUTE_TASK_INFO": DbTable("export_db_compute_tasks", {"globalTaskId": KEY}),
    "COMMUNICATION_SCHEDULE_TASK_INFO": DbTable("export_db_schedule_tasks", {"globalTaskId": KEY}),
    "COMMUNICATION_OP": DbTable(
        "export_db_communication_ops",
        {"opId": KEY, "count": NUMERIC},
        {"dataType": "ENUM_HCCL_DATA_TYPE"},
    ),
    "COMMUNICATION_TASK_INFO": DbTable(
        "export_db_communication_tasks",
        {"bandwidth": NUMERIC},
        {
            "rdmaType": "ENUM_HCCL_RDMA_TYPE",
            "transportType": "ENUM_HCCL_TRANSPORT_TYPE",
            "dataType": "ENUM_HCCL_DATA_TYPE",
            "linkType": "ENUM_HCCL_LINK_TYPE",
        },
    ),
    "CANN_API": DbTable("export_db_calls", {"connectionId": KEY}, {"type": "ENUM_API_TYPE"}),
    "MSTX_EVENTS": DbTable("export_db_stamps", enums={"eventType": "ENUM_MSTX_EVENT_TYPE"}),
    "STEP_TIME": DbTable("export_db_steps"),
}
INDEXES = {
    "TaskIndex": "TASK (startNs, globalTaskId)",
    "CommunicationTaskIndex": "COMMUNICATION_TASK_INFO (globalTaskId)",
}
