"""One night's folder of results: its reports, and its check as Markdown and JUnit XML."""

import re
from dataclasses import dataclass
from pathlib import Path

from pipeline.errors import PipelineError
from pipeline.history.verdicts import INCOMPLETE
from pipeline.nightly.check import CheckError, RegressionError, check
from pipeline.nightly.junit import junit_xml
from pipeline.nightly.outcome import Outcome
from pipeline.nightly.prose import as_text
from pipeline.output.rows import Destination, written
from pipeline.reports.api import report
from pipeline.store.folder import Store
from pipeline.workflow.nights import Night
from pipeline.workflow.settings import Workflow

REGRESSED, ACCEPTED, PASSED, NO_HISTORY = "regressed", "accepted", "passed", "no history"


@dataclass(frozen=True)
class Results:
    workflow: Workflow
    store: Store
    night: Night

    @property
    def folder(self) -> Path:
        name = re.sub(r"/|^\.", "_", self.night.name)
        return self.workflow.path(self.workflow.folder) / name

    def write_reports(self, is_new: bool) -> list[str]:
        """For a night that is not new, only those that are missing. Returns what went wrong."""
        problems = []
        for file in self.workflow.files if self.night.captures else ():
            if is_new or not (self.folder / file).exists():
                try:
                    report(
                        Path(file).stem,
                        run=self.night.name,
                        workload=self.workflow.workload,
                        output=self.folder / file,
                        store=self.store.root,
                    )
                except PipelineError as error:
                    problems.append(f"The report {file} of '{self.night.name}' failed: {error}")
        return problems

    def write_check(self) -> tuple[str, str | None]:
        """Returns the verdict, and the reason if the night did not pass."""
        markdown, junit = self.folder / "check.md", self.folder / "check.xml"
        if self.night.problems:
            # `check` sees only the store, and would pass a night on the captures that got there.
            outcome = Outcome(self.workflow.workload, self.night.name, [], self.night.problems)
            destination = Destination.of(None, markdown)
            destination.write_text(as_text(outcome.blocks(), destination))
            with written(junit) as file:
                file.write(junit_xml(outcome))
            return INCOMPLETE, "\n".join([outcome.headline, *outcome.problems])
        try:
            rows = check(
                self.night.name,
                workload=self.workflow.workload,
                min_change=self.workflow.min_change,
                output=markdown,
                junit=junit,
                store=self.store.root,
            )
        except CheckError as error:
            return REGRESSED if isinstance(error, RegressionError) else INCOMPLETE, str(error)
        verdicts = set(rows["verdict"])
        if ACCEPTED in verdicts:
            return ACCEPTED, None
        return (NO_HISTORY if verdicts <= {NO_HISTORY} else PASSED), None
