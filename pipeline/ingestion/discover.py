"""The discover stage: captures found by their contents, anywhere under a path."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.formats.msprof import directory as msprof
from pipeline.store.folder import MARKER

SIDECAR_SUFFIXES = (".names.csv", ".meta.json")


@dataclass(frozen=True)
class Source:
    """A capture's folder, or a file that may turn out to be a capture."""

    path: Path
    is_folder: bool
    files: tuple[str, ...]
    size: int
    stamp: str
    """Changes whenever the source moves, or a file's name, size or time does."""
    modified_ns: int
    shown_path: str
    """What the user knows it by."""

    @staticmethod
    def of(path: Path, is_folder: bool) -> "Source":
        if is_folder:
            files = [f"{path}/{name}" for name in msprof.input_files(path)]
        else:
            sidecars = (f"{path}{suffix}" for suffix in SIDECAR_SUFFIXES)
            files = [str(path), *filter(os.path.isfile, sidecars)]
        stats = [os.stat(name) for name in files]  # noqa: PTH116 - a third of the time of Path.stat
        marks = [
            (name, stat.st_size, stat.st_mtime_ns) for name, stat in zip(files, stats, strict=True)
        ]
        return Source(
            path,
            is_folder,
            tuple(files),
            size=sum(stat.st_size for stat in stats),
            stamp=hashlib.sha256(ascii(marks).encode()).hexdigest()[:32],
            modified_ns=stats[0].st_mtime_ns if stats else 0,
            shown_path=printable(str(path)),
        )


@dataclass
class Discovery:
    sources: list[Source] = field(default_factory=list)
    problems: dict[Path, str] = field(default_factory=dict)
    """Why a path, which should have been or held a capture, cannot be used."""
    exports: list[Path] = field(default_factory=list)
    """Folders with the vendor's results but no raw data."""


def printable(name: str) -> str:
    """A file name as valid text, whatever bytes it has."""
    return os.fsencode(name).decode(errors="replace")


def discover(root: Path) -> Discovery:
    found = Discovery()
    try:
        if not root.exists():
            found.problems[root] = f"{root} does not exist. Check the path."
        elif root.is_dir():
            start = root.parent if msprof.is_part_of_capture(root) else root
            _walk(start, found, set())
        elif root.is_file():
            found.sources.append(Source.of(root, is_folder=False))
        else:
            found.problems[root] = (
                f"{root} is neither a file nor a folder. Save it to a file first."
            )
    except OSError as error:
        found.problems[root] = _unreadable(error)
    return found


def _walk(top: Path, found: Discovery, seen: set[Path]) -> None:
    """Symbolic links are followed, but no folder is visited twice."""
    waiting = [top]
    while waiting:
        folder = waiting.pop()
        if folder in seen:
            continue
        seen.add(folder)
        try:
            waiting += reversed(list(_visit(folder, found)))
        except OSError as error:
            found.problems[folder] = _unreadable(error)


def _visit(folder: Path, found: Discovery) -> Iterator[Path]:
    """Note what a folder is or holds, and yield the folders in it that need a visit."""
    with os.scandir(folder) as listing:
        entries = sorted(listing, key=lambda entry: entry.name)
    folders = {entry.name: entry for entry in entries if entry.is_dir()}
    files = [entry.name for entry in entries if entry.is_file()]
    if MARKER in files and "captures" in folders:
        return
    if msprof.is_old_layout(folder, folders, files):
        found.problems[folder] = (
            f"{folder} has the old JOB layout of CANN 6 and before, whose records differ. "
            "Collect it again with CANN 7 or later, or read it with the msprof of its day."
        )
        return
    if msprof.is_capture(folder, folders):
        source = Source.of(folder, is_folder=True)
        if any(".slice_" in name for name in source.files) or not msprof.has_exports(
            folders, files
        ):
            found.sources.append(source)
        else:
            found.problems[folder] = no_raw_data(folder)
        return
    if msprof.has_exports(folders, files):
        found.exports.append(folder)
    passed_over = msprof.EXPORT_FOLDERS | {".git"}
    if msprof.is_wrapper(files):
        passed_over |= msprof.WRAPPER_FOLDERS
    else:
        dumps = (name for name in files if not name.endswith(SIDECAR_SUFFIXES))
        found.sources += [Source.of(folder / name, is_folder=False) for name in dumps]
    for name, entry in folders.items():
        if name not in passed_over:
            yield (folder / name).resolve() if entry.is_symlink() else folder / name


def no_raw_data(folder: Path) -> str:
    return (
        f"{folder} has the vendor's exported results but no raw data. Ingest a PROF_* folder that "
        "still has host/data and device_N/data, or collect it again and keep them."
    )


def _unreadable(error: OSError) -> str:
    return f"{error.filename} cannot be read: {error.strerror}. Check that it is there, and your access to it."
