"""An output folder that gets a whole export or none of it, and keeps the user's own files."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.errors import PipelineError
from pipeline.messages import log
from pipeline.store.manifest import Manifest

_LONGEST_NAME = 58
"""In characters, of up to four bytes each; a name may have 255 bytes."""


class ExportFolder:
    """A hidden record lists the files written here. Only those are ever replaced or removed."""

    def __init__(self, path: Path, kind: str) -> None:
        if path.exists() and not path.is_dir():
            raise PipelineError(f"{path} is a file. `export {kind}` needs a folder as --output.")
        self.path = path
        self.files: list[Path] = []
        self._record = f".pipeline-{kind}.json"

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder to write to. Its files move into place once all are complete."""
        missing = [each for each in (self.path, *self.path.parents) if not each.exists()]
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with TemporaryDirectory(prefix=".draft-", dir=self.path) as draft:
                yield Path(draft)
                self._publish(Path(draft))
        except OSError as error:
            raise PipelineError(
                f"{self.path} cannot be written: {error.strerror or error}."
            ) from error
        finally:
            _remove_empty(missing)

    def _publish(self, draft: Path) -> None:
        earlier = self._earlier()
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        stamps = {path.relative_to(draft).as_posix(): _stamp(path) for path in files}
        for name in stamps:
            if name not in earlier and os.path.lexists(self.path / name):
                raise PipelineError(
                    f"{self.path / name} is in the way, and is not from an earlier export. "
                    "Move it, or choose another --output."
                )
        self._remove_stale({name: earlier[name] for name in earlier.keys() - stamps.keys()})
        for name in stamps:
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / self._record).write_text(json.dumps(stamps))
        for name in (self._record, *stamps):
            (draft / name).replace(self.path / name)
        self.files = [self.path / name for name in stamps]

    def _earlier(self) -> dict[str, list[int]]:
        with suppress(OSError, ValueError, TypeError):
            record = dict(json.loads((self.path / self._record).read_bytes()))
            return {name: stamp for name, stamp in record.items() if self._holds(name)}
        return {}

    def _holds(self, name: str) -> bool:
        path = self.path / name
        return path.is_file() and path.resolve().is_relative_to(self.path.resolve())

    def _remove_stale(self, stamps: dict[str, list[int]]) -> None:
        """Left beside the new files, those of an earlier export would pass for part of it."""
        for name, stamp in sorted(stamps.items()):
            if _stamp(self.path / name) == stamp:
                (self.path / name).unlink()
                _remove_empty([self.path / each for each in Path(name).parents[:-1]])
            else:
                log.warning(
                    f"{self.path / name} is from an earlier export. It was edited, so it stays."
                )


def _remove_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()


def _stamp(path: Path) -> list[int]:
    status = path.lstat()
    return [status.st_size, status.st_mtime_ns]


def folder_names(captures: Sequence[Manifest], prefix: str = "") -> list[str]:
    """Each capture's own name, made safe, and with its id if another has that name too."""
    safe = (re.sub(r"[^\w.\- ]|^\.|^$", "_", each.capture["name"]) for each in captures)
    names = [prefix + name.removeprefix(prefix)[:_LONGEST_NAME] for name in safe]
    folded = [name.casefold() for name in names]
    return [
        name if folded.count(name.casefold()) == 1 else f"{name}_{capture.capture_id[:8]}"
        for name, capture in zip(names, captures, strict=True)
    ]
