"""What makes two runs less than comparable."""

from collections.abc import Callable, Iterable

from pipeline.history.nights import damage_of, series_of
from pipeline.store.selection import Run


def differences(base: Run, new: Run) -> list[str]:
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


def _fact(name: str) -> Callable[[Run], Iterable[object]]:
    return lambda run: (each.capture[name] for each in run.captures)


def _rank_count(run: Run) -> Iterable[int]:
    """Where ranks are not recorded, each device with steps stands for one."""
    ranks = set(_fact("rank")(run)) - {None}
    devices = {(each.folder, row["device_id"]) for each in run.captures for row in series_of(each)}
    return [len(ranks) or len(devices) or 1]


def _sources(run: Run) -> Iterable[str]:
    return (row["source"] for each in run.captures for row in series_of(each))


_TRAITS: dict[str, Callable[[Run], Iterable[object]]] = {
    "chip": _fact("chip"),
    "profiling level": _fact("level"),
    "CANN version": _fact("cann_version"),
    "rank count": _rank_count,
    "step source": _sources,
}
