"""Tables from which a run is judged against its history."""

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

ACCEPTANCES = Table(
    "acceptances",
    "time that `pipeline accept` made a run the new level; capture_id is one of the run's",
    (
        Column("workload", "VARCHAR", "The run's workload at that time."),
        Column("run", "VARCHAR", "The run's name at that time."),
        Column("accepted_ns", "BIGINT", "When it was accepted, in Unix time."),
        Column("reason", "VARCHAR", "Why, if a reason was given."),
    ),
    is_summary=True,
)
