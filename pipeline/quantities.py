"""Sizes, ages and counts as people write them."""

import re

from pipeline.errors import UsageError

_SECONDS = {"hour": 3_600, "day": 86_400, "week": 7 * 86_400}


def size_bytes(size: str | int) -> int:
    """2GB, 1.5G, 512MiB or a number of bytes."""
    match = re.fullmatch(r"(\d+\.?\d*) *(?:([kmgt])(i?))?b?", str(size).strip().lower(), re.ASCII)
    if not match or not 0 < float(match[1]) < 1e18:
        raise UsageError(f"'{size}' is not a memory size. Write it like 2GB or 512MiB.")
    unit: int = (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " ")
    return int(float(match[1]) * unit)


def duration_ns(age: str) -> int:
    """36h, 30d, 2w or "30 days". There is no m, which some read as minutes and some as months."""
    if match := re.fullmatch(r"(\d{1,9}\.?\d*) *([a-z]+)", str(age).strip().lower(), re.ASCII):
        for unit, seconds in _SECONDS.items():
            if match[2] in (unit[0], unit, f"{unit}s"):
                return int(float(match[1]) * seconds * 1e9)
    raise UsageError(f"'{age}' is not an age in hours, days or weeks, such as 36h, 30d or 2w.")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
