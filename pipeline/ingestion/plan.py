"""What to do with each source that was found: nothing, file it anew, or decode it."""

from collections import defaultdict
from collections.abc import Iterator

from pipeline.errors import PipelineError
from pipeline.ingestion.discover import Discovery, Source, printable, unreadable
from pipeline.ingestion.filing import Filing, RunNames
from pipeline.ingestion.inputs import Input
from pipeline.ingestion.job import Job, Outcome, refile
from pipeline.ingestion.known import Known
from pipeline.messages import log
from pipeline.store.folder import Store
from pipeline.store.receipts import Contents


class Plan:
    def __init__(self, store: Store, filing: Filing, force: bool) -> None:
        self.outcomes: defaultdict[Input, list[Outcome]] = defaultdict(list)
        self.known = Known(store)
        self.identified: Contents = {}
        """The captures among the sources that had to be read."""
        self._store, self._filing, self._force = store, filing, force
        self._names = RunNames(filing, self.known.captures)
        self._runs: dict[Input, str] = {}
        self._jobs: dict[str, tuple[Input, Job]] = {}
        self._origins: dict[str, Input] = {}
        self._in_place: set[str] = set()
        """Stored captures whose input is among these, and unchanged."""

    def recall(self, sources: list[Source]) -> tuple[Contents, list[Source]]:
        """The stored captures in the sources that need no reading, and the other sources."""
        recalled: Contents = {}
        others = []
        for source in sources:
            contents = None if self._force else self.known.recall(source)
            if contents is None:
                others.append(source)
            else:
                recalled |= contents
        return recalled, others

    def add(self, origin: Input, found: Discovery, recalled: Contents) -> None:
        """Plan for what was found under one PATH. That may come in several calls."""
        recalled = {path: each for path, each in recalled.items() if origin.covers(path)}
        new = list(self._identify(origin, found))
        if not recalled and not new:
            return
        if origin not in self._runs:
            capture_ids = [*recalled.values(), *(capture_id for *_, capture_id in new)]
            self._runs[origin] = self._filing.run or self._names.choose(origin.name, capture_ids)
        for path, capture_id in recalled.items():
            self._in_place.add(capture_id)
            self._keep(origin, path, capture_id)
        for capture in new:
            self._add_job(origin, *capture)

    def finish(self, origin: Input, exports: list[str]) -> None:
        """Count it as a failure if nothing at all was found under a PATH."""
        if origin not in self._runs and not self.outcomes[origin] and not origin.is_optional:
            self._fail(origin, printable(str(origin.root)), printable(origin.why_empty(exports)))

    def take_jobs(self) -> list[Job]:
        jobs = []
        for origin, job in self._jobs.values():
            is_no_larger = job.stored and job.source.size <= job.stored.capture["raw_bytes"]
            # Two copies that differ must not take turns at replacing each other.
            if job.capture_id in self._in_place and is_no_larger:
                self._keep(origin, job.source.shown_path, job.capture_id)
            else:
                self._origins[job.source.shown_path] = origin
                jobs.append(job)
        self._jobs = {}
        return jobs

    def record(self, outcome: Outcome) -> None:
        """Take note of how a job ended."""
        self._record(self._origins[outcome.path], outcome)

    def _record(self, origin: Input, outcome: Outcome) -> None:
        self.outcomes[origin].append(outcome)
        if outcome.manifest:
            self.known.learn(outcome.manifest)

    def _fail(self, origin: Input, path: str, problem: str) -> None:
        self._record(origin, Outcome(path, "failed", problem=problem))

    def _keep(self, origin: Input, path: str, capture_id: str) -> None:
        stored = self.known.captures[capture_id]
        filing = self._filing.row(self._runs[origin], stored)
        self._record(origin, refile(self._store, stored, filing, path))

    def _identify(self, origin: Input, found: Discovery) -> Iterator[tuple[Source, str, str]]:
        for path, problem in found.problems.items():
            if origin.covers(path):
                self._fail(origin, path, problem)
        for source in found.sources:
            try:
                if origin.covers(source.shown_path) and (identity := self.known.identify(source)):
                    self.identified[source.shown_path] = identity[1]
                    yield source, *identity
            except PipelineError as error:
                self._fail(origin, source.shown_path, source.shown(str(error)))
            except OSError as error:
                self._fail(origin, source.shown_path, source.shown(unreadable(error, source.path)))

    def _add_job(self, origin: Input, source: Source, kind: str, capture_id: str) -> None:
        if capture_id in self._jobs:
            twin = self._jobs[capture_id][1].source
            if twin.shown_path != source.shown_path:
                log.info(
                    f"{source.shown_path} and {twin.shown_path} are the same capture; "
                    "it is stored once."
                )
            if twin.size >= source.size:
                return
        filing = self._filing.row(self._runs[origin], self.known.captures.get(capture_id))
        stored = None if self._force else self.known.sound(capture_id)
        generation = self.known.next_generation(capture_id)
        job = Job(source, kind, capture_id, self._store, filing, generation, stored)
        self._jobs[capture_id] = origin, job
