"""The rules that make a kind of launch an op, and give that op its name, type and shapes."""

import polars as pl

from pipeline.decoded import NONE
from pipeline.formats.msprof.context import Context
from pipeline.formats.msprof.host import nodes
from pipeline.formats.msprof.host.header import RUNTIME_LEVEL
from pipeline.formats.msprof.host.tensors import TEXT_COLUMNS, TensorLists
from pipeline.strings import SMALLEST_HASH, spell

COMMUNICATION = "COMMUNICATION"
_TASK_TYPE_OF_KERNEL = {
    "KERNEL_AICORE": "AI_CORE",
    "KERNEL_AIVEC": "AI_VECTOR_CORE",
    "KERNEL_SIMT": "AI_VECTOR_CORE",
    "KERNEL_AICPU": "AI_CPU",
    "KERNEL_MIX_AIC": "MIX_AIC",
    "KERNEL_MIX_AIV": "MIX_AIV",
}
_ALWAYS_SPLIT = ["KERNEL_MIX_AIC", "KERNEL_MIX_AIV", "FFTS_PLUS"]
_MAYBE_SPLIT = [*_ALWAYS_SPLIT, "KERNEL_AICORE", "KERNEL_AIVEC", "KERNEL_SIMT"]
_LAST_CONTEXT = 0xFFFF
_NOT_OPS = ["WRITE_BACK", "INVALID", "FFTS_PLUS"]
_OPERATOR_COLUMNS = [
    "name", "op_type", "task_type", "is_communication", "op_state", "block_count",
    "mix_block_count", "is_hf32", *TEXT_COLUMNS, "attributes",
]  # fmt: skip


def describe_kinds(
    kinds: pl.DataFrame, tensors: TensorLists, context: Context
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The kinds, row for row, with text and an `operator` each; and the distinct operators."""
    described = _apply_rules(_spelled(kinds, tensors, context), context)
    has_operator = pl.col("is_op") | pl.col("is_collective")
    # Sorted, so that ids do not depend on the order in which the kinds were met.
    operators = described.filter(has_operator).select(_OPERATOR_COLUMNS).unique().sort(pl.all())
    numbered = described.join(
        operators.with_row_index("operator"),
        _OPERATOR_COLUMNS,
        "left",
        nulls_equal=True,
        maintain_order="left",
    )
    operator = pl.when(has_operator).then(pl.col("operator").cast(pl.Int32)).otherwise(NONE)
    return numbered.with_columns(operator=operator), operators


def split_blocks(blocks: pl.Expr) -> dict[str, pl.Expr]:
    """A block word has the count in its low half and the mix ratio in its high half."""
    count, ratio = blocks % 2**16, blocks // 2**16
    return {"block_count": count, "mix_block_count": (count * ratio).clip(upper_bound=2**31 - 1)}


def _spelled(kinds: pl.DataFrame, tensors: TensorLists, context: Context) -> pl.DataFrame:
    names = context.names
    host_type = spell(kinds["task_type"], lambda each: names.type_name(RUNTIME_LEVEL, each))
    task_type = spell(kinds["op_task_type"], lambda each: nodes.TASK_TYPES.get(each, str(each)))
    # Only a launch call's item is a name. Other calls at that level keep a small number there.
    kinds = kinds.with_columns(pl.when(pl.col("node_name") >= SMALLEST_HASH).then("node_name"))
    return kinds.with_columns(
        *(
            names.spell(kinds[each])
            for each in ("kernel", "node_name", "name", "op_type", "attributes")
        ),
        host_type=host_type.series(),
        task_type=task_type.series(),
    ).join(tensors.texts(), "tensors", "left", maintain_order="left")


def _apply_rules(kinds: pl.DataFrame, context: Context) -> pl.DataFrame:
    col = pl.col
    has_details = context.metadata.level != 0
    host_type, is_hccl = col("host_type"), col("is_hccl")
    is_kernel = host_type.str.starts_with("KERNEL") | host_type.is_in(["STARS_COMMON", "FFTS_PLUS"])
    is_lccl = col("node_name").str.starts_with("Lccl").fill_null(False)
    has_node = (col("node_name").is_not_null() | col("is_described")) & ~is_lccl
    is_described = col("is_described") & has_node & has_details
    name = pl.coalesce(pl.when(has_node).then(pl.coalesce("name", "node_name")), "kernel")
    is_ai_cpu = host_type == "KERNEL_AICPU"

    task_type = (
        pl.when(is_hccl)
        .then(pl.lit(COMMUNICATION))
        .when(is_described & is_ai_cpu & (col("task_type") == COMMUNICATION))
        .then(pl.lit("AI_CPU"))
        .when(is_described)
        .then("task_type")
        .when(has_details)
        .then(host_type.replace_strict(_TASK_TYPE_OF_KERNEL, default=None))
    )
    op_type = pl.when(is_described).then("op_type").when(~has_node & has_details).then("kernel")
    blocks = pl.when(col("blocks") > 0).then("blocks").when(is_described).then("op_blocks")
    state = pl.when("is_static").then(pl.lit("static")).otherwise(pl.lit("dynamic"))
    is_computed = is_described & ~is_hccl

    # If the record of contexts is lost: a MIX kernel is context 0, and a collective is all of them.
    is_split = host_type.is_in(_MAYBE_SPLIT) & col("has_contexts")
    assumed = {"first_context": pl.lit(0), "last_context": is_hccl.cast(pl.Int32) * _LAST_CONTEXT}
    contexts = (
        pl.when(is_split)
        .then(name)
        .when(host_type.is_in(_ALWAYS_SPLIT))
        .then(value)
        .otherwise(NONE)
        for name, value in assumed.items()
    )
    return kinds.with_columns(
        *(pl.when(is_computed).then(each) for each in TEXT_COLUMNS),
        *contexts,
        **split_blocks(pl.when(~is_hccl).then(blocks)),
        name=name,
        op_type=op_type,
        task_type=task_type,
        op_state=pl.when(is_computed).then(state),
        is_hf32=pl.when(is_computed).then(col("op_flag") != 0),
        is_communication=(
            (task_type == COMMUNICATION) | name.str.contains("(Aicpu|Aiv)Kernel$")
        ).fill_null(False),
        is_kernel=is_kernel & ~is_hccl,
        is_op=is_kernel
        & ~is_hccl
        & name.is_not_null()
        & ~task_type.is_in(_NOT_OPS).fill_null(False),
        own_type=pl.coalesce(
            pl.when(is_kernel & ~is_hccl).then(task_type),
            pl.when(host_type != "FFTS_PLUS").then(host_type),
        ),
        is_nameless=is_kernel & ~is_hccl & name.is_null(),
        is_on_ai_core=host_type.str.contains("^KERNEL_(AICORE|AIVEC|MIX)"),
        is_collective=is_hccl & has_node,
        lacks_description=is_kernel & ~is_hccl & has_node & ~is_described & has_details,
    )
