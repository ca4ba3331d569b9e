"""What to do with each source that was found: nothing, refile it, or decode it, and into which run."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from pipeline.errors import PipelineError
from pipeline.ingestion.discover import Discovery, Source, no_raw_data
from pipeline.ingestion.job import Job, Outcome, refile
from pipeline.ingestion.kinds import FOLDER_KIND, identify
from pipeline.messages import log
from pipeline.store.folder import Store
from pipeline.store.manifest import Manifest, Row, digest_of

DEFAULT_WORKLOAD = "default"


@dataclass(frozen=True)
class Filing:
    """What the user said about where captures belong. None leaves stored captures where they are."""

    run: str | None
    workload: str | None
    labels: Mapping[str, str]

    def row(self, default_run: str, stored: Manifest | None) -> Row:
        old = (
            stored.capture
            if stored
            else {"run": default_run, "workload": DEFAULT_WORKLOAD, "labels": "{}"}
        )
        return {
            "run": self.run or old["run"],
            "workload": self.workload or old["workload"],
            "labels": json.dumps(
                json.loads(old["labels"]) | dict(self.labels), sort_keys=True, ensure_ascii=False
            ),
        }


@dataclass
class Plan:
    store: Store
    filing: Filing
    force: bool
    jobs: dict[str, Job] = field(default_factory=dict)
    outcomes: list[Outcome] = field(default_factory=list)

    def __post_init__(self) -> None:
        manifests = self.store.manifests(skips_damaged=True)
        self._generations = {
            key: int(folders[-1].suffix[1:]) for key, folders in self.store.generations().items()
        }
        self._by_id = {each.capture_id: each for each in manifests}
        self._by_stamp = {each.input_stamp: each for each in manifests}
        self._files_by_path = {
            each.capture["path"]: each
            for each in sorted(manifests, key=lambda each: each.capture["start_ns"])
            if each.capture["kind"] != FOLDER_KIND
        }
        workload = self.filing.workload or DEFAULT_WORKLOAD
        self._run_names = {
            each.capture["run"] for each in manifests if each.capture["workload"] == workload
        }

    def add(self, root: Path, name: str, found: Discovery) -> None:
        """Plan for all that was found under one PATH, whose run is called `name` by default."""
        problems = dict(found.problems)
        captures = []
        for source in found.sources:
            try:
                if identity := self._identify(source):
                    captures.append((source, *identity))
            except PipelineError as error:
                problems[source.path] = str(error)
            except OSError as error:
                problems[source.path] = f"{source.path} cannot be read: {error.strerror}."
        if not captures and not problems:
            problems[root] = _nothing_found(root, found)
        self.outcomes += [
            Outcome(str(path), "failed", problem=why) for path, why in problems.items()
        ]
        if captures:
            run = self.filing.run or self._default_run(name, [each[2] for each in captures])
            for capture in captures:
                self._add_capture(*capture, run)

    def _identify(self, source: Source) -> tuple[str, str] | None:
        if known := self._by_stamp.get(source.stamp):
            return known.capture["kind"], known.capture_id
        if source.is_folder and self.store.root.is_relative_to(source.path):
            raise PipelineError(
                f"The store {self.store.root} would lie inside the capture {source.path}, "
                "which is never written to. Choose another folder with --store."
            )
        identity = identify(source)
        earlier = self._files_by_path.get(source.shown_path)
        if identity and earlier and identity[1] not in self._by_id:
            # A dump or log that has only grown is the same capture, although its bytes differ.
            size, digest = earlier.input_head
            if digest_of([source.path], size) == digest:
                return identity[0], earlier.capture_id
        return identity

    def _default_run(self, name: str, capture_ids: list[str]) -> str:
        """The PATH's name, numbered if other captures have taken it: two nights are not one run."""
        known = [self._by_id[each].capture["run"] for each in capture_ids if each in self._by_id]
        if own := [run for run in known if run == name or run.rpartition("-")[0] == name]:
            return str(max(own, key=lambda run: (len(run), run)))
        if len(known) == len(capture_ids):
            return name
        names = (name if number == 1 else f"{name}-{number}" for number in count(1))
        run = next(each for each in names if each not in self._run_names)
        if run != name:
            log.info(
                f"Other captures are already the run '{name}', so these are '{run}'. --run chooses."
            )
        self._run_names.add(run)
        return run

    def _add_capture(self, source: Source, kind: str, capture_id: str, run: str) -> None:
        stored = self._by_id.get(capture_id)
        filing = self.filing.row(run, stored)
        if stored and (self.force or stored.damaged_files(reads_contents=False)):
            stored = None
        if stored and stored.input_stamp == source.stamp:
            self.outcomes.append(refile(self.store, stored, filing, source.shown_path))
            return
        twin = self.jobs.get(capture_id)
        if twin:
            log.info(
                f"{source.shown_path} and {twin.source.shown_path} are the same capture; it is stored once."
            )
        if not twin or twin.source.size < source.size:
            generation = self._generations.get(capture_id, 0) + 1
            self.jobs[capture_id] = Job(
                source, kind, capture_id, self.store, filing, generation, stored
            )


def _nothing_found(root: Path, found: Discovery) -> str:
    if found.exports:
        return no_raw_data(found.exports[0])
    wanted = "an msprof PROF_* folder, a subscription dump, or a log with profiler output"
    if root.is_file():
        return f"{root} has nothing that pipeline reads. Give it {wanted}."
    cause = "holds no capture" if any(root.iterdir()) else "is empty, so it holds no capture"
    return f"{root} {cause}. Give it {wanted}, or a folder that has some."
