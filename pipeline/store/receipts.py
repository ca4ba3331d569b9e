"""receipts/: what an input was found to hold, so that it need not be read again.

A manifest knows the one input that it was made from. Receipts are for the others: archives, copies,
and large files with nothing of ours in them. They are a cache, and may be deleted.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from pipeline.store.folder import Store
from pipeline.store.staging import write_whole

Contents = dict[str, str]
"""The id of each capture, by its path."""


def write_receipt(store: Store, path: Path, stamp: str, contents: Contents) -> None:
    with suppress(OSError):
        write_whole(store, _receipt(store, path), json.dumps({stamp: contents}))


def read_receipt(store: Store, path: Path, stamp: str) -> Contents | None:
    """None unless the input is as it was when its receipt was written."""
    try:
        return dict(json.loads(_receipt(store, path).read_bytes())[stamp])
    except (OSError, ValueError, LookupError, TypeError):
        return None


def _receipt(store: Store, path: Path) -> Path:
    return store.root / "receipts" / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:32]}.json"
