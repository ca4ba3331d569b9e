"""One ingest from start to end. It is a single batch of jobs, unless there is much to unpack."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing

from pipeline.budget import MB
from pipeline.errors import PipelineError
from pipeline.ingestion.archives import is_archive
from pipeline.ingestion.discover import Discovery, Source, discover
from pipeline.ingestion.filing import Filing
from pipeline.ingestion.inputs import Input
from pipeline.ingestion.job import Job, Outcome
from pipeline.ingestion.plan import Plan
from pipeline.ingestion.unpacking import Unpacker
from pipeline.store.folder import Store
from pipeline.store.receipts import write_receipt
from pipeline.store.staging import create, remove_leftovers

Runner = Callable[[list[Job]], Iterator[Outcome]]
Progress = Callable[[int, int], None]
"""Is called with the bytes done and the bytes to do."""

_WORTH_RECEIPTS_BYTES = 50 * MB
"""Less than this is read again in no time. A source costs as much as one MB more would."""


def no_progress(done: int, total: int) -> None:
    pass


class Ingest:
    def __init__(
        self, store: Store, filing: Filing, force: bool, runner: Runner, progress: Progress
    ) -> None:
        self._store, self._runner, self._progress = store, runner, progress
        self._plan = Plan(store, filing, force)
        self._unpacker = Unpacker(store)
        self._read: dict[Source, list[str]] = {}
        """The sources and archives that this batch had to read, with the paths of their parts."""
        self._done = self._total = 0

    def run(self, inputs: Iterable[Input]) -> dict[Input, list[Outcome]]:
        with closing(self._unpacker), self._store.writing():
            remove_leftovers(self._store)
            for each in dict.fromkeys(inputs):
                self._add(each)
            self._run_batch()
        return self._plan.outcomes

    def _add(self, origin: Input) -> None:
        if origin.root == self._store.root:
            raise PipelineError(
                f"{origin.root} cannot be both an input, which is never written to, and the "
                "store. Choose another folder with --store."
            )
        found = discover(origin.root)
        recalled, found.sources = self._plan.recall(found.sources)
        in_archives, archives = self._plan.recall(found.archives)
        recalled |= in_archives
        self._read |= {each: [each.shown_path] for each in found.sources}
        for archive in archives:
            inside = self._unpacker.discover(archive)
            found.extend(inside)
            if origin.root.exists():
                parts = (each.shown_path for each in inside.sources)
                self._read[archive] = [*parts, *inside.problems]
            if self._unpacker.is_full:
                self._plan.add(origin, found, recalled)
                self._run_batch()
                found, recalled = Discovery(exports=found.exports), {}
        self._plan.add(origin, found, recalled)
        self._plan.finish(origin, found.exports)

    def _run_batch(self) -> None:
        jobs = self._plan.take_jobs()
        by_path = {job.source.shown_path: job for job in jobs}
        self._total += sum(job.source.size for job in jobs)
        self._progress(self._done, self._total)
        unstored = set()
        if jobs or self._plan.known.captures:
            create(self._store)  # This also puts back a lost store.json.
        if jobs:
            for outcome in self._runner(jobs):
                self._plan.record(outcome)
                job = by_path[outcome.path]
                unstored |= {job.capture_id} if outcome.problem else set()
                self._done += job.source.size
                self._progress(self._done, self._total)
        if self._store.exists():
            self._write_receipts(unstored)
        self._read = {}
        self._unpacker.close()

    def _write_receipts(self, unstored: set[str]) -> None:
        """For what was read with no failure, and would have to be read again next time."""
        plan = self._plan
        failed = {one.path for each in plan.outcomes.values() for one in each if one.problem}
        receipts = {}
        for source, parts in self._read.items():
            contents = {path: plan.identified[path] for path in parts if path in plan.identified}
            is_done = failed.isdisjoint(parts) and unstored.isdisjoint(contents.values())
            if is_done and plan.known.recall(source) != contents:
                receipts[source] = contents
        is_worth_it = sum(each.size + MB for each in receipts) > _WORTH_RECEIPTS_BYTES
        for source, contents in receipts.items():
            if is_worth_it or is_archive(source.path.name):
                write_receipt(self._store, source.path, source.stamp, contents)
