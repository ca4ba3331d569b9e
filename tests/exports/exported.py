"""Small inputs for the exports, and readers of what they write."""

import csv
import json
import sqlite3
from contextlib import closing

import pipeline
from pipeline.synthetic import Workload
from tests.formats.loose_files import record, saved

EVERYTHING = Workload(
    steps=3, layers=1, collectives=True, pmu=True, step_marks=True, stamp_depth=2, mstx=True
)


def ingest_dump(folder, store, spans, names=()):
    """A subscription dump in which op i runs from spans[i][0] to spans[i][1] and is names[i]."""
    records = (record(index, *span) for index, span in enumerate(spans, 1))
    dump = saved(folder / "dump", b"".join(records))
    with (folder / "dump.names.csv").open("w", newline="", encoding="utf-8") as file:
        rows = ((index, name, name) for index, name in enumerate(names, 1))
        csv.writer(file).writerows([("op_index", "op_name", "op_type"), *rows])
    pipeline.ingest(dump, store=store)


def captures(store, **equal):
    return pipeline.sql("FROM captures", store=store).filter(True, **equal)


def csv_lines(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def csv_rows(path):
    header, *lines = csv_lines(path)
    return [dict(zip(header, line, strict=True)) for line in lines]


def queried(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchall()


def trace_events(path, **equal):
    """The events whose fields have these values, each with the names of its process and track."""
    events = json.loads(path.read_bytes())["traceEvents"]
    names = {each["tid"]: each["args"]["name"] for each in events if each["name"].endswith("_name")}
    return [
        each | {"process": names[each["pid"]], "track": names[each["tid"]]}
        for each in events
        if all(each.get(field) == value for field, value in equal.items())
    ]
