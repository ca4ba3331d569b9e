"""The step trace: iterations of models, users' steps and the framework's."""

import polars as pl

from pipeline.columnar.pairs import pair_edges
from pipeline.diagnostics import Finding
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host.header import NO_ID
from pipeline.formats.msprof.join.merged_steps import are_merged
from pipeline.formats.msprof.metadata import Device

RUN_START, RUN_END, FORWARD_START, BACKWARD_END, LOOP_END = range(5)
STAMP_TAGS = (11, 12)
FRAMEWORK_START, FRAMEWORK_END = 60000, 60001

STEPS_CUT_OFF = Finding(
    "steps_cut_off", "info", "Steps that profiling began or ended inside were left out"
)
LOST_STEP_MARKS = Finding(
    "lost_step_marks",
    "warning",
    "Steps in the middle of the capture lack their start or their end, and were left out",
    "Copy the capture again, and check that the program ends each step that it starts.",
)


def add_iterations(marks: pl.DataFrame, context: Context, device: Device, lacks_ops: bool) -> None:
    """Store the step trace, less the stamps' records, and the steps that it marks."""
    col, decoded = pl.col, context.decoded
    marks = marks.filter(~col("tag").is_in(STAMP_TAGS))
    if marks.is_empty():
        return
    marks = marks.unique(pl.exclude("losses"), maintain_order=True).sort(
        "time", maintain_order=True
    )
    model_id = pl.when(col("model").is_between(0, NO_ID - 1)).then("model")
    marks = marks.with_columns(time_ns=device.clock.to_ns(marks["time"]), model_id=model_id)
    decoded.write(
        "step_marks", marks.with_columns(device_id=device.id, stream_id="stream", index_id="index")
    )

    runs = marks.filter(col("tag").is_in([RUN_START, RUN_END, LOOP_END]))
    loops = (col("tag") == LOOP_END).any().over("model")
    iterations = pl.concat(
        [
            _paired(runs.filter(~loops), RUN_END, context),
            _loop_iterations(runs.filter(loops), context),
        ]
    )
    iterations = iterations.with_columns(may_lack_marks=marks["may_lack_marks"][0])
    is_merged = are_merged(iterations, decoded.timelines.get(device.id), lacks_ops)
    decoded.findings.add(LOST_STEP_MARKS, is_merged.sum())
    iterations = iterations.filter(~is_merged).drop("is_proven", "is_loop", "may_lack_marks")
    iterations = _with_passes(iterations, marks).with_columns(
        step=pl.int_range(1, pl.len() + 1).over("model")
    )
    iterations = iterations.filter(col("end_ns") >= context.metadata.start_ns).drop(
        "model", "index"
    )
    decoded.add_steps(device.id, "model", iterations.filter(col("model_id").is_not_null()))
    decoded.add_steps(device.id, "user", iterations.filter(col("model_id").is_null()))

    framework = marks.filter(col("tag").is_in([FRAMEWORK_START, FRAMEWORK_END]))
    steps = _paired(framework.with_columns(model=pl.lit(NO_ID)), FRAMEWORK_END, context)
    decoded.add_steps(
        device.id,
        "framework",
        steps.select("start_ns", "end_ns", label=col("index").cast(pl.String)),
    )


def _paired(marks: pl.DataFrame, end_tag: int, context: Context) -> pl.DataFrame:
    """Pair by the index on both marks, so that runs can overlap and a loss shifts nothing."""
    col = pl.col
    marks = marks.with_columns(is_end=col("tag") == end_tag)
    is_on_both_ends = (col("is_end").n_unique() == 2).over("model", "index")
    # Some programs give each of the two calls an index of its own.
    key = pl.when(col("is_on_both_ends").any().over("model")).then("index").otherwise(0)
    marks = marks.with_columns(is_on_both_ends=is_on_both_ends).with_columns(key=key)
    marks = marks.with_columns(
        is_unique=pl.len().over("model", "key") <= 2, key=col("key").rank("dense")
    )
    pairs = pair_edges(marks, ["model", "key"])
    is_proven = pairs.starts["is_unique"] & pairs.starts["is_on_both_ends"]
    is_sure = is_proven | (pairs.starts["losses"] == pairs.ends["losses"])
    steps = pairs.starts.select("model", "model_id", "index", start_ns="time_ns")
    steps = steps.with_columns(end_ns=pairs.ends["time_ns"], is_proven=is_proven, is_loop=False)
    steps = steps.filter(is_sure)

    lone = pl.concat([pairs.open, pairs.orphans])
    if len(lone) or not is_sure.all():
        extent = steps.group_by("model").agg(first=col("end_ns").min(), last=col("start_ns").max())
        is_inside = (
            pl.when("is_end")
            .then(col("time_ns") > col("first"))
            .otherwise(col("time_ns") < col("last"))
        )
        lost = len(lone.join(extent, "model").filter(is_inside))
        context.decoded.findings.add(LOST_STEP_MARKS, lost + int((~is_sure).sum()))
        context.decoded.findings.add(STEPS_CUT_OFF, len(lone) - lost)
    return steps


def _loop_iterations(marks: pl.DataFrame, context: Context) -> pl.DataFrame:
    """Each loop mark ends an iteration. What follows the last of them belongs to none."""
    col = pl.col
    marks = marks.with_columns(
        col("tag", "time_ns", "losses").shift().over("model").name.prefix("last_")
    )
    # Where a run's end and the next one's start are lost, the indexes around them differ.
    run = (col("tag") == RUN_START).cum_sum().over("model")
    began, ended = (col("index").filter(col("tag") == tag).first() for tag in (RUN_START, RUN_END))
    marks = marks.with_columns(run=run)
    is_one_run = (began == ended).over("model", "run")
    marks = marks.with_columns(is_one_run=is_one_run)
    is_in_doubt = ~col("is_one_run") & (
        col("may_lack_marks") | col("is_one_run").any().over("model")
    )
    ends_iteration = (
        pl.when(col("tag") == LOOP_END)
        .then(col("last_tag") != RUN_END)
        .otherwise((col("tag") == RUN_END) & (col("last_tag") == RUN_START))
    )
    is_sure = (col("losses") == col("last_losses")) & ~is_in_doubt.fill_null(False)
    ends = marks.with_columns(is_sure=is_sure).filter(ends_iteration)
    context.decoded.findings.add(LOST_STEP_MARKS, (~ends["is_sure"]).sum())
    return ends.filter("is_sure").select(
        "model",
        "model_id",
        "index",
        start_ns="last_time_ns",
        end_ns="time_ns",
        is_proven=False,
        is_loop=True,
    )


def _with_passes(iterations: pl.DataFrame, marks: pl.DataFrame) -> pl.DataFrame:
    """Add each iteration's last forward and backward marks."""
    iterations = iterations.sort("end_ns")
    for tag, name in ((FORWARD_START, "forward_start_ns"), (BACKWARD_END, "backward_end_ns")):
        tagged = marks.filter(pl.col("tag") == tag).select("model", pl.col("time_ns").alias(name))
        iterations = iterations.join_asof(
            tagged, left_on="end_ns", right_on=name, by="model", check_sortedness=False
        ).with_columns(pl.when(pl.col(name) >= pl.col("start_ns")).then(name))
    return iterations.sort("start_ns")
