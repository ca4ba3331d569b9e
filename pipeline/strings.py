"""CANN's string hash, and the spelling of ids as text, once per distinct id."""

from collections.abc import Callable

import polars as pl

from pipeline.columnar.column import Column
from pipeline.columnar.groups import factorized
from pipeline.columnar.values import Texts
from pipeline.diagnostics import Finding

EMPTY_STRING_ID = 2**64 - 1
SMALLEST_HASH = 2**32

UNRESOLVED_IDS = Finding(
    "unresolved_ids",
    "warning",
    "Ids have no text in the capture's dictionaries and are shown as numbers",
    "Copy the capture's *_dic files again, or ingest its CANN debug log into the same run.",
)
COLLIDING_STRINGS = Finding(
    "colliding_strings",
    "warning",
    "Different texts have the same hash id, and all their records show the last of them",
    "Rename one of them.",
)


def hash_id(text: str | bytes, *, signed_bytes: bool = False) -> int:
    """The id that CANN gives `text`. x86 hosts take bytes above 127 as signed; Arm hosts do not."""
    data = text.encode() if isinstance(text, str) else text
    if not data:
        return EMPTY_STRING_ID
    high = low = 0
    for byte in memoryview(data).cast("b" if signed_bytes else "B"):
        high = (high * 29 + byte) & 0xFFFFFFFF
        low = (low * 131 + byte) & 0xFFFFFFFF
    return high << 32 | low


def is_hash_of(text: str | bytes, candidate: int) -> bool:
    """Whether a host of either kind would give `text` this id."""
    return any(hash_id(text, signed_bytes=signed) == candidate for signed in (False, True))


def spell(ids: Column, text_of: Callable[[int], str | None]) -> Texts:
    """The text of each id. Nulls stay null."""
    if isinstance(ids, pl.Series) and ids.has_nulls():
        is_known = ids.is_not_null().to_numpy()
        return spell(ids.drop_nulls(), text_of).take(is_known.cumsum() * is_known - 1)
    distinct, places = factorized(ids)
    return Texts.of(map(text_of, distinct.tolist())).take(places)
