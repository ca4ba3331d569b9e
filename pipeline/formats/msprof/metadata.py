"""The JSON and text files beside the data: chip, level, rank and clocks.

They also hold host names, addresses and command lines. Only the values named here leave them.
"""

import re
from pathlib import Path
from typing import NamedTuple

from pipeline.clock import NS_PER_SECOND, Clock
from pipeline.diagnostics import Finding, Findings
from pipeline.errors import PipelineError
from pipeline.formats.msprof.chips import CHIPS, UNIQUE_IDS_DRIVER, Chip
from pipeline.formats.msprof.directory import device_folders, wrapper_info_file
from pipeline.formats.msprof.settings import COPY_AGAIN, Settings

INTERRUPTED = Finding(
    "interrupted",
    "warning",
    "Profiling did not end cleanly, so the last records may be missing",
    "Ingest it again once it is complete, or let the program stop profiling before it exits.",
)
UNUSABLE_DEVICE = Finding(
    "unusable_device",
    "error",
    "A device was left out because its metadata cannot be read",
    "Copy the capture again.",
)
BORROWED_HOST_CLOCK = Finding(
    "borrowed_host_clock",
    "warning",
    "host/host_start.log is unreadable, so host times rest on a device's copy and may be 5 µs off",
    "Copy the capture again.",
)

_LONGEST_CAPTURE_NS = 30 * 86_400 * NS_PER_SECOND
_EARLY_DEVICE_RECORDS_NS = 60 * NS_PER_SECOND


class Device(NamedTuple):
    id: int
    folder: Path
    clock: Clock
    skew_ns: int
    """The device's epoch offset less the host's. They are sampled apart, so they differ."""
    plausible_ticks: range
    hardware: Settings
    sample: Settings


class Metadata(NamedTuple):
    platform: int
    chip: Chip
    has_unique_ids: bool
    level: int | None
    rank: int | None
    process_id: int | None
    cann_version: str | None
    start_ns: int
    end_ns: int | None
    clock: Clock
    monotonic_clock: Clock
    plausible_ticks: range
    sample: Settings
    devices: list[Device]


def read_metadata(folder: Path, findings: Findings) -> Metadata:
    host = folder / "host"
    info = Settings.from_json(host / "info.json")
    sample = Settings.from_json(host / "sample.json")
    start = Settings.from_json(host / "start_info")
    platform = info.required("platform_version")
    if platform not in CHIPS:
        known = ", ".join(f"{number} ({chip.name})" for number, chip in CHIPS.items())
        raise PipelineError(
            f"{info.path} names an unknown chip, platform_version {platform}. Known: {known}. "
            "Use the vendor's msprof for this capture."
        )
    start_ns = _start_ns(start)
    clock = _host_clock(folder, info, start, findings)
    devices = []
    for device_id, device_folder in device_folders(folder).items():
        try:
            devices.append(_read_device(device_id, device_folder, clock, _epoch_offset(start)))
        except PipelineError as error:
            findings.add(UNUSABLE_DEVICE, 1, str(error))
    level = re.fullmatch(r"l(?:evel)?(\d)", sample.text("prof_level", "profLevel"))
    wrapper_rank, wrapper_version = _read_wrapper(folder)
    rank = info.integer("rank_id") if wrapper_rank is None else wrapper_rank
    return Metadata(
        platform=platform,
        chip=CHIPS[platform],
        has_unique_ids=CHIPS[platform].logs_flips
        and (info.integer("drvVersion") or 0) >= UNIQUE_IDS_DRIVER,
        level=int(level[1]) if level else None,
        rank=rank if rank is not None and 0 <= rank < 2**31 else None,
        process_id=info.integer("pid"),
        cann_version=info.text("cannVersion") or wrapper_version,
        start_ns=start_ns,
        end_ns=_end_ns(host / "end_info", findings),
        clock=clock,
        monotonic_clock=Clock(NS_PER_SECOND, anchor_ns=_epoch_offset(start)),
        # Models are often loaded long before profiling starts, so the host has no lower bound.
        plausible_ticks=range(1, clock.tick_at(start_ns + _LONGEST_CAPTURE_NS)),
        sample=sample,
        devices=devices,
    )


def _start_ns(start: Settings) -> int:
    start_ns = start.required("collectionTimeBegin") * 1000
    if not 0 <= start_ns < 2**62:
        raise PipelineError(f"{start.path} has an impossible collectionTimeBegin. {COPY_AGAIN}")
    return start_ns


def _epoch_offset(start: Settings) -> int:
    return _start_ns(start) - start.required("clockMonotonicRaw")


def _end_ns(path: Path, findings: Findings) -> int | None:
    try:
        return min(Settings.from_json(path).required("collectionTimeEnd") * 1000, 2**62)
    except PipelineError:
        findings.add(INTERRUPTED, 1, "no usable host/end_info")
        return None


def _host_clock(folder: Path, info: Settings, start: Settings, findings: Findings) -> Clock:
    hertz = info.first_of("CPU").hertz("Frequency")
    if hertz in (0, NS_PER_SECOND):
        return Clock(NS_PER_SECOND, anchor_ns=_epoch_offset(start))
    own = folder / "host" / "host_start.log"
    for path in (own, *sorted(folder.glob("device_*/host_start.log.*[0-9]"))):
        try:
            log = Settings.from_log(path)
            tick, monotonic_ns = log.required("cntvct"), log.required("clock_monotonic_raw")
        except PipelineError:
            continue
        findings.add(BORROWED_HOST_CLOCK, path != own)
        return Clock(hertz, tick, _epoch_offset(start) + monotonic_ns)
    raise PipelineError(f"{own} is missing or damaged, so ticks have no time. {COPY_AGAIN}")


def _read_device(device_id: int, folder: Path, host_clock: Clock, host_offset: int) -> Device:
    hardware = Settings.from_json(folder / f"info.json.{device_id}").first_of("DeviceInfo")
    start = Settings.from_json(folder / f"start_info.{device_id}")
    host_side = Settings.from_log(folder / f"host_start.log.{device_id}")
    device_side = Settings.from_log(folder / f"dev_start.log.{device_id}")
    if not (hertz := hardware.hertz("hwts_frequency")):
        raise PipelineError(f"{hardware.path} has no hwts_frequency")
    half_trip_ns = round((host_side.integer("cntvct_diff") or 0) * NS_PER_SECOND / host_clock.hertz)
    anchor_ns = _epoch_offset(start) + host_side.required("clock_monotonic_raw") + half_trip_ns
    clock = Clock(hertz, device_side.required("cntvct"), anchor_ns)
    start_ns = _start_ns(start)
    return Device(
        id=device_id,
        folder=folder,
        clock=clock,
        skew_ns=_epoch_offset(start) - host_offset,
        plausible_ticks=range(
            max(1, clock.tick_at(start_ns - _EARLY_DEVICE_RECORDS_NS)),
            clock.tick_at(start_ns + _LONGEST_CAPTURE_NS),
        ),
        hardware=hardware,
        sample=Settings.from_json(folder / "sample.json"),
    )


def _read_wrapper(folder: Path) -> tuple[int | None, str | None]:
    """The rank and CANN version from the torch_npu folder around the capture, if it has one."""
    path = wrapper_info_file(folder)
    if path is None:
        return None, None
    named_rank = re.fullmatch(r"profiler_info_(\d+)\.json", path.name)
    try:
        version = Settings.from_json(path).text("cann_version")
    except PipelineError:
        version = ""  # No timing depends on this file.
    return (int(named_rank[1]) if named_rank else None), version or None
