"""Where rows go, and in which format."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple
from uuid import uuid4

from pipeline.errors import PipelineError, UsageError

if TYPE_CHECKING:
    import polars as pl

FORMATS = ("table", "csv", "json", "markdown", "parquet")
STDOUT = "-"
_SUFFIXES = {".md": "markdown", ".htm": "html"} | {f".{each}": each for each in (*FORMATS, "html")}


class Destination(NamedTuple):
    format: str
    output: Path | None
    """None if the rows are only returned, as when the Python API is given no `output`."""

    @staticmethod
    def of(
        format: str | None,
        output: str | os.PathLike[str] | None,
        formats: tuple[str, ...] = FORMATS,
    ) -> "Destination":
        """Without a format, the output's suffix chooses it. The output `-` is stdout."""
        path = None if output is None else Path(output)
        format = format or _SUFFIXES.get(path.suffix.lower() if path else "", "table")
        if format not in formats:
            raise UsageError(
                f"There is no format '{format}' here. Choose from: {', '.join(formats)}."
            )
        if str(path) == STDOUT and sys.stdout is None:
            raise UsageError("Standard output is closed. Name a file with --output.")
        if format == "parquet" and str(path) == STDOUT and sys.stdout.isatty():
            raise UsageError("Parquet is binary. Name a file with --output.")
        return Destination(format, path)

    @property
    def is_for_people(self) -> bool:
        return self.format in ("table", "markdown")

    @property
    def is_stdout(self) -> bool:
        return str(self.output) == STDOUT

    def write(
        self, rows: "pl.DataFrame", *, is_exact: bool = False, most_rows: int | None = None
    ) -> None:
        """`is_exact` keeps nanoseconds as they are in the forms for people too."""
        if self.output is None:
            return
        if self.is_for_people:
            self.write_text(self.as_text(rows, is_exact=is_exact, most_rows=most_rows))
            return
        from pipeline.output.data import WRITERS

        with written(self.output) as file:
            WRITERS[self.format](rows, file)

    def as_text(
        self, rows: "pl.DataFrame", *, is_exact: bool = False, most_rows: int | None = None
    ) -> str:
        from pipeline.output.text import as_text

        return as_text(rows, self.format, is_exact, most_rows, self.terminal_width)

    def write_text(self, text: str) -> None:
        if self.output is not None:
            with written(self.output) as file:
                file.write(text.encode(errors="replace"))

    @property
    def terminal_width(self) -> int | None:
        is_terminal = self.is_stdout and sys.stdout.isatty()
        return (os.get_terminal_size().columns or None) if is_terminal else None


@contextmanager
def written(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is complete."""
    if str(path) == STDOUT:
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with replacing(path) as draft, draft.open("wb") as file:
        yield file


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name to write to, which becomes `path` on success. Devices and pipes are used as is."""
    is_special = path.exists() and not path.is_file()
    target = path if is_special else path.resolve()
    draft = target if is_special else target.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        if not is_special:
            draft.replace(target)
    except OSError as error:
        raise PipelineError(f"{path} cannot be written: {error.strerror or error}.") from error
    finally:
        if not is_special and draft.parent.is_dir():
            draft.unlink(missing_ok=True)
