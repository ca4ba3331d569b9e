"""Series of synthetic nights."""

from dataclasses import replace
from datetime import timedelta

import pipeline
from pipeline.synthetic import Workload, write_capture, write_run
from tests.support import ingest_anyway

MODEL = Workload(graph="llm", steps=6, layers=1)


class Nights:
    """A store that gains a run, n1, n2 and so on, with each call of `add`."""

    def __init__(self, folder, workload=MODEL, count=0):
        self.folder, self.store = folder, folder / "store"
        self.workload, self.count = workload, count

    def write(self, ranks=None, **changes):
        """Write the next night's captures and return their folder. It may be called with others."""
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

    def check(self, run=None, **options):
        """The exit code and the rows."""
        try:
            return 0, pipeline.check(run, store=self.store, **options)
        except pipeline.CheckError as error:
            return error.exit_code, error.rows
