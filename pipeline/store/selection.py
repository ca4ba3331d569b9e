"""Runs, and the choice of captures by --run, --workload and --capture."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pipeline.errors import PipelineError
from pipeline.store.manifest import Manifest

_MOST_NAMES_SHOWN = 10


@dataclass(frozen=True)
class Run:
    workload: str
    name: str
    captures: list[Manifest]

    @property
    def start_ns(self) -> int:
        """When it was captured. A log or dump with only a file time does not move it."""
        timed = [each for each in self.captures if each.capture["kind"] == "msprof"]
        return min(int(each.capture["start_ns"]) for each in timed or self.captures)


def runs_of(manifests: Iterable[Manifest]) -> list[Run]:
    """The runs that these captures belong to, the oldest first."""
    runs: dict[tuple[str, str], Run] = {}
    for manifest in manifests:
        key = manifest.capture["workload"], manifest.capture["run"]
        runs.setdefault(key, Run(*key, [])).captures.append(manifest)
    return sorted(runs.values(), key=lambda run: (run.start_ns, _padded(run.name)))


def _padded(name: str) -> str:
    """Files from one archive or checkout share a time, and night-9 still comes before night-10."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)


def runs_until(manifests: Iterable[Manifest], last: Run) -> list[Run]:
    """The runs of its workload, from the oldest up to `last`."""
    runs = runs_of(each for each in manifests if each.capture["workload"] == last.workload)
    return runs[: [run.name for run in runs].index(last.name) + 1]


def select_run(
    manifests: Sequence[Manifest],
    run: str | None = None,
    workload: str | None = None,
    capture: str | None = None,
) -> Run:
    """The run that the options name, or the latest; with `capture`, only that capture of it."""
    if not manifests:
        raise PipelineError("The store is empty. Run `pipeline ingest PATH` first.")
    for column, wanted in (("workload", workload), ("run", run)):
        if wanted is not None:
            matching = [each for each in manifests if each.capture[column] == wanted]
            if not matching:
                newest_first = sorted(manifests, key=lambda each: -each.capture["start_ns"])
                known = _listing(each.capture[column] for each in newest_first)
                raise PipelineError(f"There is no {column} named '{wanted}'. Choose from: {known}.")
            manifests = matching
    if capture is not None:
        manifests = [_find_capture(manifests, capture)]
    runs = runs_of(manifests)
    if run is not None and len(runs) > 1:
        workloads = _listing(each.workload for each in runs)
        raise PipelineError(
            f"The run '{run}' is in several workloads. Add --workload: {workloads}."
        )
    return runs[-1]


def _find_capture(manifests: Sequence[Manifest], wanted: str) -> Manifest:
    named = [each for each in manifests if wanted in (each.capture["name"], each.capture["path"])]
    matching = named or [each for each in manifests if each.capture_id.startswith(wanted)]
    if len(matching) == 1:
        return matching[0]
    known = _listing(
        f"{each.capture_id} ({each.capture['name']})" for each in matching or manifests
    )
    problem = "Several captures match" if matching else "No capture has the id or name"
    raise PipelineError(f"{problem} '{wanted}'. Choose an id from: {known}.")


def _listing(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    rest = len(distinct) - _MOST_NAMES_SHOWN
    return ", ".join(distinct[:_MOST_NAMES_SHOWN]) + (f" and {rest} more" if rest > 0 else "")
