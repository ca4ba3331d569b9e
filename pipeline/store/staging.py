"""Publishing: a capture is built aside, then renamed into the store, so it appears whole or not at all."""

import errno
import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from pipeline.store.folder import Store
from pipeline.store.manifest import Manifest

_OWNER_SUFFIX = ".owner"


@contextmanager
def workspace(store: Store) -> Iterator[Path]:
    """A private folder on the store's file system.

    Its owner holds a lock on a file beside it. The system frees that lock when a process dies,
    which is how `remove_leftovers` tells an abandoned folder from one in use.
    """
    folder = store.staging / uuid4().hex
    owner = folder.with_suffix(_OWNER_SUFFIX)
    with owner.open("w") as lock:
        with suppress(OSError):  # Where locks do not work, no leftovers are removed either.
            fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            folder.mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            owner.unlink(missing_ok=True)


def publish(store: Store, draft: Manifest, capture_id: str, generation: int) -> Manifest | None:
    """Make a draft a generation of a capture. None if another process published that one first."""
    draft.save()
    folder = store.captures / f"{capture_id}.{generation}"
    try:
        draft.folder.rename(folder)
    except OSError as error:
        if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
            return None
        raise
    for older in range(generation - 1, 0, -1):
        shutil.rmtree(folder.with_suffix(f".{older}"), ignore_errors=True)
    return replace(draft, folder=folder)


def revise(
    store: Store, old: Manifest, files: list[str] | None = None, **changes: Any
) -> Manifest | None:
    """Publish a capture again with other values in its `captures` row, and only `files` if given."""
    kept = {name: old.files[name] for name in (old.files if files is None else files)}
    with workspace(store) as folder:
        draft = replace(
            old,
            folder=folder / "draft",
            files=kept,
            rows=old.rows | {"captures": [old.capture | changes]},
        )
        draft.folder.mkdir()
        try:
            for name in kept:
                shutil.copyfile(old.folder / name, draft.folder / name)
        except FileNotFoundError:
            if store.generations()[old.capture_id][-1] == old.folder:
                raise
            return None
        return publish(store, draft, old.capture_id, old.generation + 1)


def remove_leftovers(store: Store) -> None:
    """Delete what killed processes left behind."""
    for owner in store.staging.glob(f"*{_OWNER_SUFFIX}"):
        with suppress(OSError), owner.open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(owner.with_suffix(""), ignore_errors=True)
            owner.unlink()
    for *older, _ in store.generations().values():
        for folder in older:
            shutil.rmtree(folder, ignore_errors=True)
