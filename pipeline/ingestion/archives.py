"""Unpacking tar and zip files: plain files only, within limits, and only into one folder."""

import gzip
import os
import shutil
import stat
import tarfile
import time
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from pipeline.errors import PipelineError
from pipeline.formats.msprof.directory import EXPORT_FOLDERS
from pipeline.messages import log
from pipeline.quantities import counted

SUFFIXES = (".tar.gz", ".tgz", ".tar", ".zip")
MOST_MEMBERS = 250_000
"""A capture has about 100 files."""
MOST_EXPANSION, EXPANSION_ALLOWANCE = 500, 256 << 20
"""Captures shrink to between a fifth and a fiftieth."""
MOST_NESTING = 3
"""A CI service wraps a job's tar file in a zip file, which makes 2."""
MOST_FOLDER_DEPTH = 64

_BLOCK_BYTES = 1 << 20
_BY_HAND = "If it is a real one, unpack it and ingest the folder."


def is_archive(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def without_suffix(name: str) -> str:
    suffix = next((each for each in SUFFIXES if name.lower().endswith(each)), "")
    return name[: len(name) - len(suffix)] or name


@dataclass
class Allowance:
    """What an archive, together with the archives in it, may still unpack."""

    bytes: int
    members: int = MOST_MEMBERS

    @staticmethod
    def of(archive_bytes: int) -> "Allowance":
        return Allowance(EXPANSION_ALLOWANCE + MOST_EXPANSION * archive_bytes)

    def spend(self, archive: Path, size: int = 0, members: int = 0) -> None:
        self.bytes -= size
        self.members -= members
        if self.members < 0:
            raise PipelineError(f"{archive} has over {MOST_MEMBERS:,} members. {_BY_HAND}")
        if self.bytes < 0:
            raise PipelineError(
                f"{archive} unpacks to over {MOST_EXPANSION} times its size. {_BY_HAND}"
            )


class _Member(NamedTuple):
    name: str
    is_folder: bool
    modified: float
    open: Callable[[], Any] | None
    """None for a symbolic link, a device or a pipe."""
    same_as: str | None = None
    """For a hard link, the earlier member that has its bytes."""


def unpack(archive: Path, folder: Path, allowance: Allowance) -> None:
    """Raises PipelineError unless the whole archive is sound: half a capture can look complete."""
    members = _zip_members if archive.name.lower().endswith(".zip") else _tar_members
    passed_over = []
    try:
        for member in members(archive, allowance):
            if not _write(member, folder, archive):
                passed_over.append(member.name)
    except RuntimeError as error:
        raise PipelineError(
            f"{archive} is encrypted, or packed by an unknown method. Unpack it first."
        ) from error
    except Exception as error:
        # Each decompressor has errors of its own. Only those of the system have a number.
        if isinstance(error, PipelineError) or getattr(error, "errno", None):
            raise
        raise PipelineError(
            f"{archive} is cut short or damaged ({error}), so none of it is used. Copy it again."
        ) from error
    if passed_over:
        log.warning(
            f"{archive.name}: {counted(len(passed_over), 'member')} not unpacked, such as "
            f"{passed_over[0]}. Links and special files are left out; `tar -h` follows links."
        )


def _write(member: _Member, folder: Path, archive: Path) -> bool:
    """False for a member that is neither a file nor a folder."""
    parts = _safe_parts(member.name, archive)
    # macOS adds a file of attributes for each real one.
    if not parts or parts[0] == "__MACOSX" or parts[-1].startswith("._"):
        return True
    if member.open is None and not member.is_folder:
        return False
    target = folder.joinpath(*parts)
    (target if member.is_folder else target.parent).mkdir(parents=True, exist_ok=True)
    if member.open is None or member.is_folder or not EXPORT_FOLDERS.isdisjoint(parts):
        return True
    target.unlink(missing_ok=True)
    if member.same_as is not None:
        original = folder.joinpath(*_safe_parts(member.same_as, archive))
        if original.is_file():
            target.hardlink_to(original)
        return original.is_file()
    with member.open() as source, target.open("wb") as file:
        shutil.copyfileobj(source, file, _BLOCK_BYTES)
    # Dumps and logs are ordered by their file's time.
    os.utime(target, (min(max(member.modified, 0), 2**32),) * 2)
    return True


def _safe_parts(name: str, archive: Path) -> list[str]:
    """Like tar, this drops a leading slash. Some Windows tools write backslashes."""
    parts = [part for part in name.replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts:
        raise PipelineError(
            f"{archive} has a member that leads out of its folder, {name}, so none of it is used. "
            "Pack it again from a folder above the captures."
        )
    if len(parts) > MOST_FOLDER_DEPTH:
        raise PipelineError(f"{archive} has folders over {MOST_FOLDER_DEPTH} deep. {_BY_HAND}")
    return parts


def _zip_members(archive: Path, allowance: Allowance) -> Iterator[_Member]:
    with zipfile.ZipFile(archive) as packed:
        entries = packed.infolist()
        allowance.spend(archive, sum(each.file_size for each in entries), len(entries))
        for each in entries:
            is_link = stat.S_ISLNK(each.external_attr >> 16)
            yield _Member(
                each.filename,
                is_folder=each.filename.endswith(("/", "\\")),
                modified=time.mktime((*each.date_time, 0, 0, -1)),
                open=None if is_link else partial(packed.open, each),
            )


def _tar_members(archive: Path, allowance: Allowance) -> Iterator[_Member]:
    with archive.open("rb") as file:
        is_gzip = file.peek(2).startswith(b"\x1f\x8b")  # Browsers unzip without renaming.
        unzipped = cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_gzip else file
        stream = _TarStream(unzipped, partial(allowance.spend, archive))
        with tarfile.open(fileobj=cast(IO[bytes], stream), mode="r:") as packed:
            for each in packed:
                allowance.spend(archive, abs(each.size), members=1)
                has_bytes = each.isfile() or each.islnk()
                opener = partial(packed.extractfile, each) if has_bytes else None
                same_as = each.linkname if each.islnk() else None
                yield _Member(each.name, each.isdir(), each.mtime, opener, same_as)
        stream.require_end()


class _TarStream:
    """Checks what tarfile does not: it takes a cut or damaged header for the end of the archive,
    and reads a header of any length into memory."""

    def __init__(self, file: IO[bytes], spend: Callable[[int], None]) -> None:
        self._file, self._spend = file, spend
        self.seek, self.tell = file.seek, file.tell
        self._last = b""

    def read(self, size: int) -> bytes:
        if not 0 <= size <= 2 * _BLOCK_BYTES:
            raise tarfile.ReadError("a header is too long")
        self._last = self._file.read(size)
        return self._last

    def seekable(self) -> bool:
        return True

    def require_end(self) -> None:
        """Only zeros may follow. Reading them all also makes gzip test its checksum."""
        if self._last != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it has no end mark")
        while rest := self.read(_BLOCK_BYTES):
            self._spend(len(rest))
            if rest.strip(b"\0"):
                raise tarfile.ReadError("data follows its end mark")
