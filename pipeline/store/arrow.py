"""Columns as Arrow arrays of their table's types, sharing their memory where they can.

`pyarrow.array` and `cast` would do the same, but they import pandas and pyarrow.compute.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from pipeline.columnar.column import Array, Bools
from pipeline.columnar.values import Masked, Texts, Values
from pipeline.schema.table import SqlType


class _Type(NamedTuple):
    numpy: Any
    polars: type[pl.DataType]
    arrow: pa.DataType


_TYPES = {
    "BIGINT": _Type(np.int64, pl.Int64, pa.int64()),
    "INTEGER": _Type(np.int32, pl.Int32, pa.int32()),
    "UBIGINT": _Type(np.uint64, pl.UInt64, pa.uint64()),
    "FLOAT": _Type(np.float32, pl.Float32, pa.float32()),
    "DOUBLE": _Type(np.float64, pl.Float64, pa.float64()),
    "BOOLEAN": _Type(np.bool_, pl.Boolean, pa.bool_()),
    "VARCHAR": _Type(None, pl.String, pa.string()),
}
_OLDEST = pl.CompatLevel.oldest()


def nulls(sql_type: SqlType, count: int) -> pa.Array:
    return pa.nulls(count, _TYPES[sql_type].arrow)


def as_arrow(values: Values, sql_type: SqlType, count: int) -> pa.Array | None:
    """None if every value is NULL, which a number too large for the type becomes."""
    type_ = _TYPES[sql_type]
    match values:
        case int():
            return _numbers(np.full(count, values, type_.numpy), None, type_)
        case np.ndarray():
            return _numbers(values, None, type_)
        case Masked() if values.is_known.any():
            return _numbers(values.values, values.is_known, type_)
        case Texts() if len(values.distinct):
            codes = _array(values.codes, values.codes >= 0, pa.from_numpy_dtype(values.codes.dtype))
            distinct = values.distinct.to_arrow(compat_level=_OLDEST)
            return pa.DictionaryArray.from_arrays(codes, distinct, safe=False)
        case pl.Series() if values.null_count() < count:
            if values.dtype != type_.polars and not isinstance(values.dtype, pl.Enum):
                values = values.cast(type_.polars, strict=False)
            return values.to_arrow(compat_level=_OLDEST)
    return None


def _numbers(values: Array, is_known: Bools | None, type_: _Type) -> pa.Array:
    cast = np.ascontiguousarray(values, type_.numpy)
    if not np.can_cast(values.dtype, cast.dtype):
        is_known = (cast == values) & (True if is_known is None else is_known)
    return _array(cast, is_known, type_.arrow)


def _array(values: Array, is_known: Bools | None, arrow_type: pa.DataType) -> pa.Array:
    validity = None if is_known is None or is_known.all() else _bits(is_known)
    data = _bits(values) if values.dtype == np.bool_ else pa.py_buffer(values)
    return pa.Array.from_buffers(arrow_type, len(values), [validity, data])


def _bits(flags: Bools) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
