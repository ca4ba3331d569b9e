"""A capture read from end to end: first the host, which names things, then each device."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import polars as pl

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.prefetch import prefetched
from pipeline.decoded import Decoded, Facts
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.details.copies import read_copy_calls
from pipeline.formats.msprof.details.fusions import write_fusions
from pipeline.formats.msprof.details.memory import write_memory
from pipeline.formats.msprof.device import scheduler
from pipeline.formats.msprof.host import tracks
from pipeline.formats.msprof.host.calls import model_loads
from pipeline.formats.msprof.host.dictionaries import Dictionaries
from pipeline.formats.msprof.host.framework import (
    read_profiler_steps,
    report_unread_framework_files,
)
from pipeline.formats.msprof.host.header import HostFiles
from pipeline.formats.msprof.host.tensors import TensorLists
from pipeline.formats.msprof.join.api_calls import api_call_rows
from pipeline.formats.msprof.join.device import NO_DEVICE_DATA, read_device, write_device
from pipeline.formats.msprof.join.iterations import add_iterations
from pipeline.formats.msprof.join.kinds import describe_kinds
from pipeline.formats.msprof.join.launches import Launches
from pipeline.formats.msprof.join.models import write_models
from pipeline.formats.msprof.join.stamps import stamp_marks, stamp_rows
from pipeline.formats.msprof.join.threads import host_parts
from pipeline.formats.msprof.metadata import Device, Metadata, read_metadata
from pipeline.formats.msprof.slices import DataFolder
from pipeline.formats.msprof.switches import read_switches

NO_HOST_DATA = Finding(
    "no_host_data",
    "error",
    "host/data has no records, so no task can be named",
    "Copy the capture again, with its host folder. With torch_npu, keep the raw data.",
)


def decode(folder: Path, decoded: Decoded) -> None:
    metadata = read_metadata(folder, decoded.findings)
    decoded.facts = Facts(
        metadata.chip.name,
        metadata.rank,
        metadata.level,
        metadata.process_id,
        metadata.cann_version,
        metadata.start_ns,
        metadata.end_ns,
    )
    host_folder = DataFolder(
        folder / "host", decoded.findings, reads_ahead=not decoded.budget.spills
    )
    host = HostFiles(host_folder, metadata.plausible_ticks)
    decoded.findings.add(NO_HOST_DATA, host.folder.is_empty())
    is_expanded = bool(tracks.read_is_expanded(host))
    with ThreadPoolExecutor(1) as thread:
        # The devices' files are read while the host's are.
        read = partial(read_device, is_expanded, metadata.chip, decoded)
        devices = thread.map(read, metadata.devices)
        context = Context(metadata, host, Dictionaries(host.folder, decoded.findings), decoded)
        _write_settings(context)
        launches, kinds, loads = _read_host(context)
    for missing in launches.device_ids - {device.id for device in metadata.devices}:
        decoded.findings.add(NO_DEVICE_DATA, 1, f"device_{missing}")
    copy_calls = read_copy_calls(context)
    marks = []
    for track, logs in devices:
        write_device(track, logs, launches, kinds, copy_calls, is_expanded, context)
        if len(marked := track.step_marks(metadata.chip)):
            step_marks = marked.frame()
            lacks_ops = host.folder.has_damage() or track.folder.has_damage(besides=scheduler.KIND)
            add_iterations(step_marks, context, track.device, lacks_ops)
            marks.append(stamp_marks(step_marks, track.device))
        track.folder.report_unread()
        decoded.end_stage()

    write_models(kinds, loads, context)
    write_fusions(loads, context)
    write_memory(context)
    decoded.stamps = stamp_rows(marks, context)
    decoded.host_steps = read_profiler_steps(folder, metadata)
    host.folder.report_unread()
    report_unread_framework_files(folder, decoded.findings)


def _write_settings(context: Context) -> None:
    metadata, write = context.metadata, context.decoded.write
    write("strings", context.names.table())
    write("switches", read_switches(metadata))
    write("devices", pl.DataFrame([_device_row(each, metadata) for each in metadata.devices]))


def _read_host(context: Context) -> tuple[Launches, pl.DataFrame, Arrays]:
    """Store the calls and operators. Return the launches, their kinds, and the model loads."""
    tensors = TensorLists()
    launches = Launches(context, tensors)
    loads = []
    for part in prefetched(host_parts(context, tensors, launches.flips)):
        context.decoded.write("api_calls", partial(api_call_rows, part.calls, part.forest, context))
        loads.append(model_loads(part.calls))
        launches.add(part)
        context.decoded.budget.require_room_for(launches.numbers.count)
    del part
    context.decoded.end_stage()
    kinds, operators = describe_kinds(launches.numbers.kinds(), tensors, context)
    context.decoded.set_operators(operators)
    return launches, kinds, concat(loads)


def _device_row(device: Device, metadata: Metadata) -> dict[str, object]:
    is_counting = device.sample.text("ai_core_profiling") == "on"
    return {
        "device_id": device.id,
        "platform": metadata.platform,
        "counter_hertz": device.clock.hertz,
        "core_mhz": float(device.hardware.number("aic_frequency") or 0) or None,
        "cube_cores": device.hardware.integer("ai_core_num"),
        "vector_cores": device.hardware.integer("aiv_num"),
        "clock_skew_ns": device.skew_ns,
        "cube_metrics": (is_counting and device.sample.text("ai_core_metrics")) or None,
        "vector_metrics": (is_counting and device.sample.text("aiv_metrics")) or None,
    }
