"""Publishing: a capture is built aside and renamed into the store, so it is whole or absent."""

import errno
import fcntl
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from pipeline.store.folder import MARKER, Store
from pipeline.store.manifest import FORMAT_VERSION, Manifest

_OWNER, _ABANDONED = ".owner", ".abandoned"


def create(store: Store) -> None:
    """Make the store, unless it is there."""
    store.captures.mkdir(parents=True, exist_ok=True)
    if not store.exists():
        write_whole(store, store.root / MARKER, json.dumps({"format_version": FORMAT_VERSION}))


@contextmanager
def workspace(store: Store) -> Iterator[Path]:
    """A private, temporary folder on the store's file system.

    Its owner holds a lock on a file beside it. The system frees that lock when a process dies,
    which is how `remove_leftovers` tells an abandoned folder from one in use.
    """
    with _new_lock(store) as lock:
        owner = Path(lock.name)
        folder = owner.with_suffix("")
        try:
            folder.mkdir()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
            owner.unlink(missing_ok=True)


def _new_lock(store: Store) -> IO[str]:
    store.staging.mkdir(exist_ok=True)
    while True:
        lock = (store.staging / f"{uuid4().hex}{_OWNER}").open("w")
        with suppress(OSError):  # Where locks do not work, no leftovers are removed either.
            fcntl.flock(lock, fcntl.LOCK_EX)
        if Path(lock.name).exists():  # Until it was locked, it looked like a leftover.
            return lock
        lock.close()


def write_whole(store: Store, path: Path, text: str) -> None:
    """Put a small file into the store in one step."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with workspace(store) as folder:
        (folder / path.name).write_text(text, encoding="utf-8")
        (folder / path.name).replace(path)


def publish(store: Store, draft: Manifest, capture_id: str, generation: int) -> Manifest | None:
    """Make a draft a generation of a capture. None if another process published that one first."""
    draft.save()
    older = store.folders_of(capture_id)
    if older and int(older[-1].suffix[1:]) >= generation:
        return None
    if older:
        # What it replaces may be the only copy, and a power cut must not take both.
        _flush([*draft.folder.iterdir(), draft.folder])
    folder = store.captures / f"{capture_id}.{generation}"
    try:
        draft.folder.rename(folder)
    except OSError as error:
        if error.errno in (errno.ENOTEMPTY, errno.EEXIST):
            return None
        raise
    for each in older:
        shutil.rmtree(each, ignore_errors=True)
    return replace(draft, folder=folder)


def _flush(paths: Iterable[Path]) -> None:
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def revise(
    store: Store, old: Manifest, files: list[str] | None = None, **changes: Any
) -> Manifest | None:
    """Publish a capture again with other values in its `captures` row, and only `files` if given.

    None if another process changed the capture first.
    """
    kept = {name: old.files[name] for name in (old.files if files is None else files)}
    with workspace(store) as folder:
        draft = replace(
            old,
            folder=folder / "draft",
            files=kept,
            rows=old.rows | {"captures": [old.capture | changes]},
        )
        draft.folder.mkdir()
        for name in kept:
            # A lost file stays listed, so that it is still named as lost and can be repaired.
            with suppress(FileNotFoundError):
                _share(old.folder / name, draft.folder / name)
        return publish(store, draft, old.capture_id, old.generation + 1)


def _share(source: Path, target: Path) -> None:
    """A link takes no space, so a nearly full disk can still be pruned."""
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def remove_leftovers(store: Store) -> None:
    """Delete what killed processes left behind."""
    for owner in store.staging.glob(f"*{_OWNER}"):
        with suppress(OSError), owner.open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Some shared file systems hide another host's lock. After a rename, an owner that is
            # alive fails, where it might otherwise publish a half-deleted draft.
            with suppress(FileNotFoundError):
                owner.with_suffix("").rename(owner.with_suffix(_ABANDONED))
            owner.unlink()
    replaced = [folder for *older, _ in store.generations().values() for folder in older]
    for folder in (*store.staging.glob(f"*{_ABANDONED}"), *replaced):
        shutil.rmtree(folder, ignore_errors=True)
