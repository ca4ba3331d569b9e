"""workflows/ in the store: which nights a workflow has dealt with, and which came last.

It lets a rerun give the same exit code, while last week's broken night does not fail tonight's job.
"""

import hashlib
import json
from collections.abc import Collection, Sequence

from pipeline.store.folder import Store
from pipeline.store.staging import write_whole
from pipeline.workflow.nights import Night
from pipeline.workflow.settings import Workflow


class Journal:
    def __init__(self, store: Store, workflow: Workflow) -> None:
        key = hashlib.sha256(ascii((workflow.workload, workflow.file.name)).encode()).hexdigest()
        self._store, self._path = store, store.root / "workflows" / f"{key[:16]}.json"
        try:
            content = json.loads(self._path.read_bytes())
            self._done, self._latest = dict(content["done"]), list(content["latest"])
        except (FileNotFoundError, ValueError, LookupError, TypeError):
            self._done, self._latest = {}, []  # Every night is dealt with again, which is safe.

    def is_new(self, night: Night) -> bool:
        return bool(self._done.get(night.name) != night.fingerprint)

    def due(self, nights: Sequence[Night]) -> list[Night]:
        """The nights that are new or changed, or, if none is, those of the last time."""
        due = list(filter(self.is_new, nights)) or [
            each for each in nights if each.name in self._latest
        ]
        # A late fix to an old night must not hide that the latest has regressed.
        latest = [each for each in nights if each.captures][-1:]
        if all(each.captures and each.name != latest[0].name for each in due):
            due += latest
        return due or list(nights)

    def save(self, due: Sequence[Night], unfinished: Collection[str]) -> None:
        done = self._done | {each.name: each.fingerprint for each in due}
        done = {name: each for name, each in done.items() if name not in unfinished}
        latest = [each.name for each in due]
        if (done, latest) != (self._done, self._latest):
            write_whole(self._store, self._path, json.dumps({"done": done, "latest": latest}))
