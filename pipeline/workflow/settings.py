"""The workflow file. All of it is checked before anything is done."""

import difflib
import os
import re
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.errors import PipelineError, UsageError
from pipeline.ingestion.filing import DEFAULT_WORKLOAD
from pipeline.nightly.check import smallest_change
from pipeline.quantities import duration_ns, size_bytes
from pipeline.query.catalog import files_in

MOST_CHARACTERS = 1_000_000
REPORT_SUFFIXES = (".txt", ".md", ".csv", ".json", ".parquet", ".html")


@dataclass(frozen=True)
class Workflow:
    """Its fields are the keys of the file, without their sections."""

    file: Path
    runs: tuple[str, ...]
    workload: str = DEFAULT_WORKLOAD
    store: str | None = None
    ready_file: str | None = None
    strict: bool = False
    memory_limit: str | None = None
    scheduler: str | None = None
    folder: str = "reports"
    files: tuple[str, ...] = ()
    min_change: float | None = None
    max_age: str | None = None
    keep: int | None = None
    older_than: str | None = None

    def path(self, given: str) -> Path:
        """Paths start at the workflow file, since a timer's working folder is seldom known."""
        return self.file.parent / os.path.expanduser(given)  # noqa: PTH111 - never raises


def _text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise UsageError("It must be text in quotes, and not empty.")
    if any(character < " " for character in value):
        raise UsageError("It has a control character. Write paths with /, since \\ is an escape.")
    return value


def _texts(value: object) -> tuple[str, ...]:
    return tuple(map(_text, value if isinstance(value, list) else [value]))


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise UsageError("It must be true or false, without quotes.")
    return value


def _count(value: object) -> int:
    if type(value) is not int or value < 0:
        raise UsageError("It must be a whole number, 0 or more, without quotes.")
    return value


def _share(value: object) -> float:
    return smallest_change(str(value))


def _parsed_by(parse: Callable[[str], object]) -> Callable[[object], str]:
    def checked(value: object) -> str:
        parse(str(value))
        return str(value)

    return checked


def _report_files(value: object) -> tuple[str, ...]:
    reports = files_in("reports")
    for file in _texts(value):
        name, suffix = os.path.splitext(file)  # noqa: PTH122 - keeps a folder, to refuse it
        if name.replace("_", "-") not in reports:
            raise UsageError(f"There is no report '{name}'. Choose from: {', '.join(reports)}.")
        if suffix not in REPORT_SUFFIXES:
            raise UsageError(f"'{file}' must end in one of: {', '.join(REPORT_SUFFIXES)}.")
    return _texts(value)


KEYS: dict[str, Callable[[object], object]] = {
    "workload": _text,
    "store": _text,
    "ingest.runs": _texts,
    "ingest.ready_file": _text,
    "ingest.strict": _flag,
    "ingest.memory_limit": _parsed_by(size_bytes),
    "ingest.scheduler": _text,
    "reports.folder": _text,
    "reports.files": _report_files,
    "check.min_change": _share,
    "check.max_age": _parsed_by(duration_ns),
    "prune.keep": _count,
    "prune.older_than": _parsed_by(duration_ns),
}
_SECTIONS = {key.partition(".")[0] for key in KEYS if "." in key}
_BY_FIELD = {key.rpartition(".")[2]: key for key in KEYS}


def read_workflow(path: Path) -> Workflow:
    values: dict[str, Any] = {}
    for key, value in _entries(_parse(path)):
        if key not in KEYS:
            raise UsageError(f"{path}: there is no key '{key}'. {_advice(key)}")
        try:
            values[key.rpartition(".")[2]] = KEYS[key](value)
        except UsageError as error:
            raise UsageError(f"{path}: the key '{key}' is wrong. {error}") from error
    if not values.get("runs"):
        raise UsageError(
            f"{path}: the key 'ingest.runs' is missing. Under [ingest], say where the nights "
            'are, such as: runs = "captures/*"'
        )
    return Workflow(path.absolute(), **values)


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MOST_CHARACTERS + 1)
    except OSError as error:
        raise PipelineError(f"{path} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from error
    if len(text) > MOST_CHARACTERS:
        raise UsageError(f"{path} has over {MOST_CHARACTERS:,} characters, so it is no workflow.")
    return text


def _parse(path: Path) -> dict[str, Any]:
    text = _read(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        number = re.search(r"at line (\d+)", str(error))
        # Its repr spells out what cannot be seen, such as a no-break space.
        line = " in " + repr(text.split("\n")[int(number[1]) - 1][:100]) if number else ""
        raise UsageError(
            f"{path} is not valid TOML: {error}{line}. Text goes in straight quotes, and paths "
            "are written with /."
        ) from error


def _entries(document: dict[str, Any]) -> Iterator[tuple[str, object]]:
    for name, value in document.items():
        if isinstance(value, dict) and (value or name in _SECTIONS):
            yield from ((f"{name}.{key}", each) for key, each in value.items())
        else:
            yield name, value


def _advice(key: str) -> str:
    if key in _SECTIONS:
        return f"Write it once, as the section [{key}]."
    for field in difflib.get_close_matches(key.rpartition(".")[2].lower(), _BY_FIELD, n=1):
        section = _BY_FIELD[field].rpartition(".")[0]
        place = f"under [{section}]" if section else "above the first section"
        return f"Did you mean '{field}', {place}?"
    return f"The keys are: {', '.join(KEYS)}."
