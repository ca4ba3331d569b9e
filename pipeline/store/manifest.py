"""capture.json: what a stored capture is, which files it has, and what it was made from."""

import json
import os
import shlex
import sys
from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from pipeline.concatenation import Concatenation
from pipeline.errors import PipelineError

FORMAT_VERSION = 1
MANIFEST = "capture.json"
_BLOCK_BYTES = 1 << 22

Row = dict[str, Any]


class DamagedStoreError(PipelineError):
    pass


@dataclass(frozen=True)
class Manifest:
    folder: Path
    rows: dict[str, list[Row]]
    """The tables that are kept here rather than in Parquet, without their capture_id."""
    files: dict[str, tuple[int, str]]
    """The size and the digest of each Parquet file."""
    input_stamp: str
    """From the input's names, sizes and times: if it is the same, nothing needs to be read."""
    input_digest: str
    """From the input's bytes."""
    input_head: tuple[int, str]
    """For a dump or log, its size and its own digest: by these it is known when it has grown."""

    @cached_property
    def capture_id(self) -> str:
        return self.folder.name.partition(".")[0]

    @property
    def store_root(self) -> Path:
        return self.folder.parents[1]

    @property
    def generation(self) -> int:
        return int(self.folder.suffix[1:])

    @property
    def capture(self) -> Row:
        """Its row of `captures`."""
        return self.rows["captures"][0]

    def paths(self, table: str) -> list[Path]:
        return [self.folder / name for name in self.file_names(table)]

    def file_names(self, table: str) -> list[str]:
        prefix = f"{table}-"
        return [name for name in self.files if name.startswith(prefix)]

    def save(self) -> None:
        saved = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        content = {"format_version": FORMAT_VERSION} | saved
        (self.folder / MANIFEST).write_text(json.dumps(content))

    @staticmethod
    def load(folder: Path) -> "Manifest":
        """Raises FileNotFoundError if the folder has just been replaced."""
        path = folder / MANIFEST
        try:
            content = json.loads(path.read_bytes())
            require_known_version(content.pop("format_version"), path)
            manifest = Manifest(folder, **content)
            _ = manifest.capture["run"], manifest.files.items()
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise DamagedStoreError(
                f"{path} is damaged. Ingest its capture again, or delete the folder {folder}."
            ) from error
        return manifest

    def damaged_files(self, *, reads_contents: bool, table: str | None = None) -> list[str]:
        """Paths are text here, since a year of captures has a hundred thousand files."""
        names = self.files if table is None else self.file_names(table)
        paths = ((f"{self.folder}/{name}", *self.files[name]) for name in names)
        return [
            path
            for path, size, digest in paths
            if not _is_sound(path, size, digest if reads_contents else None)
        ]

    def require_sound(self, table: str | None = None) -> None:
        if damaged := self.damaged_files(reads_contents=True, table=table):
            places = shlex.join([self.capture["path"], "--store", str(self.store_root)])
            raise DamagedStoreError(
                f"{damaged[0]} is damaged or missing. Repair it with "
                f"`pipeline ingest --force {places}`, or delete the folder {self.folder}."
            )


def _is_sound(path: str, size: int, digest: str | None) -> bool:
    try:
        has_size = os.stat(path).st_size == size  # noqa: PTH116
        return has_size and (digest is None or digest_of([path], size) == digest)
    except FileNotFoundError:
        return False


def table_of(file_name: str) -> str:
    return file_name.rpartition("-")[0]


def require_known_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise PipelineError(
            f"{path} has store format {version}, from a newer release; this one reads format "
            f"{FORMAT_VERSION}. Upgrade pipeline, or use another --store."
        )


def digest_of(paths: Iterable[str | Path], limit: int | None = None) -> str:
    """A hash of the files' bytes, or of the first `limit` of them."""
    import xxhash

    digest, fill = xxhash.xxh3_128(), Concatenation(paths).fill
    left = sys.maxsize if limit is None else limit
    buffer = memoryview(bytearray(min(left, _BLOCK_BYTES)))
    while count := fill(buffer[:left]):
        digest.update(buffer[:count])
        left -= count
    return digest.hexdigest()
