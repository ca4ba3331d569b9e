"""The JSON and text files beside the data, and the clocks that they define."""

import json
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

from pipeline.synthetic.files import write_closed
from pipeline.synthetic.timeline import DEVICE_TICK_NS, HOST_TICK_NS
from pipeline.synthetic.workload import Workload

CORE_MHZ, CUBE_CORES, VECTOR_CORES = 1800, 24, 48

_UPTIME_NS = 86_400_000_000_000
_HOST_TICK_AT_START, _DEVICE_TICK_AT_START = 8_643_210_987_654, 4_319_876_543_210
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_HOST_DEVICE_ID = 64
_PIPE_UTILIZATION = {
    "ai_core_profiling": "on",
    "ai_core_profiling_mode": "task-based",
    "ai_core_metrics": "PipeUtilizationExct",
    "ai_core_profiling_events": "0x416,0x417,0x9,0x302,0xc,0x303,0x54,0x55",
    "aiv_profiling": "on",
    "aiv_profiling_mode": "task-based",
    "aiv_metrics": "PipeUtilization",
    "aiv_profiling_events": "0x8,0xa,0x9,0xb,0xc,0xd,0x54,0x55",
}


def host_ticks(ns: Any) -> Any:
    return ns // HOST_TICK_NS + _HOST_TICK_AT_START


def device_ticks(ns: Any) -> Any:
    return ns // DEVICE_TICK_NS + _DEVICE_TICK_AT_START


@dataclass(frozen=True)
class Process:
    """The profiled process of one rank."""

    workload: Workload
    rank_count: int

    @cached_property
    def id(self) -> int:
        """The process id is part of a capture's identity, so it follows from the whole workload."""
        return 1000 + zlib.crc32(repr(self).encode()) % 4_000_000

    @property
    def start(self) -> datetime:
        return self.workload.start.astimezone(UTC)

    @property
    def start_ns(self) -> int:
        return (self.start - _EPOCH) // timedelta(microseconds=1) * 1000

    @property
    def folder_name(self) -> str:
        return f"PROF_000001_{self.start.strftime('%Y%m%d%H%M%S%f')[:-3]}_{self.id:08}SYNTHETI"


def write_metadata(capture: Path, process: Process, duration_ns: int) -> None:
    device_id = process.workload.device_id
    for device, folder, suffix, title in (
        (None, capture / "host", "", "Host"),
        (device_id, capture / f"device_{device_id}", f".{device_id}", f"Device{device_id}"),
    ):
        documents = {
            f"info.json{suffix}": _info(process, device),
            "sample.json": _sample(process.workload, device),
            f"start_info{suffix}": _moment(process, "Begin", 0),
            f"end_info{suffix}": _moment(process, "End", duration_ns // 1000),
        }
        for name, document in documents.items():
            write_closed(folder / name, json.dumps(document, separators=(",", ":")))
        anchor = f"clock_monotonic_raw: {_UPTIME_NS}\ncntvct: "
        host_anchor = f"[{title}]\n{anchor}{_HOST_TICK_AT_START}\ncntvct_diff: 0\n"
        write_closed(folder / f"host_start.log{suffix}", host_anchor)
        if device is not None:
            write_closed(folder / f"dev_start.log{suffix}", f"{anchor}{_DEVICE_TICK_AT_START}\n")


def _moment(process: Process, edge: str, microseconds: int) -> dict[str, str]:
    blank = {f"collection{what}{end}": "" for what in ("Date", "Time") for end in ("Begin", "End")}
    date = process.start + timedelta(microseconds=microseconds)
    return blank | {
        "clockMonotonicRaw": str(_UPTIME_NS + microseconds * 1000),
        f"collectionDate{edge}": date.strftime("%Y-%m-%d %H:%M:%S.%f"),
        f"collectionTime{edge}": str(process.start_ns // 1000 + microseconds),
    }


def _info(process: Process, device: int | None) -> dict[str, Any]:
    hardware = {
        "id": device,
        "ai_core_num": CUBE_CORES,
        "aiv_num": VECTOR_CORES,
        "ai_cpu_core_num": 6,
        "aic_frequency": str(CORE_MHZ),
        "aiv_frequency": str(CORE_MHZ),
        "hwts_frequency": f"{1000 / DEVICE_TICK_NS:f}",
    }
    return {
        "CPU": [{"Frequency": f"{1000 / HOST_TICK_NS:f}", "Id": 0, "Name": "synthetic"}],
        "DeviceInfo": [] if device is None else [hardware],
        "devices": "" if device is None else str(device),
        "drvVersion": 467992,
        "hostUid": "1",
        "hostname": "synthetic",
        "hwtype": "aarch64",
        "jobInfo": "synthetic capture: no hardware produced it",
        "memoryTotal": 0,
        "netCard": [],
        "pid": str(process.id),
        "pid_name": "synthetic",
        "platform_version": "5",
        "rank_id": -1 if process.workload.rank is None else process.workload.rank,
        "version": "1.0",
    }


def _sample(workload: Workload, device: int | None) -> dict[str, Any]:
    device_id = str(_HOST_DEVICE_ID if device is None else device)
    return {
        "app": "synthetic",
        "devices": device_id,
        "job_id": device_id,
        "host_profiling": int(device is None),
        "profLevel": f"l{workload.level}",
        "msproftx": "on" if workload.stamp_depth or workload.mstx else "off",
        "aicore_sampling_interval": 10,
        "aiv_sampling_interval": 10,
        "llc_profiling": "read",
        "stars_acsq_task": "on",
        "ts_keypoint": "on",
    } | (_PIPE_UTILIZATION if workload.pmu else dict.fromkeys(_PIPE_UTILIZATION, ""))
