"""Writing dumps and logs, and decoding one without a store."""

import struct
from collections import defaultdict

import polars as pl

from pipeline.budget import Budget
from pipeline.columnar.values import (
    as_frame,
    columns_of,
)
from pipeline.decoded import Decoded
from pipeline.schema import TABLES


class Result:
    """The tables, steps and findings of one decoded file."""

    def __init__(self, source, path, budget=None):
        parts = defaultdict(list)

        def keep(name, rows):
            nulls = dict.fromkeys(each.name for each in TABLES[name].stored_columns)
            parts[name].append(as_frame(nulls | columns_of(rows)))

        scratch = path.parent if budget else None
        decoded = Decoded(keep, scratch, budget or Budget())
        assert source.recognises(path)
        source.decode(path, decoded)
        parts["steps"] = decoded.steps
        self._parts = parts
        self.facts = decoded.facts
        self.findings = {each.code: each.count for each in decoded.findings.diagnostics()}

    def rows(self, table, *columns):
        return [row for part in self._parts[table] for row in part.select(columns).rows()]

    def column(self, table, name):
        return [value for (value,) in self.rows(table, name)]

    def frame(self, table):
        return pl.concat(self._parts[table])


def signature(body):
    """CRC-32C without the final inversion, a bit at a time."""
    crc = 0xFFFFFFFF
    for byte in body:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc


def record(index, start, end, *, model=1, flag=0, thread=7, size=80):
    body = struct.pack("<3IQqQQ", model, flag, thread, index, end - start, start, end)
    body = body.ljust(size - 4, b"\0")
    return struct.pack("<I", signature(body)) + body


def saved(path, content):
    path.write_bytes(
        content.encode(errors="surrogateescape") if isinstance(content, str) else content
    )
    return path


def ge_dump(*records, announced=None):
    count = len(records) if announced is None else announced
    header = f"Profiler version: 1.0, dump start, records num: {count}"
    return "\n".join([header, *records, "Profiling dump end"]) + "\n"
