"""The table from which a run is judged against its history."""

from pipeline.schema.table import DEVICE_ID, Column, Table

STEP_TIMES = Table(
    "step_times",
    "model on a device, or the device's best other steps, over the steps that are not warm-up",
    (
        DEVICE_ID,
        Column("source", "VARCHAR", "What marks the steps."),
        Column("model_id", "BIGINT", "The model; NULL for other steps and for pooled graphs."),
        Column(
            "model",
            "VARCHAR",
            "What it is known by across runs: its name, or else (steps), (graph 1) and the like.",
        ),
        Column("step_count", "BIGINT", "The steps."),
        Column("total_ns", "BIGINT", "The sum of their durations."),
        Column(
            "capped_ns",
            "BIGINT",
            "That sum with the slowest step, or the slowest 1%, cut down to the next slowest.",
        ),
    ),
    is_summary=True,
    is_in_manifest=True,
)
