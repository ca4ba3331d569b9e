"""`pipeline compare`."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from pipeline.errors import PipelineError, UsageError
from pipeline.messages import log
from pipeline.nightly.history import damage_of, series_of, stepless
from pipeline.nightly.prose import Block, as_text, comparison_blocks
from pipeline.output.rows import Destination
from pipeline.query.reading import read_store
from pipeline.query.session import Session
from pipeline.store.folder import StorePath
from pipeline.store.manifest import Manifest
from pipeline.store.selection import Run, select_run

if TYPE_CHECKING:
    import polars as pl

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
) -> "pl.DataFrame":
    """The change in each model's mean step from one run to another, in parts that add up to it.

    `top` is how many parts the forms for people show. The rows are always all of them.
    """
    destination = Destination.of(format, output)
    if by is not None and by not in SPLITS:
        raise UsageError(f"--by '{by}' is not understood. Choose from: {', '.join(SPLITS)}.")
    if top is not None and top < 1:
        raise UsageError(f"--top must be 1 or more, not {top}.")

    def read(manifests: list[Manifest]) -> tuple["pl.DataFrame", list[str]]:
        old, young = (select_run(manifests, name, workload) for name in (base, new))
        return changes(old, young, by, steps_from), differences(old, young)

    rows, notes = read_store(store, read)
    if rows.is_empty():
        raise PipelineError(f"Neither '{base}' nor '{new}' has steps or ops to compare.")
    if model is not None:
        if model not in rows["model"]:
            known = ", ".join(rows["model"].unique().sort())
            raise PipelineError(f"These runs have no model '{model}'. Choose from: {known}.")
        rows = rows.filter(model=model)
    if destination.is_for_people and destination.output:
        blocks: list[Block] = [f"From the run '{base}' to the run '{new}'.", *notes]
        blocks += comparison_blocks(rows, top or _SHOWN_CAUSES)
        destination.write_text(as_text(blocks, destination))
    else:
        for note in notes:
            log.warning(note)
        destination.write(rows)
    return rows


def changes(
    base: Run, new: Run, by: str | None = None, steps_from: str | None = None
) -> "pl.DataFrame":
    captures = list({each.capture_id: each for each in (*base.captures, *new.captures)}.values())
    shares_steps = _models(base) & _models(new)
    per_kernel = [] if steps_from else stepless(captures) if shares_steps else captures
    variables = {
        "base_captures": _ids(base.captures),
        "new_captures": _ids(new.captures),
        "per_kernel": _ids(per_kernel),
        "split_by": by,
    }
    with Session(captures, variables) as session:
        if steps_from is not None:
            from pipeline.reports.steps_from import use_steps

            use_steps(session, steps_from)
        return session.rows("FROM comparison_changes")


def differences(base: Run, new: Run) -> list[str]:
    """What makes the two runs less than comparable."""
    notes = []
    for subject, values_of in _TRAITS.items():
        old, young = (
            " and ".join(sorted({str(each) for each in values_of(run) if each is not None}))
            for run in (base, new)
        )
        if old != young:
            notes.append(
                f"The runs differ in {subject}: {old or 'none'} in '{base.name}', "
                f"{young or 'none'} in '{new.name}'."
            )
    return notes + [
        f"The run '{run.name}' is incomplete, so its figures may be wrong. {damage[0]}"
        for run in (base, new)
        if (damage := damage_of(run))
    ]


def _fact(name: str) -> Callable[[Run], Iterator[object]]:
    return lambda run: (each.capture[name] for each in run.captures)


def _rank_count(run: Run) -> Iterator[int]:
    yield len(set(_fact("rank")(run)) - {None}) or sum(map(bool, map(series_of, run.captures))) or 1


def _sources(run: Run) -> Iterator[str]:
    return (row["source"] for each in run.captures for row in series_of(each))


_TRAITS: dict[str, Callable[[Run], Iterator[object]]] = {
    "chip": _fact("chip"),
    "profiling level": _fact("level"),
    "CANN version": _fact("cann_version"),
    "rank count": _rank_count,
    "step source": _sources,
}


def _models(run: Run) -> set[str]:
    return {row["model"] for each in run.captures for row in series_of(each)}


def _ids(captures: Sequence[Manifest]) -> list[str]:
    return [each.capture_id for each in captures]
