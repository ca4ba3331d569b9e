"""The ops of a small decoder-only transformer, as PyTorch launches them."""

from dataclasses import dataclass
from typing import Literal

SEQUENCE = -1
"""In a shape, stands for the sequence length."""

Shape = tuple[int, ...]
Core = Literal["AI_CORE", "AI_VECTOR_CORE", "MIX_AIC", "COMMUNICATION"]

_WIDTH, _INNER_WIDTH, _VOCABULARY, _HEADS, _KV_HEADS, _HEAD_WIDTH = 896, 4864, 151_936, 14, 2, 64
_HIDDEN = (1, SEQUENCE, _WIDTH)
_INNER = (1, SEQUENCE, _INNER_WIDTH)
_LOGITS = (1, SEQUENCE, _VOCABULARY)
_PER_TOKEN = (1, SEQUENCE, 1)
_QUERIES = (1, _HEADS, SEQUENCE, _HEAD_WIDTH)
_KEYS = (1, _KV_HEADS, SEQUENCE, _HEAD_WIDTH)
_MASK = (SEQUENCE, SEQUENCE)


@dataclass(frozen=True)
class Op:
    call: str
    name: str
    op_type: str
    microseconds: float
    inputs: tuple[Shape, ...]
    outputs: tuple[Shape, ...]
    core: Core = "AI_VECTOR_CORE"


def vector_op(call: str, op_type: str, microseconds: float, *inputs: Shape, out: Shape = ()) -> Op:
    name = f"aclnn{call}_{op_type}AiCore_{op_type}"
    inputs = inputs or (_HIDDEN,)
    return Op(f"aclnn{call}", name, op_type, microseconds, inputs, (out or inputs[0],))


def _linear(call: str, microseconds: float, width_in: int, width_out: int) -> Op:
    inputs = ((SEQUENCE, width_in), (width_out, width_in))
    name, outputs = f"aclnn{call}_MatMulCommon_MatMulV2", ((SEQUENCE, width_out),)
    return Op(f"aclnn{call}", name, "MatMulV2", microseconds, inputs, outputs, "AI_CORE")


def _rotate(heads: Shape, scale: float) -> list[Op]:
    half, angles = (*heads[:-1], _HEAD_WIDTH // 2), (1, 1, SEQUENCE, _HEAD_WIDTH)
    return [
        vector_op("Mul", "Transpose", 15.1, heads),
        vector_op("Mul", "Mul", 10.0 * scale, heads, angles),
        vector_op("Neg", "Slice", 4.2 * scale, heads, out=half),
        vector_op("Neg", "Neg", 8.2 * scale, half),
        vector_op("Cat", "ConcatD", 4.5 * scale, half, half, out=heads),
        vector_op("Add", "Add", 8.4 * scale, heads, heads),
    ]


_NORM = [
    vector_op("Cast", "Cast", 6.9),
    vector_op("PowTensorScalar", "Pows", 12.4),
    vector_op("Mean", "ReduceMean", 14.0, out=_PER_TOKEN),
    vector_op("Adds", "Add", 1.1, _PER_TOKEN, (1,)),
    vector_op("Rsqrt", "Rsqrt", 1.0, _PER_TOKEN),
    vector_op("Mul", "Mul", 13.9, _HIDDEN, _PER_TOKEN),
    vector_op("Mul", "Mul", 9.6, _HIDDEN, (_WIDTH,)),
]
_RESIDUAL = vector_op("Add", "Add", 8.0, _HIDDEN, _HIDDEN)
_SOFTMAX_STATE = (1, _HEADS, SEQUENCE, 8)

EMBEDDING = [
    vector_op("Embedding", "GatherV2", 21.0, (_VOCABULARY, _WIDTH), (1, SEQUENCE), out=_HIDDEN),
    vector_op("Arange", "Range", 6.3, (1,), out=(SEQUENCE,)),
    vector_op("Cos", "Cos", 5.2, (1, SEQUENCE, _HEAD_WIDTH)),
    vector_op("Sin", "Sin", 5.4, (1, SEQUENCE, _HEAD_WIDTH)),
]
ATTENTION = [
    *_NORM,
    _linear("Addmm", 24.0, _WIDTH, _WIDTH),
    _linear("Addmm", 9.6, _WIDTH, _KV_HEADS * _HEAD_WIDTH),
    _linear("Addmm", 8.9, _WIDTH, _KV_HEADS * _HEAD_WIDTH),
    *_rotate(_QUERIES, 1.0),
    *_rotate(_KEYS, 0.4),
    Op("aclnnTriu", "aclnnTriu_Triu_Triu", "Triu", 26.7, (_MASK,), (_MASK,), "MIX_AIC"),
    Op(
        "aclnnFlashAttentionScore",
        "aclnnFlashAttentionScore_FlashAttentionScore_FlashAttentionScore",
        "FlashAttentionScore",
        82.0,
        (_QUERIES, _KEYS, _KEYS, _MASK),
        (_SOFTMAX_STATE, _SOFTMAX_STATE, _QUERIES),
        "MIX_AIC",
    ),
    vector_op("InplaceCopy", "Transpose", 15.3, _QUERIES, out=_HIDDEN),
    _linear("Matmul", 22.0, _WIDTH, _WIDTH),
]
BESIDE_ALL_REDUCE = [_RESIDUAL, *_NORM[:3]]
FEED_FORWARD = [
    *_NORM[3:],
    _linear("Matmul", 78.0, _WIDTH, _INNER_WIDTH),
    vector_op("Silu", "Swish", 19.6, _INNER),
    _linear("Matmul", 77.0, _WIDTH, _INNER_WIDTH),
    vector_op("Mul", "Mul", 21.9, _INNER, _INNER),
    _linear("Matmul", 71.0, _INNER_WIDTH, _WIDTH),
    _RESIDUAL,
]
HEAD = [
    *_NORM,
    _linear("Matmul", 310.0, _WIDTH, _VOCABULARY),
    vector_op("ArgMax", "ArgMaxV2", 34.0, _LOGITS, out=(1, SEQUENCE)),
]
ALL_REDUCE, ALL_GATHER = (
    Op(name, name, name, microseconds, (), (), "COMMUNICATION")
    for name, microseconds in (("hcom_allReduce_", 90.0), ("hcom_allGather_", 140.0))
)
