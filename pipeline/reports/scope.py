"""What a report or export looks at: which run, which steps, and which part of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pipeline.errors import UsageError
from pipeline.messages import log
from pipeline.query.reading import read_store
from pipeline.query.session import Session
from pipeline.store.folder import StorePath
from pipeline.store.manifest import Manifest
from pipeline.store.selection import runs_until, select_run

Result = TypeVar("Result")

_LAST_STEP = 2**62


@dataclass(frozen=True)
class Scope:
    run: str | None = None
    workload: str | None = None
    capture: str | None = None
    device: int | None = None
    model: int | str | None = None
    step: int | str | None = None
    steps_from: str | None = None
    covers_workload: bool = False
    """Whether the earlier runs of the run's workload are shown too."""

    def read(self, store: StorePath, read: Callable[[Session], Result]) -> Result:
        """Call `read` with a session whose views show this scope."""
        variables = {"device": self.device, "model": self._model(), **self._step_range()}

        def in_session(manifests: list[Manifest]) -> Result:
            run = select_run(manifests, self.run, self.workload, self.capture)
            if self.run is None and self.capture is None:
                log.info(f"Using the latest run, '{run.name}'.")
            captures = run.captures
            if self.covers_workload:
                captures = [one for each in runs_until(manifests, run) for one in each.captures]
            elif any(each.capture["is_pruned"] for each in captures):
                log.warning(
                    f"The run '{run.name}' is pruned: only its summaries are left. "
                    "`pipeline ingest --force` restores it."
                )
            given = {name: value for name, value in variables.items() if value is not None}
            with Session(captures, given, lenders=manifests) as session:
                if self.steps_from is not None:
                    from pipeline.reports.steps_from import use_steps

                    use_steps(session, self.steps_from)
                return read(session)

        return read_store(store, in_session)

    @property
    def is_narrowed(self) -> bool:
        return (self.device, self.model, self.step) != (None, None, None)

    def _model(self) -> str | None:
        return None if self.model is None else str(self.model)

    def _step_range(self) -> dict[str, int]:
        if self.step is None:
            return {}
        first, dash, last = str(self.step).partition("-")
        if not first.isdecimal() or not (last.isdecimal() or not last):
            raise UsageError(
                f"'{self.step}' is not a step or a range of steps, such as 3, 3-5 or 3-."
            )
        last_step = int(last) if last else int(first) + _LAST_STEP * bool(dash)
        if not 1 <= int(first) <= last_step:
            raise UsageError(f"--step '{self.step}' holds no step. Steps count up from 1.")
        return {"first_step": min(int(first), _LAST_STEP), "last_step": min(last_step, _LAST_STEP)}
