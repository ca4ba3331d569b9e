"""`<dump>.meta.json`: what the recorder knew and the dump's bytes do not say."""

import json
from dataclasses import dataclass
from pathlib import Path

from pipeline.diagnostics import Finding, Findings

UNFINISHED_RECORDING = Finding(
    "unfinished_recording",
    "warning",
    "The recorder did not finish, so the last records may be missing",
    "Ingest the dump again once the program has left the recorder's `with` block.",
)
UNREADABLE_RECORDING = Finding(
    "unreadable_recording",
    "warning",
    "The dump's .meta.json cannot be read, so its device is unknown and times are the device's",
    "Copy that file again, or delete it.",
)


@dataclass(frozen=True)
class Recording:
    device_id: int | None = None
    mode: str | None = None
    """model, graph or op."""
    start_ns: int | None = None
    end_ns: int | None = None
    clock_offset_ns: int = 0
    """Unix time less device time; 0 leaves times on the device's clock."""


def read_recording(path: Path, findings: Findings) -> Recording:
    if not path.exists():
        return Recording()
    try:
        values = json.loads(path.read_bytes())
        if not isinstance(values, dict):
            raise ValueError("it is not a JSON object")
        recording = Recording(
            _integer(values, "device_id", range(2**31)),
            str(values.get("mode")),
            _integer(values, "started_unix_ns", range(2**62)),
            _integer(values, "ended_unix_ns", range(2**62)),
            _integer(values, "clock_offset_ns", range(-(2**61), 2**61)) or 0,
        )
    except (OSError, ValueError, RecursionError) as error:
        findings.add(UNREADABLE_RECORDING, 1, str(error))
        return Recording()
    findings.add(UNFINISHED_RECORDING, recording.start_ns is not None and not recording.end_ns)
    return recording


def _integer(values: dict[str, object], key: str, possible: range) -> int | None:
    value = values.get(key)
    if value is None or (isinstance(value, int) and value in possible):
        return value
    raise ValueError(f"{key} is not a whole number in range")
