"""Opening a store and listing what it holds."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from pipeline.errors import PipelineError
from pipeline.store.manifest import (
    MANIFEST,
    DamagedStoreError,
    Manifest,
    require_known_version,
)

MARKER = "store.json"
DEFAULT_STORE = "trace-store"
StorePath = str | os.PathLike[str] | None

_CAPTURE_FOLDER = re.compile(r"([0-9a-f]{16})\.([0-9]+)")


def real_path(path: str | os.PathLike[str]) -> Path:
    """Unlike Path's methods, this raises nothing for a loop of links or an unknown ~user."""
    return Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111


class Store(NamedTuple):
    root: Path

    @staticmethod
    def at(path: StorePath) -> "Store":
        """The store that the argument, PIPELINE_STORE or the default names. It need not exist."""
        chosen = path or os.environ.get("PIPELINE_STORE") or DEFAULT_STORE
        store = Store(real_path(chosen))
        if store.exists():
            store._check_version()
        return store

    @staticmethod
    def existing(path: StorePath) -> "Store":
        store = Store.at(path)
        if not store.exists():
            raise PipelineError(
                f"There is no store at {store.root}. Run `pipeline ingest PATH` first, "
                "or name the store with --store."
            )
        return store

    @property
    def captures(self) -> Path:
        return self.root / "captures"

    @property
    def staging(self) -> Path:
        return self.root / "staging"

    def exists(self) -> bool:
        return (self.root / MARKER).is_file()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Puts a failure to write, such as a full disk, into words."""
        try:
            yield
        except OSError as error:
            raise PipelineError(self.unwritable(error)) from error

    def unwritable(self, error: OSError) -> str:
        return (
            f"The store {self.root} cannot be written: {error.strerror or error}. What it holds "
            "is whole. Free some space or choose another --store, and run this again."
        )

    def generations(self, prefix: str = "") -> dict[str, list[Path]]:
        """The folders of each capture whose id begins with `prefix`, the current one last."""
        names = (name for name in self._listing() if name.startswith(prefix))
        matches = filter(None, map(_CAPTURE_FOLDER.fullmatch, names))
        found: dict[str, list[Path]] = {}
        captures = self.captures
        for match in sorted(matches, key=lambda each: (each[1], int(each[2]))):
            found.setdefault(match[1], []).append(captures / match[0])
        return found

    def folders_of(self, capture_id: str) -> list[Path]:
        return self.generations(capture_id).get(capture_id, [])

    def current(self, capture_id: str) -> Manifest:
        """The latest generation of a capture that is in the store."""
        return self._load(capture_id, self.folders_of(capture_id)[-1])

    def manifests(self, *, skips_damaged: bool = False) -> list[Manifest]:
        """The current generation of every capture."""
        manifests = []
        for capture_id, (*_, folder) in self.generations().items():
            try:
                manifests.append(self._load(capture_id, folder))
            except DamagedStoreError:
                if not skips_damaged:
                    raise
        return manifests

    def _listing(self) -> set[str]:
        """A listing made while a capture is replaced can miss both its folders, so two are made."""
        if not self.captures.is_dir():
            return set()
        return {*os.listdir(self.captures), *os.listdir(self.captures)}

    def _load(self, capture_id: str, folder: Path) -> Manifest:
        try:
            return Manifest.load(folder)
        except FileNotFoundError:
            current = [folder, *self.folders_of(capture_id)][-1]
        if current == folder:
            raise DamagedStoreError(
                f"{folder / MANIFEST} is missing. Ingest its capture again, or delete the folder."
            )
        return self._load(capture_id, current)  # It was replaced since the listing.

    def _check_version(self) -> None:
        marker = self.root / MARKER
        try:
            require_known_version(json.loads(marker.read_bytes())["format_version"], marker)
        except (ValueError, LookupError, TypeError) as error:
            raise DamagedStoreError(
                f"{marker} is damaged. Delete it and ingest any capture; all others are kept."
            ) from error
