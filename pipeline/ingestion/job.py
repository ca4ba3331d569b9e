"""One capture into the store. This is the unit of work and of failure, wherever it runs."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

from pipeline.budget import MARKER_WEIGHT, MB, Budget, TooManyKindsError, least_memory
from pipeline.errors import PipelineError
from pipeline.ingestion.discover import Source, unreadable
from pipeline.ingestion.kinds import format_of
from pipeline.store.folder import Store
from pipeline.store.manifest import Manifest, Row, digest_of
from pipeline.store.staging import publish, revise, workspace

Status = Literal["stored", "replaced", "unchanged", "refiled", "failed"]


class Outcome(NamedTuple):
    path: str
    status: Status
    manifest: Manifest | None = None
    problem: str | None = None
    wants_more_memory: bool = False


@dataclass(frozen=True)
class Job:
    source: Source
    kind: str
    capture_id: str
    store: Store
    filing: Row
    """The run, workload and labels to store it under."""
    generation: int = 1
    stored: Manifest | None = None
    """What the store has for this capture, if that is sound."""
    memory_limit: int = 0

    @property
    def held_bytes(self) -> int:
        """The raw bytes on which its memory depends. A log streams through, whatever its size."""
        if self.kind == "log":
            return min(self.source.size, 50 * MB)
        return self.source.size + (MARKER_WEIGHT - 1) * self.source.marker_bytes

    def failure(self, why: str) -> Outcome:
        path = self.source.shown_path
        return Outcome(path, "failed", problem=f"{path} was not stored: {why}")


def run_job(job: Job) -> Outcome:
    """Never raises for a bad input or a full disk, so that other captures go on."""
    source = job.source
    try:
        return _run(job)
    except PipelineError as error:
        problem = str(error)
    except OSError as error:
        if str(error.filename).startswith(str(source.path)):
            problem = unreadable(error, source.path)
        else:
            problem = f"{source.path} was not stored. {job.store.unwritable(error)}"
    except TooManyKindsError as error:
        return job.failure(str(error))._replace(wants_more_memory=True)
    except MemoryError:
        return job.failure("memory ran out. Give a lower --memory-limit.")
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in Polars is no Exception.
        return job.failure(f"{error!r}. This is a bug in pipeline; please report it.")
    return Outcome(source.shown_path, "failed", problem=source.shown(problem))


def refile(store: Store, stored: Manifest, filing: Row, path: str) -> Outcome:
    """Leave a stored capture as it is, unless the user has named another run, workload or label."""
    if filing.items() <= stored.capture.items():
        return Outcome(path, "unchanged", stored)
    while (revised := revise(store, stored, **filing)) is None:
        stored = store.current(stored.capture_id)
    return Outcome(path, "refiled", revised)


def _run(job: Job) -> Outcome:
    source, stored = job.source, job.stored
    with ThreadPoolExecutor(1) as thread:
        hashing = thread.submit(_digests, source)
        format_of(job.kind)  # The first import takes longer than hashing a million ops.
    digest, head = hashing.result()
    if stored:
        is_elsewhere = stored.capture["path"] != source.shown_path
        # A copy that is not finished yet must not take the place of the whole capture.
        is_partial_copy = is_elsewhere and source.size < stored.capture["raw_bytes"]
        if digest == stored.input_digest or is_partial_copy:
            return refile(job.store, stored, job.filing, source.shown_path)
        if stored.capture["op_count"] and not source.has_records:
            raise PipelineError(
                f"{source.path} has lost all its data files since it was ingested, so the stored "
                "capture is kept. Restore them, or delete the rest of the folder."
            )
    if (needed := least_memory(job.held_bytes)) > job.memory_limit:
        raise PipelineError(
            f"{source.path} needs {needed // MB + 1} MB of memory, and the limit is "
            f"{job.memory_limit // MB} MB. Raise --memory-limit."
        )
    generation = job.generation
    with workspace(job.store) as folder:
        draft = _decode(job, folder, digest, head)
        while (published := publish(job.store, draft, job.capture_id, generation)) is None:
            rival = job.store.current(job.capture_id)
            if rival.input_digest == digest and not rival.capture["is_pruned"]:
                return refile(job.store, rival, job.filing, source.shown_path)
            generation = rival.generation + 1
    return Outcome(source.shown_path, "stored" if generation == 1 else "replaced", published)


def _digests(source: Source) -> tuple[str, tuple[int, str]]:
    """The manifest's input_digest and input_head."""
    size = 0 if source.is_folder else source.path.stat().st_size
    head = size, digest_of([source.path], size) if size else ""
    rest = digest_of(source.files[1:] if size else source.files)
    # Names count too, since a copy renames a file once it is whole.
    names = [name.removeprefix(str(source.path)) for name in source.files]
    return hashlib.sha256(ascii((names, head, rest)).encode()).hexdigest()[:32], head


def _decode(job: Job, folder: Path, digest: str, head: tuple[int, str]) -> Manifest:
    from pipeline.decoded import Decoded
    from pipeline.derive.capture import derive
    from pipeline.store.parquet import PartWriter

    source, draft = job.source, folder / "draft"
    draft.mkdir()
    budget = Budget.within(job.memory_limit, job.held_bytes)
    budget = replace(budget, spills=budget.spills or job.kind == "log")
    with PartWriter(draft, job.capture_id, budget.waiting_parts) as writer:
        decoded = Decoded(writer.write, folder, budget)
        format_of(job.kind).decode(source.path, decoded)
        derive(decoded)
    decoded.end_stage()
    capture = (
        asdict(decoded.facts)
        | job.filing
        | {
            "name": Path(source.shown_path).name,
            "kind": job.kind,
            "path": source.shown_path,
            "start_ns": decoded.facts.start_ns or source.modified_ns,
            "op_count": decoded.op_count,
            "raw_bytes": source.size,
            "is_complete": not decoded.findings.has_losses(),
            "is_pruned": False,
        }
    )
    diagnostics = [
        asdict(each) | {"message": source.shown(each.message)}
        for each in decoded.findings.diagnostics()
    ]
    rows = {"captures": [capture], "diagnostics": diagnostics, **writer.manifest_rows}
    return Manifest(draft, rows, dict(sorted(writer.files.items())), source.stamp, digest, head)
