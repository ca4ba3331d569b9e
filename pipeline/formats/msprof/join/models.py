"""Models: every id that has a launch or a step on a device, with its name and load time."""

import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import ints
from pipeline.columnar.keys import sort_by
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host.graphs import read_model_names
from pipeline.formats.msprof.host.header import NO_ID


def write_models(kinds: pl.DataFrame, loads: Arrays, context: Context) -> None:
    """`loads` has the calls that load a model."""
    names = read_model_names(context.host)
    stepped = [steps for steps in context.decoded.steps if "model_id" in steps]
    if not stepped and not (kinds["model"].to_numpy() >= 0).any():
        return
    ids = {"device_id": pl.Int32, "model_id": pl.Int64}
    launched = kinds.filter(pl.col("model") >= 0).select(device_id="device", model_id="model")
    models = pl.concat(each.select(*ids).cast(pl.Schema(ids)) for each in (launched, *stepped))
    if (models := models.drop_nulls()).is_empty():
        return
    named = sort_by(names, "time").frame()
    named = named.select(
        context.names.spell(named["name"]),
        "graph_id",
        model_id=pl.col("model").cast(pl.Int64),
    )
    loads, to_ns = sort_by(loads, "time"), context.metadata.clock.to_ns
    loaded = Arrays(
        model_id=ints(loads["item"]), load_ns=to_ns(loads["end"]) - to_ns(loads["time"])
    )
    for details in (named, loaded.frame()):
        models = models.unique().join(details.unique("model_id", keep="last"), "model_id", "left")
    known_graph = pl.when(pl.col("graph_id") != NO_ID).then("graph_id")
    context.decoded.add_models(models.with_columns(known_graph).sort(*ids))
