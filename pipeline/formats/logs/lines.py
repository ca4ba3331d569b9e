"""A log as passages of whole lines, and what a reader of those lines looks like."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import polars as pl

from pipeline.decoded import Decoded
from pipeline.diagnostics import Finding, Findings
from pipeline.errors import PipelineError
from pipeline.formats.logs.source import read_blocks

LONGEST_LINE = 1 << 20
MOST_BINARY_BYTES = 4 << 20
"""A file with this much binary data before any dump is not a log."""

LONG_LINES = Finding(
    "long_lines",
    "info",
    f"Lines of over {LONGEST_LINE >> 20} MiB were skipped; no dump has such lines",
)

TEXT = pl.col("text")

_SEARCH_BYTES = 1 << 20
_BYTES_PER_PART_ROW = 14
"""Few enough that a passage of the shortest lines still fits in a part's memory."""
_BINARY_SHARE = 0.005
"""Bytes below 8 are 3% of random data, and text has next to none."""
_STRAY = r"[\x00-\x08\x0b-\x1a\ufeff\ufffd]+"
_TIMESTAMP = r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9:.]+Z "
_LAUNCHER_TAG = r"\[[0-9]+,[0-9]+\]<std(?:out|err)>: ?|\[[a-z]*[0-9]+\](?:: ?| )| *[0-9]{1,6}: "
_PREFIX = rf"^(?:{_STRAY}|{_TIMESTAMP}|{_LAUNCHER_TAG})+"


@dataclass(frozen=True)
class Passage:
    content: pl.Series
    """All its text as one value, which is searched many times faster than its lines."""
    lines: pl.DataFrame
    """line (its number), text, and speaker, which tells ranks apart by their launcher tags."""

    def has(self, pattern: str) -> bool:
        return self.content.str.contains(pattern).any()


class Reader(ABC):
    """Reads one kind of dump from the passages of a log, in order."""

    SIGN: ClassVar[str]
    """A pattern that only this kind of dump holds."""

    def __init__(self, decoded: Decoded) -> None:
        self.decoded = decoded
        self.findings = decoded.findings

    def wants(self, passage: Passage) -> bool:
        return passage.has(self.SIGN)

    @abstractmethod
    def read(self, lines: pl.DataFrame) -> None: ...

    @abstractmethod
    def finish(self) -> None:
        """Write what is still waiting."""


def read_passages(path: Path, part_rows: int, findings: Findings) -> Iterator[Passage]:
    blocks = read_blocks(path, part_rows * _BYTES_PER_PART_ROW, findings)
    line_count = 0
    for data in _whole_lines(blocks, findings):
        content = _content(data)
        text = content.str.split("\n")[0]
        lines = pl.DataFrame({"line": np.arange(len(text)) + line_count + 1, "text": text})
        line_count += len(lines)
        yield Passage(content, _without_prefixes(lines))


def mentions(path: Path, pattern: str) -> bool:
    """Whether a pattern occurs in a file, which is read to its end unless it is binary."""
    binary_bytes, overlap = 0, b""
    with suppress(PipelineError):
        for block in read_blocks(path, _SEARCH_BYTES, Findings()):
            if _content(overlap + block).str.contains(pattern).any():
                return True
            overlap = block[-4096:]
            controls = np.count_nonzero(np.frombuffer(block, np.uint8) < ord("\b"))
            binary_bytes += len(block) * bool(controls > _BINARY_SHARE * len(block))
            if binary_bytes >= MOST_BINARY_BYTES:
                break
    return False


def matching(lines: pl.DataFrame, pattern: str) -> pl.DataFrame:
    """The lines that hold a pattern, with a column for each of its named groups."""
    found = lines.filter(TEXT.str.contains(pattern))
    return found.with_columns(groups=TEXT.str.extract_groups(pattern)).unnest("groups")


def integers(*names: str) -> pl.Expr:
    """Columns of digits as numbers; NULL where they are too large."""
    return pl.col(names).cast(pl.Int64, strict=False)


def under(lines: pl.DataFrame, headings: pl.DataFrame) -> pl.DataFrame:
    """Each line with the columns of the latest heading that its speaker printed."""
    return lines.join_asof(headings, on="line", by="speaker", check_sortedness=False)


def _content(data: bytes) -> pl.Series:
    text = data.decode(errors="replace").replace("\N{NO-BREAK SPACE}", " ")  # From web consoles.
    # Polars takes a lone value for a scalar, and copies it in every operation.
    return pl.Series([text, None])


def _without_prefixes(lines: pl.DataFrame) -> pl.DataFrame:
    if not lines["text"].str.contains(_PREFIX).any():
        return lines.with_columns(speaker=pl.lit(0, pl.UInt64))
    tag = pl.col("prefix").str.replace_all(rf"{_STRAY}|{_TIMESTAMP}| ", "")
    return lines.with_columns(prefix=TEXT.str.extract(_PREFIX, 0).fill_null("")).select(
        "line",
        TEXT.str.strip_prefix(pl.col("prefix")),
        speaker=pl.when(tag == "").then(0).otherwise(tag.hash()).cast(pl.UInt64),
    )


def _whole_lines(blocks: Iterator[bytes], findings: Findings) -> Iterator[bytes]:
    """Runs of lines joined by LF. A CR ends a line too, as it does in progress bars."""
    rest, is_skipping = b"", False
    for block in blocks:
        data = rest + block
        end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
        data, rest = data[:end], data[end:]
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if data:
            yield data[data.index(b"\n") if is_skipping else 0 : -1]
            is_skipping = False
        if len(rest) > LONGEST_LINE:
            findings.add(LONG_LINES, not is_skipping)
            rest, is_skipping = b"", True
    if rest and not is_skipping:
        yield rest.removesuffix(b"\r")
