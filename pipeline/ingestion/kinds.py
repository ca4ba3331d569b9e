"""The kinds of capture. Their decoders are imported only when there is something to decode."""

import hashlib
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

from pipeline.formats.msprof.settings import identity
from pipeline.ingestion.discover import Source
from pipeline.store.manifest import digest_of

if TYPE_CHECKING:
    from pipeline.decoded import Decoded

FOLDER_KIND = "msprof"
_FILE_KINDS = ("subscription", "log")
_MODULES = {
    "msprof": "pipeline.formats.msprof.reader",
    "subscription": "pipeline.formats.subscription",
    "log": "pipeline.formats.logs",
}
ID_LENGTH = 16


class Format(Protocol):
    def recognises(self, path: Path) -> bool: ...
    def decode(self, path: Path, decoded: "Decoded") -> None: ...


def format_of(kind: str) -> Format:
    return cast(Format, import_module(_MODULES[kind]))


def identify(source: Source) -> tuple[str, str] | None:
    """The kind and the capture id, or None for a file with nothing of ours in it."""
    if source.is_folder:
        digest = hashlib.sha256(ascii(identity(source.path)).encode())
        return FOLDER_KIND, digest.hexdigest()[:ID_LENGTH]
    kind = next((each for each in _FILE_KINDS if format_of(each).recognises(source.path)), None)
    return (kind, digest_of([source.path])[:ID_LENGTH]) if kind else None
