"""A few numbers for each series of steps, under a name that is the same from run to run."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from pipeline.columnar.column import Ints, ints
from pipeline.store.manifest import Row

MOST_GRAPHS = 16
"""More ACL graphs than this on a device are pieces of a pass, or one for each batch size."""


def step_times(steps: pl.DataFrame, device_id: int | None, models: list[Row]) -> pl.DataFrame:
    """The rows of `step_times` for the steps of one device."""
    if steps.is_empty():
        return pl.DataFrame()
    names = {row["model_id"]: row.get("name") for row in models if row["device_id"] == device_id}
    return pl.DataFrame(
        [
            {
                "device_id": device_id,
                "source": source,
                "model_id": model_id,
                "model": name,
                "step_count": len(durations),
                "total_ns": int(durations.sum()),
                "capped_ns": _capped_sum(durations),
            }
            for source, model_id, name, durations in _series(steps, names)
        ],
        infer_schema_length=None,
    )


def _series(
    steps: pl.DataFrame, names: dict[int, str | None]
) -> Iterator[tuple[str, int | None, str, Ints]]:
    steps = steps.select("source", "model_id", "duration_ns", "is_warmup", "is_best")
    series = steps.filter(~steps["is_warmup"]).partition_by("source", "model_id", as_dict=True)
    known = {model_id for _, model_id in series if model_id is not None} | set(names)
    # Ids differ between runs, but a program creates its models in the same order.
    unnamed = sorted(model_id for model_id in known if not names.get(model_id))
    pooled = []
    for (source, model_id), rows in series.items():
        durations = ints(rows["duration_ns"])
        if model_id is None:
            if rows["is_best"][0]:
                yield source, None, "(steps)", durations
        elif source == "aclgraph" and len(unnamed) > MOST_GRAPHS:
            pooled.append(durations)
        else:
            kind = "graph" if source == "aclgraph" else "model"
            name = names.get(model_id) or f"({kind} {unnamed.index(model_id) + 1})"
            yield source, model_id, name, durations
    if pooled:
        yield "aclgraph", None, "(graphs)", np.concatenate(pooled)


def _capped_sum(durations: Ints) -> int:
    """One wild step is an accident, but slow steps that recur are the program's, and stay in."""
    wild_count = max(1, len(durations) // 100) if len(durations) >= 3 else 0
    return int(durations.clip(max=np.sort(durations)[-1 - wild_count]).sum())
