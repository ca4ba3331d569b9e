"""`pipeline export`."""

import os
from collections.abc import Iterator
from pathlib import Path

from pipeline.errors import PipelineError, UsageError
from pipeline.exports import csv
from pipeline.exports.batches import bound_memory
from pipeline.exports.csv_layouts import NO_MODEL
from pipeline.exports.folder import ExportFolder, folder_names
from pipeline.messages import log
from pipeline.output.rows import STDOUT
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
    scope = Scope(run, workload, capture, device, model, step, steps_from)

    def write(session: Session) -> list[Path]:
        captures = _exportable(session)
        bound_memory(session)
        sessions = _one_by_one(session, captures, steps_from)
        folder = ExportFolder(path, kind)
        names = folder_names(captures) if len(captures) > 1 else [""]
        for single, name in zip(sessions, names, strict=True):
            if steps_from is None:
                single.set_variables({"step_source": "framework"})
            if iteration_id is not None:
                csv.choose_iteration(single, model_id or NO_MODEL, iteration_id)
            csv.write_csvs(single, folder, Path(name), model_id)
        folder.finish(csv.PATTERNS)
        return folder.written

    files = scope.read(store, write)
    log.info(f"Wrote {path}." if files == [path] else f"Wrote {len(files)} files in {path}.")
    return files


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


def _exportable(session: Session) -> list[Manifest]:
    run = session.captures[0].capture["run"]
    captures = [each for each in session.captures if each.capture["kind"] != "log"]
    if not captures:
        raise PipelineError(f"The run '{run}' has only logs, and so no ops or calls to export.")
    if any(each.capture["is_pruned"] for each in captures):
        raise PipelineError(f"The run '{run}' cannot be exported from its summaries alone.")
    if not all(each.capture["is_complete"] for each in captures):
        log.warning("This run is incomplete, so rows may be missing. See `pipeline report health`.")
    return sorted(captures, key=lambda each: (each.capture["name"], each.capture_id))


def _one_by_one(
    whole: Session, captures: list[Manifest], steps_from: str | None
) -> Iterator[Session]:
    """A session for each capture alone, so that no query reads the files of the others."""
    if len(whole.captures) == 1:
        yield whole
        return
    for capture in captures:
        with Session([capture], lenders=whole.captures) as single:
            bound_memory(single)
            if steps_from is not None:
                from pipeline.reports.steps_from import use_steps

                use_steps(single, steps_from)
            yield single
