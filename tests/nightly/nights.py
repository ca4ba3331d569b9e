"""Series of nights, written as raw input and ingested."""

import json
import shutil
from dataclasses import replace
from datetime import timedelta

import pipeline
from pipeline.synthetic import Workload, write_capture, write_run
from tests.formats.loose_files import record
from tests.support import ingest_anyway

MODEL = Workload(graph="llm", steps=6, layers=1)
QUIET = (1.0, 1.003, 0.998, 1.001, 0.997, 1.002)


class Nights:
    """A store that gains a run, n1, n2 and so on, with each call of `add` or `add_dump`."""

    def __init__(self, folder, workload=MODEL):
        self.folder, self.store = folder, folder / "store"
        self.workload, self.count = workload, 0

    def copy_to(self, folder):
        copy = Nights(folder, self.workload)
        copy.count = self.count
        shutil.copytree(self.store, copy.store)
        return copy

    def write(self, ranks=None, **changes):
        """Write the next night's captures, and return their folder."""
        start = self.workload.start + timedelta(days=self.count)
        workload = replace(self.workload, start=start, **changes)
        raw = self.folder / f"n{self.count + 1}"
        write_run(raw, workload, ranks) if ranks else write_capture(raw, workload)
        return raw

    def ingest(self, raw):
        ingest_anyway(raw, self.store)
        self.count += 1
        return raw.name

    def add(self, ranks=None, **changes):
        return self.ingest(self.write(ranks, **changes))

    def add_dump(self, models, executions=4):
        """A subscription dump. `models` has, by model id, the (name, ns) of one execution's ops."""
        raw = self.folder / f"n{self.count + 1}"
        raw.mkdir()
        records, names, now = [], {"keypoint_op": 0}, 1000 + self.count
        for model, ops in models.items():
            for _ in range(executions):
                start = now
                for name, ns in ops:
                    index = names.setdefault(name, len(names))
                    records.append(record(index, now, now := now + round(ns), model=model))
                records.append(record(0, start, now, model=model, thread=0))
                now += 1000
        (raw / "dump").write_bytes(b"".join(records))
        rows = (f'{index},"{name}","{name}"\n' for name, index in names.items())
        (raw / "dump.names.csv").write_text("op_index,op_name,op_type\n" + "".join(rows), "utf-8")
        start_ns = 10**18 + self.count * 10**14
        meta = {"device_id": 0, "started_unix_ns": start_ns, "ended_unix_ns": start_ns + now}
        (raw / "dump.meta.json").write_text(json.dumps(meta))
        return self.ingest(raw)

    def check(self, run=None, **options):
        """The exit code and the rows."""
        try:
            return 0, pipeline.check(run, store=self.store, **options)
        except pipeline.CheckError as error:
            return error.exit_code, error.rows

    def said(self, run=None):
        """What `check` tells people."""
        self.check(run, output=self.folder / "check.txt")
        return (self.folder / "check.txt").read_text("utf-8")
