"""`pipeline export`."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import duckdb
import polars as pl

from pipeline.errors import PipelineError, UsageError
from pipeline.exports.batches import bound_memory
from pipeline.exports.folder import ExportFolder, folder_names
from pipeline.exports.origins import Origins
from pipeline.messages import log
from pipeline.output.rows import STDOUT, replacing
from pipeline.query.session import Session
from pipeline.reports.scope import Scope
from pipeline.store.folder import StorePath
from pipeline.store.manifest import Manifest

_OWN_OPTIONS = {
    "csv": ("model_id", "iteration_id"),
    "trace": ("device", "model", "step"),
    "db": (),
}


def export(
    kind: str,
    *,
    output: str | os.PathLike[str],
    run: str | None = None,
    workload: str | None = None,
    capture: str | None = None,
    model_id: int | None = None,
    iteration_id: int | None = None,
    device: int | None = None,
    model: int | str | None = None,
    step: int | str | None = None,
    steps_from: str | None = None,
    store: StorePath = None,
) -> list[Path]:
    """Write one run, by default the latest, as `csv`, `trace` or `db`. Return the files."""
    _check_usage(kind, locals())
    path = Path(output)
    source = _Source(Scope(run, workload, capture, device, model, step, steps_from), store)
    try:
        if kind == "csv":
            files = _export_csv(source, path, model_id, iteration_id)
        else:
            files = _export_trace(source, path) if kind == "trace" else _export_db(source, path)
    except (duckdb.OperationalError, pl.exceptions.ComputeError) as error:
        # Most often the disk is too full for a sort.
        raise PipelineError(f"{path} was not written: {error}") from error
    if str(path) != STDOUT:
        log.info(f"Wrote {path}." if files == [path] else f"Wrote {len(files)} files in {path}.")
    return files


class _Source:
    """The captures to export. Each is read alone, so that no query opens the others' files."""

    def __init__(self, scope: Scope, store: StorePath) -> None:
        self.scope, self._store = scope, store
        self.captures = replace(scope, steps_from=None).read(store, _exportable)

    def read(self, capture: Manifest, read: Callable[[Session], object]) -> None:
        def bounded(session: Session) -> None:
            bound_memory(session)
            read(session)

        run, workload = capture.capture["run"], capture.capture["workload"]
        scope = replace(self.scope, run=run, workload=workload, capture=capture.capture_id)
        scope.read(self._store, bounded)


def _export_csv(
    source: _Source, path: Path, model_id: int | None, iteration_id: int | None
) -> list[Path]:
    from pipeline.exports.csv import write_csvs

    folder = ExportFolder(path, "csv")
    names = folder_names(source.captures) if len(source.captures) > 1 else [""]
    write = partial(write_csvs, model_id=model_id, iteration_id=iteration_id)
    with folder.draft() as draft:
        for capture, name in zip(source.captures, names, strict=True):
            source.read(capture, partial(write, folder=draft / name))
    return folder.files


def _export_trace(source: _Source, path: Path) -> list[Path]:
    from pipeline.exports.trace import open_trace

    origins = Origins()
    for capture in source.captures:
        source.read(capture, origins.add)
    if source.scope.is_narrowed and not origins.has_chosen_work:
        raise PipelineError(
            "No step or op is left by --device, --model and --step. "
            "`pipeline report steps` lists the steps."
        )
    with open_trace(path, origins) as trace:
        for capture in source.captures:
            source.read(capture, trace.add_capture)
    return [] if str(path) == STDOUT else [path]


def _export_db(source: _Source, path: Path) -> list[Path]:
    from pipeline.exports.database import FOLDER_PREFIX, rank_ids, write_database, write_prof_folder

    captures = source.captures
    if path.suffix.lower() == ".db" and not path.is_dir():
        if len(captures) > 1:
            raise UsageError(
                f"A database holds one capture, and this run has {len(captures)}. "
                "Name a folder with --output, or choose one with --capture."
            )
        with replacing(path) as file:
            source.read(captures[0], partial(write_database, path=file))
        return [path]
    folder = ExportFolder(path, "db")
    names = folder_names(captures, FOLDER_PREFIX)
    with folder.draft() as draft:
        for capture, name, rank in zip(captures, names, rank_ids(captures), strict=True):
            source.read(capture, partial(write_prof_folder, folder=draft / name, rank_id=rank))
    return folder.files


def _check_usage(kind: str, options: dict[str, object]) -> None:
    if kind not in _OWN_OPTIONS:
        raise UsageError(f"There is no export '{kind}'. Choose from: {', '.join(_OWN_OPTIONS)}.")
    for owner, names in _OWN_OPTIONS.items():
        for name in names:
            if owner != kind and options[name] is not None:
                raise UsageError(f"--{name.replace('_', '-')} is only for `export {owner}`.")
    if (options["model_id"] is None) != (options["iteration_id"] is None):
        raise UsageError("Give --model-id and --iteration-id together, as in msprof.")
    if kind != "trace" and str(options["output"]) == STDOUT:
        raise UsageError(f"`export {kind}` cannot write to stdout. Name a folder with --output.")
    if kind == "trace" and Path(str(options["output"])).is_dir():
        raise UsageError(f"{options['output']} is a folder. Name a .json or .json.gz file.")


def _exportable(session: Session) -> list[Manifest]:
    """In the order of their ranks."""
    run = session.captures[0].capture["run"]
    captures = [each for each in session.captures if each.capture["kind"] != "log"]
    if not captures:
        raise PipelineError(f"The run '{run}' has only logs, and so no ops or calls to export.")
    if any(each.capture["is_pruned"] for each in captures):
        raise PipelineError(f"The run '{run}' cannot be exported from its summaries alone.")
    if not all(each.capture["is_complete"] for each in captures):
        log.warning("This run is incomplete, so rows may be missing. See `pipeline report health`.")
    return sorted(
        captures,
        key=lambda each: (each.capture.get("rank") or 0, each.capture["name"], each.capture_id),
    )
