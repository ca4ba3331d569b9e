"""A folder that holds one export, and nothing left over from an earlier one."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pipeline.errors import PipelineError
from pipeline.messages import log
from pipeline.output.rows import replacing
from pipeline.store.manifest import Manifest

_LONGEST_NAME = 60
"""In characters, of up to four bytes each; a name may have 255 bytes."""


class ExportFolder:
    """A hidden record lists the files written here, so that only those are ever removed."""

    def __init__(self, path: Path, kind: str) -> None:
        if path.exists() and not path.is_dir():
            raise PipelineError(f"{path} is a file. `export {kind}` needs a folder as --output.")
        self.path = path
        self.written: list[Path] = []
        self._record = path / f".pipeline-{kind}.json"
        self._earlier: dict[str, list[int]] = {}
        with suppress(OSError, ValueError, TypeError):
            self._earlier = dict(json.loads(self._record.read_bytes()))

    @contextmanager
    def file(self, relative: Path) -> Iterator[Path]:
        """A name to write to. The file appears when it is complete."""
        with replacing(self.path / relative) as draft:
            yield draft
        self.written.append(self.path / relative)

    def finish(self, patterns: Iterable[str]) -> None:
        """Remove what only the earlier export wrote. Warn of other files that match `patterns`."""
        written = set(self.written)
        others = {path for each in patterns for path in self.path.glob(each)} - written
        stale = {path for path in others if self._earlier.get(self._name(path)) == _stamp(path)}
        for path in sorted(stale):
            path.unlink()
            for parent in path.relative_to(self.path).parents[:-1]:
                with suppress(OSError):
                    (self.path / parent).rmdir()
        if stale:
            log.info(f"Files of the earlier export that were removed: {len(stale)}.")
        if foreign := sorted(map(self._name, others - stale)):
            more = f" and {len(foreign) - 3} more" if len(foreign) > 3 else ""
            log.warning(
                f"{self.path} also holds {', '.join(foreign[:3])}{more}, "
                "which this export did not write."
            )
        with replacing(self._record) as draft:
            draft.write_text(json.dumps({self._name(path): _stamp(path) for path in self.written}))

    def _name(self, path: Path) -> str:
        return path.relative_to(self.path).as_posix()


def _stamp(path: Path) -> list[int]:
    status = path.lstat()
    return [status.st_size, status.st_mtime_ns]


def folder_names(captures: Sequence[Manifest]) -> list[str]:
    """Each capture's own name, made safe, and with its id if another has that name too."""
    names = [
        re.sub(r"[^\w.\- ]|^\.|^$", "_", each.capture["name"])[:_LONGEST_NAME] for each in captures
    ]
    folded = [name.casefold() for name in names]
    return [
        name if folded.count(name.casefold()) == 1 else f"{name}_{capture.capture_id[:8]}"
        for name, capture in zip(names, captures, strict=True)
    ]
