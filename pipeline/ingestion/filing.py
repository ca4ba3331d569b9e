"""Under which run, workload and labels a capture is stored."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import count

from pipeline.messages import log
from pipeline.store.manifest import Manifest, Row

DEFAULT_WORKLOAD = "default"


@dataclass(frozen=True)
class Filing:
    """What the user said about where captures belong. None leaves stored ones where they are."""

    run: str | None = None
    workload: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)

    def row(self, default_run: str, stored: Manifest | None) -> Row:
        new = {"run": default_run, "workload": DEFAULT_WORKLOAD, "labels": "{}"}
        old = stored.capture if stored else new
        labels = json.loads(old["labels"]) | dict(self.labels)
        return {
            "run": self.run or old["run"],
            "workload": self.workload or old["workload"],
            "labels": json.dumps(labels, sort_keys=True, ensure_ascii=False),
        }


class RunNames:
    """Default names. A PATH that is filled anew each night must not make two nights one run."""

    def __init__(self, filing: Filing, stored: Mapping[str, Manifest]) -> None:
        self._stored = stored
        workload = filing.workload or DEFAULT_WORKLOAD
        rows = (each.capture for each in stored.values())
        self._taken = {row["run"] for row in rows if row["workload"] == workload}

    def choose(self, name: str, capture_ids: Collection[str]) -> str:
        """`name`, numbered if other captures than these have taken it."""
        known = [self._stored[each].capture["run"] for each in capture_ids if each in self._stored]
        if own := [run for run in known if name in (run, re.sub(r"-\d+$", "", run))]:
            return str(max(own, key=lambda run: (len(run), run)))
        if len(known) == len(capture_ids):
            return name
        names = (name if number == 1 else f"{name}-{number}" for number in count(1))
        run = next(each for each in names if each not in self._taken)
        if run != name:
            log.info(f"Other captures are already the run '{name}', so these are '{run}'.")
        self._taken.add(run)
        return run
