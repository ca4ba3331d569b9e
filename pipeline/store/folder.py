"""Opening a store and listing what it holds."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from pipeline.errors import PipelineError
from pipeline.store.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    DamagedStoreError,
    Manifest,
    require_known_version,
)

MARKER = "store.json"
DEFAULT_STORE = "trace-store"
StorePath = str | os.PathLike[str] | None

_CAPTURE_FOLDER = re.compile(r"([0-9a-f]{16})\.([0-9]+)")


@dataclass(frozen=True)
class Store:
    root: Path

    @staticmethod
    def at(path: StorePath) -> "Store":
        """The store that the argument, PIPELINE_STORE or the default names. It need not exist."""
        chosen = path or os.environ.get("PIPELINE_STORE") or DEFAULT_STORE
        store = Store(Path(chosen).expanduser().resolve())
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

    def create(self) -> None:
        for folder in (self.captures, self.staging):
            folder.mkdir(parents=True, exist_ok=True)
        if not self.exists():
            draft = self.staging / f"{uuid4().hex}.json"
            draft.write_text(json.dumps({"format_version": FORMAT_VERSION}))
            draft.replace(self.root / MARKER)

    def generations(self) -> dict[str, list[Path]]:
        """Each capture's folders, the current one last."""
        names = os.listdir(self.captures) if self.captures.is_dir() else []
        matches = filter(None, map(_CAPTURE_FOLDER.fullmatch, names))
        found: dict[str, list[Path]] = {}
        for match in sorted(matches, key=lambda each: (each[1], int(each[2]))):
            found.setdefault(match[1], []).append(self.captures / match[0])
        return found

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

    def _load(self, capture_id: str, folder: Path) -> Manifest:
        try:
            return Manifest.load(folder)
        except FileNotFoundError:
            current = self.generations().get(capture_id, [folder])[-1]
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
