"""fusion_op_info: the ops that each fused op replaces."""

import numpy as np
import polars as pl

from pipeline.columnar.arrays import Arrays
from pipeline.columnar.column import row_numbers
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host.header import ADDITIONAL_SIZE, host_layout
from pipeline.formats.msprof.join.owners import enclosing

KIND = "additional.fusion_op_info"
_SLOT_COUNT = 8
FUSION = host_layout(
    ADDITIONAL_SIZE,
    name=(24, "<u8"),
    count=(32, "<u4"),
    input_bytes=(36, "<i8"),
    output_bytes=(44, "<i8"),
    weight_bytes=(52, "<i8"),
    workspace_bytes=(60, "<i8"),
    total_bytes=(68, "<i8"),
    originals=(76, ("<u8", _SLOT_COUNT)),
)
_SIZES = [f"{part}_bytes" for part in ("input", "output", "weight", "workspace", "total")]


def write_fusions(loads: Arrays, context: Context) -> None:
    """`loads` has the calls that load a model."""
    if not context.host.folder.has(KIND):
        return
    records = context.host.read(KIND, FUSION, "name", "count", "originals", *_SIZES).frame()
    is_used = np.arange(_SLOT_COUNT) < records["count"].to_numpy()[:, None]
    originals = pl.Series(np.where(is_used, records["originals"].to_numpy(), 0).reshape(-1))
    slots = records.drop("originals")[np.arange(len(records)).repeat(_SLOT_COUNT)]
    # A longer list continues in records with the same key, which repeat the sizes.
    fusions = (
        slots.with_columns(original=context.names.spell(originals))
        .group_by("thread", "time", "name", maintain_order=True)
        .agg(
            *(pl.when(pl.first(name) >= 0).then(pl.first(name)) for name in _SIZES),
            original_ops=pl.col("original").str.join(";"),
            original_op_count=pl.col("original").count(),
        )
    )
    (load,) = enclosing(loads, Arrays.of(fusions["thread", "time"]))
    model = pl.Series(loads["item"]).gather(row_numbers(load))
    fusions = fusions.with_columns(context.names.spell(fusions["name"]), model_id=model)
    context.decoded.write("fusions", fusions.with_row_index("fusion_id"))
