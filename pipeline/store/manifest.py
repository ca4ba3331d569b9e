"""capture.json: what a stored capture is, which files it has, and what it was made from."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipeline.errors import PipelineError

FORMAT_VERSION = 1
MANIFEST = "capture.json"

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

    @property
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
        return [self.folder / name for name in self.files if table_of(name) == table]

    def save(self) -> None:
        content = {"format_version": FORMAT_VERSION} | vars(self)
        del content["folder"]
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

    def damaged_files(self, *, reads_contents: bool) -> list[Path]:
        def is_sound(path: Path, size: int, digest: str) -> bool:
            if not path.is_file() or path.stat().st_size != size:
                return False
            return not reads_contents or digest_of([path]) == digest

        paths = {self.folder / name: recorded for name, recorded in self.files.items()}
        return [path for path, recorded in paths.items() if not is_sound(path, *recorded)]


def table_of(file_name: str) -> str:
    return file_name.rpartition("-")[0]


def require_known_version(version: int, path: Path) -> None:
    if version > FORMAT_VERSION:
        raise PipelineError(
            f"{path} has store format {version}, from a newer release; this one reads format "
            f"{FORMAT_VERSION}. Upgrade pipeline, or use another --store."
        )


def digest_of(paths: Iterable[Path], limit: int | None = None) -> str:
    """A hash of the files' bytes, or of the first `limit` bytes of each."""
    import xxhash

    digest, buffer = xxhash.xxh3_128(), memoryview(bytearray(1 << 18))
    for path in paths:
        left = path.stat().st_size if limit is None else limit
        with path.open("rb", buffering=0) as file:
            while size := file.readinto(buffer[:left]):
                digest.update(buffer[:size])
                left -= size
    return digest.hexdigest()
