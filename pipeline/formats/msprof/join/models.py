"""Models: every id that has a launch or a step on a device, with its name and load time."""

import polars as pl

from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host.graphs import read_model_names
from pipeline.formats.msprof.host.header import NO_ID


def write_models(kinds: pl.DataFrame, loads: pl.DataFrame, context: Context) -> None:
    """`loads` has the calls that load a model."""
    ids = {"device_id": pl.Int32, "model_id": pl.Int64}
    launched = kinds.filter(pl.col("model") >= 0).select(device_id="device", model_id="model")
    stepped = (steps.select(*ids) for steps in context.decoded.steps if "model_id" in steps)
    models = pl.concat(frame.cast(pl.Schema(ids)) for frame in (launched, *stepped)).drop_nulls()
    named = read_model_names(context.host).sort("time")
    if models.is_empty():
        return
    named = named.select(
        context.names.spell(named["name"]),
        "graph_id",
        model_id=pl.col("model").cast(pl.Int64),
    )
    loads, to_ns = loads.sort("time"), context.metadata.clock.to_ns
    loaded = loads.select(
        model_id=pl.col("item").cast(pl.Int64, strict=False),
        load_ns=to_ns(loads["end"]) - to_ns(loads["time"]),
    )
    for details in (named, loaded):
        models = models.unique().join(details.unique("model_id", keep="last"), "model_id", "left")
    known_graph = pl.when(pl.col("graph_id") != NO_ID).then("graph_id")
    context.decoded.add_models(models.with_columns(known_graph).sort(*ids))
