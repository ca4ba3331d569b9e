"""Discovery inside archives, which are unpacked into a temporary folder of the store."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from pipeline.errors import PipelineError
from pipeline.ingestion.archives import MOST_NESTING, Allowance, unpack
from pipeline.ingestion.discover import Discovery, Source, discover, printable
from pipeline.store.folder import Store
from pipeline.store.staging import create, workspace

_BATCH_BYTES = 4_000_000_000
"""Enough to keep the cores busy, while a year of archives need not fit on the disk at once."""


class Unpacker:
    """The store's file system has room for captures, and every worker of a cluster sees it."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._stack = ExitStack()
        self._folder: Path | None = None
        self._bytes = 0

    @property
    def is_full(self) -> bool:
        return self._bytes > _BATCH_BYTES

    def close(self) -> None:
        """Delete what was unpacked. It can be used again afterwards."""
        self._stack.close()
        self._folder, self._bytes = None, 0

    def discover(self, archive: Source) -> Discovery:
        allowance = Allowance.of(archive.size)
        allowed = allowance.bytes
        found = self._discover(archive, allowance, depth=1)
        self._bytes += allowed - allowance.bytes
        return found

    def _discover(self, archive: Source, allowance: Allowance, depth: int) -> Discovery:
        try:
            folder = self._unpack(archive, allowance, depth)
        except PipelineError as error:
            return Discovery(problems={archive.shown_path: archive.shown(str(error))})

        def shown(text: str) -> str:
            return text.replace(printable(str(folder)), archive.shown_path)

        inside = discover(folder)
        found = Discovery(
            [replace(each, shown_path=shown(each.shown_path)) for each in inside.sources],
            problems={shown(path): shown(why) for path, why in inside.problems.items()},
            exports=list(map(shown, inside.exports)),
        )
        for nested in inside.archives:
            renamed = replace(nested, shown_path=shown(nested.shown_path))
            found.extend(self._discover(renamed, allowance, depth + 1))
        return found

    def _unpack(self, archive: Source, allowance: Allowance, depth: int) -> Path:
        if depth > MOST_NESTING:
            raise PipelineError(
                f"{archive.path} is nested over {MOST_NESTING} archives deep. Unpack it first."
            )
        if self._folder is None:
            with self._store.writing():
                create(self._store)
                self._folder = self._stack.enter_context(workspace(self._store))
        folder = self._folder / uuid4().hex
        try:
            folder.mkdir()
            unpack(archive.path, folder, allowance)
        except OSError as error:
            raise PipelineError(
                f"{archive.path} cannot be unpacked into {self._store.staging}: "
                f"{error.strerror or error}. Check the file, and the space that is free there."
            ) from error
        return folder
