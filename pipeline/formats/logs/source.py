"""The bytes of a file that may be gzipped."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from pipeline.diagnostics import Finding, Findings
from pipeline.errors import PipelineError

MOST_EXPANSION = 500
"""Real logs shrink to between a fifth and a fiftieth."""
EXPANSION_ALLOWANCE = 64 << 20

CUT_GZIP = Finding(
    "cut_gzip",
    "warning",
    "The gzip file ends too early, so the end of the log is missing",
    "Copy the log again.",
)


def read_blocks(path: Path, size: int, findings: Findings) -> Iterator[bytes]:
    """The contents, unpacked if need be, about `size` bytes at a time."""
    with path.open("rb") as file:
        if not file.peek(3).startswith(b"\x1f\x8b\x08"):
            yield from iter(lambda: file.read(size), b"")
            return
        unpacked, block = gzip.GzipFile(fileobj=file), bytearray()
        try:
            # Unlike read, read1 hands over all that comes before a cut.
            while piece := unpacked.read1(size - len(block)):
                block += piece
                if unpacked.tell() > EXPANSION_ALLOWANCE + MOST_EXPANSION * file.tell():
                    raise PipelineError(
                        f"{path} unpacks to over {MOST_EXPANSION} times its size. "
                        "If it is a real log, unpack it first."
                    )
                if len(block) == size:
                    yield bytes(block)
                    block.clear()
        except EOFError:
            findings.add(CUT_GZIP)
        except (gzip.BadGzipFile, zlib.error) as error:
            yield bytes(block)
            # Any digit before this point may be wrong, so nothing is kept.
            raise PipelineError(
                f"{path} is a damaged gzip file ({error}). Copy it again."
            ) from error
        yield bytes(block)
