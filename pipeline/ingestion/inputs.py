"""A PATH given to `ingest`."""

import os
from dataclasses import dataclass
from pathlib import Path

from pipeline.ingestion.archives import without_suffix
from pipeline.ingestion.discover import no_raw_data, printable
from pipeline.store.folder import MARKER, real_path

InputPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Input:
    root: Path
    name: str
    """The default name of its run."""
    is_optional: bool = False
    """Whether it may hold nothing, as a stray file that a pattern matched does."""

    @staticmethod
    def of(path: InputPath) -> "Input":
        name = Path(os.path.abspath(path)).name  # noqa: PTH100 - keeps a link's name
        return Input(real_path(path), printable(without_suffix(name) or "root"))

    def covers(self, shown_path: str) -> bool:
        """A path into an archive asks for only a part of what is found there."""
        if self.root.exists():
            return True
        root, found = Path(printable(str(self.root))), Path(shown_path)
        return found.is_relative_to(root) or root.is_relative_to(found)

    def why_empty(self, exports: list[str]) -> str:
        root = self.root
        wanted = "an msprof PROF_* folder, a subscription dump, or a log with profiler output"
        if exports:
            return no_raw_data(exports[0])
        if not root.is_dir():
            return f"{root} has nothing that pipeline reads. Give it {wanted}."
        if (root / MARKER).exists():
            return f"{root} is a store, not an input. Name it with --store."
        cause = "holds no capture" if any(root.iterdir()) else "is empty, so it holds no capture"
        return f"{root} {cause}. Give it {wanted}, or a folder that has some."
