"""`pipeline compare`."""

import os
from collections.abc import Sequence

import polars as pl

from pipeline.errors import PipelineError, UsageError
from pipeline.history.nights import series_of, stepless
from pipeline.messages import log
from pipeline.nightly.differences import differences
from pipeline.nightly.prose import Comparison, as_text, listed
from pipeline.output.rows import Destination
from pipeline.query.reading import read_store
from pipeline.query.session import Session
from pipeline.store.folder import StorePath
from pipeline.store.manifest import Manifest
from pipeline.store.selection import Run, select_run

SPLITS = ("op-type", "op", "shape")
_SHOWN_CAUSES = 10


def compare(
    base: str,
    new: str,
    *,
    workload: str | None = None,
    model: str | None = None,
    by: str | None = None,
    top: int | None = None,
    steps_from: str | None = None,
    format: str | None = None,
    output: str | os.PathLike[str] | None = None,
    store: StorePath = None,
) -> pl.DataFrame:
    """The change in each model's mean step from one run to another, in parts that add up to it.

    `top` is how many parts the forms for people show. The rows are always all of them.
    """
    destination = Destination.of(format, output)
    if by is not None and by not in SPLITS:
        raise UsageError(f"--by '{by}' is not understood. Choose from: {', '.join(SPLITS)}.")
    if top is not None and top < 1:
        raise UsageError(f"--top must be 1 or more, not {top}.")

    def read(manifests: list[Manifest]) -> tuple[Comparison, list[str]]:
        old, young = (select_run(manifests, name, workload) for name in (base, new))
        return compared(old, young, by, steps_from), differences(old, young)

    comparison, notes = read_store(store, read)
    models = comparison.parts["model"].unique().sort().to_list()
    if not models:
        raise PipelineError(f"Neither '{base}' nor '{new}' has steps or ops to compare.")
    if model is not None:
        if model not in models:
            raise PipelineError(f"These runs have no model '{model}'. They have: {listed(models)}.")
        comparison = comparison.of_model(model)
    if destination.is_for_people and destination.output:
        title = f"From the run '{base}' to the run '{new}'."
        blocks = [title, *notes, *comparison.blocks(top or _SHOWN_CAUSES)]
        destination.write_text(as_text(blocks, destination))
    else:
        for note in notes:
            log.warning(note)
        destination.write(comparison.parts)
    return comparison.parts


def compared(
    base: Run, new: Run, by: str | None = None, steps_from: str | None = None
) -> Comparison:
    captures = list({each.capture_id: each for each in (*base.captures, *new.captures)}.values())
    # Runs with no steps in common can still be compared by their kernels.
    per_kernel = stepless(captures) if _models(base) & _models(new) else captures
    variables = {
        "base_captures": _ids(base.captures),
        "new_captures": _ids(new.captures),
        "per_kernel": [] if steps_from else _ids(per_kernel),
        "split_by": by,
    }
    with Session(captures, variables) as session:
        if steps_from is not None:
            from pipeline.reports.steps_from import use_steps

            use_steps(session, steps_from)
        return Comparison(
            session.rows("FROM comparison_changes"), session.rows("FROM comparison_ranks")
        )


def _models(run: Run) -> set[str]:
    return {row["model"] for each in run.captures for row in series_of(each)}


def _ids(captures: Sequence[Manifest]) -> list[str]:
    return [each.capture_id for each in captures]
