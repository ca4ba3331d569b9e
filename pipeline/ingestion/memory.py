"""The memory limit: as the user types it, or taken from the machine."""

import os
import re
from contextlib import suppress
from pathlib import Path

from pipeline.errors import UsageError

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit_bytes(size: str | int | None) -> int:
    """2GB, 1.5G, 512MiB or a number of bytes. By default, half of the machine's or container's memory."""
    if size is None:
        return _machine_bytes() // 2
    match = re.fullmatch(r"(\d+\.?\d*) *(?:([kmgt])(i?))?b?", str(size).strip().lower(), re.ASCII)
    if not match or not float(match[1]):
        raise UsageError(f"'{size}' is not a memory size. Write it like 2GB or 512MiB.")
    unit: int = (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " ")
    return int(float(match[1]) * unit)


def _machine_bytes() -> int:
    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)
