"""The discover stage: captures found by their contents, anywhere under a path."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from pipeline.formats.msprof import directory as msprof
from pipeline.ingestion.archives import is_archive
from pipeline.store.folder import MARKER

SIDECAR_SUFFIXES = (".names.csv", ".meta.json")


@dataclass(frozen=True)
class Source:
    """A capture's folder, an archive, or a file that may turn out to be a capture."""

    path: Path
    is_folder: bool
    files: tuple[str, ...]
    size: int
    stamp: str
    """Changes whenever the source moves, or a file's name, size or time does."""
    modified_ns: int
    shown_path: str
    """What the user knows it by. For a member of an archive, a path that goes through it."""
    marker_bytes: int = 0
    """How much of its size is msproftx records."""

    @staticmethod
    def of(path: Path, is_folder: bool) -> "Source":
        text = str(path)
        if is_folder:
            files = [f"{text}/{name}" for name in msprof.input_files(path)]
        else:
            sidecars = (f"{text}{suffix}" for suffix in SIDECAR_SUFFIXES)
            files = [text, *filter(os.path.isfile, sidecars)]
        stats = list(map(os.stat, files))
        marks = files, [(stat.st_size, stat.st_mtime_ns) for stat in stats]
        return Source(
            path,
            is_folder,
            tuple(files),
            size=sum(stat.st_size for stat in stats),
            stamp=hashlib.sha256(ascii(marks).encode()).hexdigest()[:32],
            modified_ns=stats[0].st_mtime_ns if stats else 0,
            shown_path=printable(text),
            marker_bytes=sum(
                stat.st_size
                for name, stat in zip(files, stats, strict=True)
                if msprof.MARKER_FILE.search(name)
            ),
        )

    @property
    def has_records(self) -> bool:
        return not self.is_folder or any(".slice_" in name for name in self.files)

    def shown(self, message: str) -> str:
        """A message about this source, with the path that the user knows."""
        return printable(message.replace(str(self.path), self.shown_path))


@dataclass
class Discovery:
    sources: list[Source] = field(default_factory=list)
    archives: list[Source] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    """Why a path, which should have been or held a capture, cannot be used."""
    exports: list[str] = field(default_factory=list)
    """Folders with the vendor's results but no raw data."""

    def add_file(self, path: Path) -> None:
        with self.reading(path):
            kind = self.archives if is_archive(path.name) else self.sources
            kind.append(Source.of(path, is_folder=False))

    def add_problem(self, path: Path, problem: str) -> None:
        self.problems[printable(str(path))] = printable(problem)

    def extend(self, other: "Discovery") -> None:
        self.sources += other.sources
        self.problems |= other.problems
        self.exports += other.exports

    @contextmanager
    def reading(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.add_problem(path, unreadable(error, path))


def printable(name: str) -> str:
    """A file name as valid text, whatever bytes it has."""
    return os.fsencode(name).decode(errors="replace")


def discover(root: Path) -> Discovery:
    """`root` is a real path. If it leads into an archive, that archive is what is found."""
    found = Discovery()
    with found.reading(root):
        if root.is_dir():
            _walk(root.parent if msprof.is_part_of_capture(root) else root, found)
        elif root.is_file():
            found.add_file(root)
        elif root.exists():
            found.add_problem(
                root, f"{root} is neither a file nor a folder. Save it to a file first."
            )
        elif around := [each for each in root.parents if is_archive(each.name) and each.is_file()]:
            found.add_file(around[0])
        else:
            found.add_problem(root, f"{root} does not exist. Check the path.")
    return found


def _walk(top: Path, found: Discovery) -> None:
    """Symbolic links are followed, unless they lead back up. No folder is visited twice."""
    waiting, seen = [top], {*top.parents}
    while waiting:
        folder = waiting.pop()
        if folder not in seen:
            seen.add(folder)
            with found.reading(folder):
                waiting += reversed(list(_visit(folder, found)))


def _visit(folder: Path, found: Discovery) -> Iterator[Path]:
    """Note what a folder is or holds, and yield the folders in it that need a visit."""
    with os.scandir(folder) as listing:
        entries = sorted(filter(_leads_somewhere, listing), key=lambda entry: entry.name)
    folders = {entry.name: entry for entry in entries if entry.is_dir()}
    files = [entry.name for entry in entries if entry.is_file()]
    if MARKER in files and "captures" in folders:
        return
    if msprof.is_old_layout(folder, folders, files):
        found.add_problem(
            folder,
            f"{folder} has the old JOB layout of CANN 6 and before, whose records differ. "
            "Collect it again with CANN 7 or later, or read it with the msprof of its day.",
        )
        return
    has_exports = msprof.has_exports(folders, files)
    if msprof.is_capture(folder, folders):
        source = Source.of(folder, is_folder=True)
        if has_exports and not source.has_records:
            found.add_problem(folder, no_raw_data(str(folder)))
        else:
            found.sources.append(source)
        return
    if has_exports:
        found.exports.append(printable(str(folder)))
    passed_over = msprof.EXPORT_FOLDERS | {".git", "__MACOSX"}
    if msprof.is_wrapper(files):
        passed_over |= msprof.WRAPPER_FOLDERS
        files = list(filter(is_archive, files))
    for name in files:
        if not name.endswith(SIDECAR_SUFFIXES) and not name.startswith("._"):
            found.add_file(folder / name)
    for name, entry in folders.items():
        if name not in passed_over:
            yield (folder / name).resolve() if entry.is_symlink() else folder / name


def _leads_somewhere(entry: os.DirEntry[str]) -> bool:
    return not entry.is_symlink() or os.access(entry, os.F_OK)


def no_raw_data(folder: str) -> str:
    return (
        f"{folder} has the vendor's exported results but no raw data. Ingest a PROF_* folder that "
        "still has host/data and device_N/data, or collect it again and keep them."
    )


def unreadable(error: OSError, path: Path) -> str:
    return (
        f"{error.filename or path} cannot be read: {error.strerror}. "
        "Check that it is there, and your access to it."
    )
