"""The nights that a workflow's patterns match, and what became of them at ingest."""

import glob
import hashlib
import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pipeline.errors import PipelineError
from pipeline.ingestion.archives import is_archive, without_suffix
from pipeline.ingestion.discover import SIDECAR_SUFFIXES, printable
from pipeline.ingestion.inputs import Input
from pipeline.ingestion.job import Outcome
from pipeline.ingestion.summary import problems_of
from pipeline.store.folder import Store
from pipeline.store.manifest import Manifest
from pipeline.store.selection import Run, runs_of
from pipeline.workflow.settings import Workflow


@dataclass
class Night:
    """A run, or an input of which nothing could be stored."""

    name: str
    captures: list[Manifest] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def start_ns(self) -> int:
        return Run("", self.name, self.captures).start_ns

    @property
    def fingerprint(self) -> str:
        """Changes when a capture arrives or changes, and not when it is moved or pruned."""
        digests = sorted({(each.capture_id, each.input_digest) for each in self.captures})
        return hashlib.sha256(ascii((digests, len(self.problems))).encode()).hexdigest()[:32]


def find_inputs(workflow: Workflow, own_folders: Collection[Path]) -> list[Input]:
    """One for each match. A link such as `latest` gives way to the night that it points at."""
    inputs: dict[Path, Input] = {}
    matches = [match for pattern in workflow.runs for match in _matches(workflow, pattern)]
    for path, name in sorted(matches, key=lambda match: (match[0].is_symlink(), match)):
        each = Input.of(path)
        if each.root not in own_folders and not path.name.endswith(SIDECAR_SUFFIXES):
            is_stray = path.is_file() and not is_archive(path.name)
            inputs.setdefault(
                each.root, replace(each, name=name or each.name, is_optional=is_stray)
            )
    return list(inputs.values())


def _matches(workflow: Workflow, pattern: str) -> Iterator[tuple[Path, str]]:
    """Each path, and the parts of it that the wildcards matched, which name its run."""
    if workflow.path(pattern).exists():
        yield workflow.path(pattern), ""
        return
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 - never raises
    for match in glob.glob(pattern, root_dir=workflow.file.parent):  # noqa: PTH207 - may be absolute
        pairs = zip(Path(match).parts, Path(pattern).parts, strict=True)
        name = "-".join(part for part, wanted in pairs if glob.escape(wanted) != wanted)
        yield workflow.path(match), printable(without_suffix(name))


def is_ready(workflow: Workflow, night: Input) -> bool:
    """An archive needs no mark, since none of it is used until it is whole."""
    mark = workflow.ready_file
    return mark is None or not night.root.is_dir() or (night.root / mark).exists()


def nights_of(
    workflow: Workflow, ingested: Mapping[Input, list[Outcome]], store: Store
) -> list[Night]:
    """The oldest first, and last those that have no capture and so no time."""
    nights: dict[str, Night] = {}
    for origin, outcomes in ingested.items():
        captures = [each.manifest for each in outcomes if each.manifest]
        problems = problems_of(outcomes, workflow.strict)
        for name in {each.capture["run"] for each in captures} or [origin.name] * bool(problems):
            night = nights.setdefault(name, Night(name))
            night.captures += [each for each in captures if each.capture["run"] == name]
            night.problems += problems
    stored = [each for each in nights.values() if each.captures]
    stored.sort(key=lambda each: (each.start_ns, each.name))
    unstored = [each for each in nights.values() if not each.captures]
    if stored and unstored:
        # An earlier night that is in the store did not break: its files were cleared away.
        runs = runs_of(store.manifests())
        earlier = {(run.workload, run.name) for run in runs if run.start_ns < stored[-1].start_ns}
        unstored = [each for each in unstored if (workflow.workload, each.name) not in earlier]
    return stored + unstored


def nothing_found(workflow: Workflow, waiting: Collection[Input]) -> PipelineError:
    if waiting:
        return PipelineError(f"No night has its file {workflow.ready_file} yet, so none is judged.")
    patterns = ", ".join(str(workflow.path(each)) for each in workflow.runs)
    return PipelineError(
        f"No capture matches {patterns}. Check the key 'ingest.runs' in {workflow.file}; "
        "paths start at that file's folder."
    )
