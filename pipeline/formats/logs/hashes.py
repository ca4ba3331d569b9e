"""Pairs of hash id and text in CANN's debug logs, checked by hashing the text again."""

import polars as pl

from pipeline.decoded import Decoded
from pipeline.diagnostics import Finding
from pipeline.formats.logs.lines import Reader, matching
from pipeline.strings import COLLIDING_STRINGS, hash_id, is_hash_of

WRONG_HASHES = Finding(
    "wrong_hashes",
    "warning",
    "Texts in the log do not hash to their ids, and were not used",
    "Copy the log again. CANN also cuts very long messages.",
)

_ID, _TEXT = "(?<hash_id>[0-9]{1,20})", "(?<string>.*)"
_PAIRS = (
    rf"HashData GenHashId id:{_ID} data:{_TEXT}$",
    rf"\[Register\]\[Strhash\]hash_id={_ID} element={_TEXT}, idx=[0-9]+\.\s*$",
    rf"\[Update\]\[hash\] element={_TEXT}, hash={_ID}, index=[0-9]+\s*$",
)
_TEXT_ALONE = rf"\[Register\]\[element\]element={_TEXT}, idx=[0-9]+\.\s*$"


class HashReader(Reader):
    SIGN = (
        r"HashData GenHashId id:[0-9]|\[Register\]\[Strhash\]hash_id=[0-9]"
        r"|\[Update\]\[hash\] element=.*, hash=[0-9]|\[Register\]\[element\]element=.*, idx=[0-9]"
    )

    def __init__(self, decoded: Decoded) -> None:
        super().__init__(decoded)
        self._pairs: dict[tuple[int, str], None] = {}

    def read(self, lines: pl.DataFrame) -> None:
        pairs = pl.concat(
            matching(lines, each).select("line", "hash_id", "string") for each in _PAIRS
        )
        pairs = pairs.sort("line").drop("line").unique(maintain_order=True)
        self._pairs |= dict.fromkeys((int(number), text) for number, text in pairs.rows())
        for text in matching(lines, _TEXT_ALONE)["string"].unique(maintain_order=True):
            for signed in (False, True):
                self._pairs[hash_id(text, signed_bytes=signed), text] = None

    def finish(self) -> None:
        texts: dict[int, str] = {}
        for number, logged in self._pairs:
            # Editors and terminals pad lines, and only the hash tells whose spaces they are.
            readings = (logged, logged.rstrip())
            text = next((each for each in readings if is_hash_of(each, number)), None)
            if text is None:
                self.findings.add(WRONG_HASHES, 1, str(number))
                continue
            if (known := texts.get(number, text)) != text:
                self.findings.add(COLLIDING_STRINGS, 1, f"{known} and {text}")
            texts[number] = text
        if texts:
            schema = {"hash_id": pl.UInt64, "text": pl.String}
            self.decoded.write("strings", pl.DataFrame(list(texts.items()), schema, orient="row"))
