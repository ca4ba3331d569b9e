"""The values in a capture's metadata files. Reading them needs no data library."""

import json
import re
from decimal import Decimal
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.errors import PipelineError

COPY_AGAIN = "Copy the capture again, or collect it anew."


class Settings(NamedTuple):
    """One metadata file. A value that is needed but absent is an error that names the file."""

    path: Path
    values: dict[str, Any]

    @staticmethod
    def from_json(path: Path) -> "Settings":
        try:
            values = json.loads(_read(path))
        except (ValueError, RecursionError) as error:
            raise PipelineError(f"{path} is not valid JSON ({error}). {COPY_AGAIN}") from error
        if not isinstance(values, dict):
            raise PipelineError(f"{path} is not a JSON object. {COPY_AGAIN}")
        return Settings(path, values)

    @staticmethod
    def from_log(path: Path) -> "Settings":
        # A last line with no line end may have lost digits.
        lines = re.findall(r"(\w+): *(-?\d+) *\r?\n", _read(path).decode(errors="replace"))
        return Settings(path, dict(lines))

    def first_of(self, key: str) -> "Settings":
        match self.values.get(key):
            case [dict() as first, *_]:
                return Settings(self.path, first)
        return Settings(self.path, {})

    def text(self, *spellings: str) -> str:
        return next((str(self.values[key]) for key in spellings if self.values.get(key)), "")

    def number(self, key: str) -> Decimal | None:
        text = str(self.values.get(key, "")).strip()
        is_number = re.fullmatch(r"-?\d{1,20}(\.\d+)?", text, re.ASCII)
        return Decimal(text) if is_number else None

    def integer(self, key: str) -> int | None:
        number = self.number(key)
        return int(number) if number is not None and abs(number) < 2**62 else None

    def required(self, key: str) -> int:
        value = self.integer(key)
        if value is None:
            raise PipelineError(f"{self.path} has no number for {key}. {COPY_AGAIN}")
        return value

    def hertz(self, key: str) -> int:
        """A rate recorded in MHz; 0 if there is none that a counter could have."""
        rate = int((self.number(key) or 0) * 1_000_000)
        return rate if 1_000_000 <= rate <= 9_000_000_000 else 0


def identity(folder: Path) -> str:
    """What tells this recording from all others, and is known from its first moment."""
    start = Settings.from_json(folder / "host" / "start_info")
    info = Settings.from_json(folder / "host" / "info.json")
    begin = start.required("collectionTimeBegin"), start.required("clockMonotonicRaw")
    return f"{begin} {info.text('pid')} {info.integer('rank_id')}"


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise PipelineError(f"{path} cannot be read: {error.strerror}. {COPY_AGAIN}") from error
