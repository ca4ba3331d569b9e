"""acceptances/: a small file for each use of `pipeline accept`.

They lie outside the captures' folders, so they outlast a new ingest and `prune`.
"""

import json
from collections.abc import Sequence
from uuid import uuid4

from pipeline.output.rows import written
from pipeline.store.manifest import DamagedStoreError, Manifest, Row

_FOLDER = "acceptances"


def record_acceptance(capture: Manifest, row: Row) -> None:
    with written(capture.store_root / _FOLDER / f"{uuid4().hex}.json") as file:
        file.write(json.dumps({"capture_id": capture.capture_id} | row).encode())


def acceptances_of(captures: Sequence[Manifest]) -> list[Row]:
    """The rows of `acceptances` that belong to these captures, the oldest first."""
    if not captures:
        return []
    capture_ids, rows = {each.capture_id for each in captures}, []
    for path in (captures[0].store_root / _FOLDER).glob("[!.]*.json"):
        try:
            row = json.loads(path.read_bytes())
            if row["capture_id"] in capture_ids:
                rows.append((int(row["accepted_ns"]), row))
        except (ValueError, LookupError, TypeError) as error:
            raise DamagedStoreError(
                f"{path} is damaged. Delete it, and run `pipeline accept` again."
            ) from error
    return [row for _, row in sorted(rows, key=lambda each: each[0])]
