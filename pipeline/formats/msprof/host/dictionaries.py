"""hash_dic and type_info_dic: the text behind hash ids and behind (level, type) pairs."""

import re

import polars as pl

from pipeline.diagnostics import Finding, Findings
from pipeline.formats.msprof.host.header import HCCL_LEVEL, MODEL_LEVEL, NODE_LEVEL, RUNTIME_LEVEL
from pipeline.formats.msprof.slices import DAMAGED_RECORDS, DataFolder
from pipeline.strings import COLLIDING_STRINGS, EMPTY_STRING_ID, UNRESOLVED_IDS, is_hash_of, spell

HASH_KIND, TYPE_KIND = "additional.hash_dic", "additional.type_info_dic"

UNNAMED_TYPES = Finding(
    "unnamed_types",
    "info",
    "Calls or tasks have a type that the capture does not name, and are shown as numbers",
    "Some CANN components register no names. If type_info_dic is absent, copy the capture again.",
)
DOUBTFUL_STRINGS = Finding(
    "doubtful_strings",
    "warning",
    "Texts in hash_dic do not hash to their ids, so these names may be wrong",
    "Copy the capture again.",
)

BUILT_IN_TYPES = {
    MODEL_LEVEL: {1: "ModelExecute", 2: "ModelLoad", 3: "InputCopy", 4: "OutputCopy"},
    NODE_LEVEL: {
        5: "launch", 8: "AicpuHostCompute", 11: "step_info", 65537: "InferShape",
        65538: "CompatibleInferShape", 65539: "Tiling", 65540: "CompatibleTiling",
        65541: "StreamSync", 65542: "step_info",
    },
    HCCL_LEVEL: {65537: "master", 65538: "slave"},
    RUNTIME_LEVEL: {
        0: "KERNEL_AICORE", 1: "KERNEL_AICPU", 2: "EVENT_RECORD", 3: "EVENT_WAIT",
        5: "MEMCPY_ASYNC", 6: "MAINTENANCE", 12: "MODEL_MAINTAINCE", 13: "MODEL_EXECUTE",
        14: "NOTIFY_WAIT", 15: "NOTIFY_RECORD", 16: "RDMA_SEND", 24: "EVENT_RESET",
        26: "PROFILER_TRACE_EX", 50: "STARS_COMMON", 52: "FFTS_PLUS", 64: "PROFILING_ENABLE",
        65: "PROFILING_DISABLE", 66: "KERNEL_AIVEC", 83: "DEVICE_RINGBUFFER_CONTROL",
        86: "TASK_TIMEOUT_SET", 98: "FLIP_TASK", 108: "KERNEL_MIX_AIC", 109: "KERNEL_MIX_AIV",
        600: "KERNEL_SIMT", 601: "MODEL_WAIT_COMPLETE",
    },
}  # fmt: skip
"""Stable across releases; the capture's own dictionary goes first."""

_HASH_ENTRY = re.compile(rb"^(\d{1,20}):", re.MULTILINE)
_TYPE_ENTRY = re.compile(rb"(\d{1,5})_(\d{1,10}):([ -~]*)\r?")


class Dictionaries:
    """Spells ids as text. An id with no text is spelled as its number, and counted."""

    def __init__(self, folder: DataFolder, findings: Findings) -> None:
        self._findings = findings
        self._unresolved: set[int] = set()
        self._unnamed: set[tuple[int, int]] = set()
        self.texts: dict[int, str] = {}
        self._types = {
            (level, number): name
            for level, names in BUILT_IN_TYPES.items()
            for number, name in names.items()
        }
        for content in folder.contents(HASH_KIND):
            folder.report(DAMAGED_RECORDS, self._add_texts(content), HASH_KIND)
        for content in folder.contents(TYPE_KIND):
            folder.report(DAMAGED_RECORDS, self._add_types(content), TYPE_KIND)

    def text(self, hash_id: int) -> str | None:
        if hash_id in self.texts:
            return self.texts[hash_id]
        if hash_id in (0, EMPTY_STRING_ID):
            return None
        self._findings.add(UNRESOLVED_IDS, hash_id not in self._unresolved, str(hash_id))
        self._unresolved.add(hash_id)
        return str(hash_id)

    def type_name(self, level: int, number: int) -> str:
        if (level, number) not in self._types:
            is_new = (level, number) not in self._unnamed
            self._findings.add(UNNAMED_TYPES, is_new, f"{level}_{number}")
            self._unnamed.add((level, number))
        return self._types.get((level, number), str(number))

    def spell(self, hash_ids: pl.Series) -> pl.Series:
        """A column of hash ids as plain strings; 0 and NULL give NULL."""
        return spell(hash_ids, self.text).series().alias(hash_ids.name)

    def table(self) -> pl.DataFrame:
        return pl.DataFrame(
            {"hash_id": list(self.texts), "text": list(self.texts.values())},
            {"hash_id": pl.UInt64, "text": pl.String},
        )

    def _add_texts(self, content: bytes) -> int:
        """Add the entries of a hash_dic, and return how many are damaged."""
        before, *entries = _HASH_ENTRY.split(content)
        damaged = int(bool(before.strip()))
        for number, lines in zip(entries[::2], entries[1::2], strict=True):
            hash_id = int(number)
            first_line, line_end, rest = lines.partition(b"\n")
            # Nothing is escaped, so only the hash tells whether further lines belong to the text.
            readings = (lines.removesuffix(b"\n"), first_line, first_line.removesuffix(b"\r"))
            text = next((each for each in readings if is_hash_of(each, hash_id)), None)
            if text is None and (not line_end or b"\0" in first_line or hash_id >= 2**64):
                damaged += 1
                continue
            damaged += text is not readings[0] and bool(rest.strip())
            spelled = (first_line.strip() if text is None else text).decode(errors="replace")
            self._findings.add(DOUBTFUL_STRINGS, text is None, spelled[:80])
            if (known := self.texts.get(hash_id, spelled)) != spelled:
                self._findings.add(COLLIDING_STRINGS, 1, f"{known} and {spelled}")
            self.texts[hash_id] = spelled
        return damaged

    def _add_types(self, content: bytes) -> int:
        """Add the entries of a type_info_dic, and return how many are damaged."""
        *lines, unfinished = content.split(b"\n")
        entries = [_TYPE_ENTRY.fullmatch(line) for line in lines if line]
        self._types |= {(int(each[1]), int(each[2])): each[3].decode() for each in entries if each}
        return entries.count(None) + bool(unfinished)
